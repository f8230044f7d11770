// Package frontdoor manages Azure Front Door Standard and Premium: profiles with all that
// is in them, and firewall policies.
//
// Declare them in a [Spec], and give [NewProvider] to a stack. Zero values are the safe,
// usual choice, and are enforced. Settings that a Spec cannot say survive its writes.
//
// # Moving traffic
//
// Routes and rules that act on the same request change in an order that keeps its
// outcome either the old one or the new one. Where rules cannot, their set is copied and
// each route switches to the copy in one write. A host serves only while its security
// policy covers it. Moving a host and path between two routes takes two writes, and is a
// TrafficGap.
//
// # Certificates and DNS
//
// A domain with a managed certificate goes on its routes at once, and is waited for by itself.
// With its zone in the stack's configuration, its token is published and its host is pointed
// once it is approved. Otherwise the result lists the records to create.
//
// # Ownership
//
// Either the stack owns a whole profile, by a tag on it, or it shares one and owns the
// objects whose names end in its mark. It never touches another stack's, or the secrets
// of managed certificates.
package frontdoor
