// Package awssim simulates AWS Application Load Balancers: the ELBv2 API on
// its wire protocol, STS GetCallerIdentity, and the data plane behind them.
// Point the real SDK at it with [Cloud.Config], or serve a [Cloud] over HTTP.
//
// It is strict: it refuses what the service refuses, with the service's codes.
// Any action, parameter or kind of object that it does not model is refused
// with the code NotSimulated.
//
// It is unkind, in ways that [Options] seeds and tunes. Lists are shuffled and
// paged, calls are slow and throttled, new objects are not found at first, and
// what was deleted or detached lingers. The data plane follows the API some
// seconds late, and every state on the way serves traffic.
//
// # Assumed behaviour
//
// Nothing here was run against AWS. Where public evidence is silent, the
// simulator takes the reading that is harder on a client:
//
//   - Names collide whatever their case, and host values come back in lower case.
//   - A repeated create compares every setting but tags, and drops its tags
//     (see [Options.RepeatedCreateTags]). CreateRule is never idempotent.
//   - One missing ARN fails a batch. AddTags and RemoveTags take one resource.
//     SetRulePriorities takes rules of one listener, and is all or nothing.
//   - A group that has only weight 0 is not health-checked (see
//     [Options.CheckZeroWeight]), and a forward with no weight answers 503.
//   - A group loses its health the moment it is off the data plane, and a group
//     with only initial targets answers 503 instead of failing open.
//   - Deleting a balancer or a group stops its traffic at once.
//   - Every duration in [DefaultTiming], the 50 tags of a resource, and the
//     default security group of a balancer that names none.
//
// Many error messages, and the codes of some rarer refusals, are made up.
// Clients should not branch on message text.
//
// # Not modelled
//
// Signatures are not checked. Security groups, schemes, zones and certificate
// names do not affect traffic, and stickiness pins no client. Changes to an
// existing object show in reads at once.
package awssim
