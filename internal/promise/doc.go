// Package promise holds the property tests of the library's promise: chains of random Specs for
// each provider, run whole, killed at every write, and under faults. It has no other code.
package promise
