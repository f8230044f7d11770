// Package lock lets one run at a time, across processes, work on what a key names.
//
// A [Store] keeps the locks: [Memory] within a process, filelock on one machine, s3lock in
// a bucket and bloblock in a container. [Acquire] waits for a key and renews its lease in
// the background. Work that needs the lock runs under [Held.Context], which ends before
// anybody else can have the key.
//
// # Limits
//
// A lease does not fence: a request that is already on its way when the lease is lost, or
// one sent by a process that was frozen for longer than the margin, still arrives. Waiters
// poll, so they are not served in order. A lock is not re-entrant, even under the same ID.
package lock
