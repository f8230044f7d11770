// Package sealed marks the public interfaces that only this module implements, so that they can gain methods.
package sealed

// Interface is embedded in such an interface.
type Interface interface{ sealed() }

// Mark is embedded in its implementation.
type Mark struct{}

func (Mark) sealed() {}
