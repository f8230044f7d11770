// Package records turns the addresses and proofs that providers ask for into objects of a
// plan. It is the stack's own provider for its DNS zones.
//
// The stack owns a record if it has the stack's marker. The marker also holds the timers of a
// move, and is written together with the record or before it, so no crash loses one.
package records
