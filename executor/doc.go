// Package executor runs a graph of steps with bounded parallelism and keyed
// locks. It knows no cloud: a step is a function.
//
// # Order
//
// A step is ready when every step before it is done. Among ready steps, the one
// with the longest estimated path to the end goes first. Among equals, kinds take
// turns, in input order. A step starts when a worker and all its locks are free at
// once, so it never holds one while waiting for another. Waits need neither.
//
// Once an exclusive taker is blocked, shared takers that come later queue behind
// it. When an exclusive hold ends, all who were waiting compete by priority, so
// neither kind starves the other.
//
// When a step fails or is pending, its dependants are skipped and the rest of
// the graph finishes.
//
// # Releases and acquires
//
// Some changes move a slot, such as a port, from one owner to another in two
// writes. Between the release and the acquire nobody holds the slot, and
// [Step.Releases] tells the executor to keep that gap short:
//
//   - Once a release is done, its acquires and all that they still wait for go
//     ahead of every other step, for workers and for locks.
//   - If an acquire fails or is skipped, and no other acquire of that release
//     succeeds, the release's Undo runs, and whatever comes after the release and
//     has not started is skipped. A pending acquire may yet take effect, so it is
//     no reason to undo.
//   - A release whose acquires have all been skipped is skipped too.
//
// # Cancellation
//
// When the context ends, running waits are cancelled and are pending. Running
// writes keep a live context for [Options.Grace], and are pending if its end
// cuts them off. Nothing new starts, except to close a gap within the same
// grace: an acquire whose release is done, the steps that it still waits for,
// and undos. A wait that began inside such a gap is left running too.
//
// # Telemetry
//
// Each step has a span, interlock.step, and each undo has interlock.undo. Both
// are children of the span in the context, with the attributes
// interlock.step.id, interlock.step.kind and interlock.step.outcome, and an
// event named progress for each new status. Metrics are labelled by kind and
// outcome only:
//
//	interlock.steps           steps that ended, skipped ones included
//	interlock.step.duration   seconds that a step ran
//	interlock.step.lock_wait  seconds from first finding a lock taken to starting
//	interlock.undos           undos that ran
//
// A step's context carries the providers and the logger on to package retry.
package executor
