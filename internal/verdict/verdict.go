// Package verdict has the errors by which a step says how it ended. Packages provider and executor
// both export them, and neither imports the other.
package verdict

import "errors"

// The verdicts.
var (
	ErrPending = errors.New("pending")
	ErrFailed  = errors.New("failed")
)
