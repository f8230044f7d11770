package lock_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/interlock/interlock/lock"
	"github.com/interlock/interlock/lock/internal/locktest"
)

// The cases share one Memory from bubbles that run at once.
func TestMemoryConforms(t *testing.T) {
	var store lock.Memory
	locktest.Run(t, locktest.Harness{Open: func(http.RoundTripper) lock.Store { return &store }, Term: time.Minute, Granted: time.Minute})
}
