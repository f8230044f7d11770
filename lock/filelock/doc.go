// Package filelock keeps the locks of package lock in a directory, for processes on one machine.
//
// A key has two files: NAME.lock, which the holder locks with flock or LockFileEx, and
// NAME.json, which says who that is. Both stay after a release. The operating system frees the
// lock of a process that dies, at once. A lease has no term, so a process that hangs keeps it.
//
// Deleting NAME.lock lets a second holder in, and the first learns of that only at its next
// renewal, so choose a directory that nothing cleans. Users who share one must all be able to
// create and replace files in it, which the sticky bit forbids.
package filelock
