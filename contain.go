package interlock

import (
	"errors"
	"runtime/debug"

	"github.com/interlock/interlock/executor"
	"github.com/interlock/interlock/provider"
)

func describeSafely(describe func(provider.Planning) (*provider.Description, error), p provider.Planning) (description *provider.Description, err error) {
	contain(&err, func() (err error) {
		if description, err = describe(p); err == nil && description == nil {
			return errors.New("the provider returned no description")
		}
		return err
	})
	return description, err
}

// contain stores the error of a provider's code. A panic becomes one, so that it is
// redacted and reaches the caller. The pointer is set even if f ends its goroutine.
func contain(err *error, f func() error) {
	returned := false
	defer func() {
		if !returned {
			*err = &executor.PanicError{Value: recover(), Stack: debug.Stack()}
		}
	}()
	*err = f()
	returned = true
}
