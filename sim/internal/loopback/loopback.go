// Package loopback gives each simulated cloud an address of its own, by which a client can tell two apart.
package loopback

import (
	"fmt"
	"sync/atomic"
)

var given atomic.Uint32

// Next returns a host and a port at which nothing can listen.
func Next() string {
	n := given.Add(1)
	return fmt.Sprintf("127.%d.%d.%d:0", byte(n>>16), byte(n>>8), byte(n))
}
