// Package provider is the contract between a stack and a cloud.
//
// A stack calls a provider in four stages, and only the second and the last may
// do I/O.
//
//  1. [Spec.Declare] validates a Spec and lists its objects.
//  2. [Provider.Observe] reads what exists. The stack then matches generations to
//     declarations, and spreads replacement.
//  3. [Snapshot.Objects] lists, for each object alone, the steps from live to
//     wanted and the facts that hold after each. The stack orders the steps of all
//     providers together.
//  4. Each step's [Run] makes one change.
//
// A provider writes no DNS. In stage 3 it asks for records with an [Address] or a [Proof].
//
// There is no state file, and recovery is planning again. So whatever a later run
// must know has to be stored in the cloud, and stage 3 has to accept any state that
// a stopped run can leave.
//
// The facts of all providers share one name space. Build conditions, slots and
// quotas from the IDs that [Planning] gives out, which include the provider's name.
package provider
