package record

import (
	"errors"
	"fmt"

	"github.com/interlock/interlock/lock"
)

// Wrap names the activity, the key and where its record is. A *lock.HeldError says all that
// a waiter needs, and comes back alone.
func Wrap(activity, key, place string, err error) error {
	if err == nil {
		return nil
	}
	if held, ok := errors.AsType[*lock.HeldError](err); ok {
		return held
	}
	return fmt.Errorf("%s lock %q at %s: %w", activity, key, place, err)
}
