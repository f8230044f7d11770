// Package classic manages classic Azure Front Door (Microsoft.Network/frontDoors), and
// migrates it to Standard or Premium before Azure retires it on 2027-03-31.
//
// Declare front doors in a [Spec], and give [NewProvider] to a stack. Azure no longer lets most
// subscriptions create front doors, frontends or managed certificates. The provider asks all
// the same, and passes a refusal on.
//
// # One document
//
// A front door's frontends, pools, probes, load-balancing settings and routing rules are one
// document in Azure. They are compared by name, frontends and backends by host, and one write
// carries all their changes. Settings that a Spec cannot say survive it, and so do the rules
// engines that the stack has never declared, with their links.
//
// # HTTPS and DNS
//
// A frontend's CNAME comes before the frontend is added, and goes before it is removed. Each
// certificate has a wait and a deadline of its own.
//
// # Migration
//
// See [Migration].
package classic
