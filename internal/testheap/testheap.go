// Package testheap is imported by tests that make many SDK calls. Their heap is small and
// short-lived, so by default the collector takes a third of their time.
package testheap

import "runtime/debug"

func init() {
	debug.SetGCPercent(1500)
	debug.SetMemoryLimit(1 << 30)
}
