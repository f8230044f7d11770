package awssim

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strings"
)

// A failure is an error reply. A handler that returns one has changed nothing.
//
// A message is the service's own wording only where a comment says "reported".
// All others are made up.
type failure struct {
	status  int
	code    string
	message string
	refusal Refusal
}

func refuse(code, format string, args ...any) *failure {
	return &failure{http.StatusBadRequest, code, fmt.Sprintf(format, args...), Rejected}
}

func invalid(format string, args ...any) *failure {
	return refuse("ValidationError", format, args...)
}

func misconfigured(format string, args ...any) *failure {
	return refuse("InvalidConfigurationRequest", format, args...)
}

func notSimulated(format string, args ...any) *failure {
	return refuse("NotSimulated", "awssim does not simulate "+format, args...)
}

func notFound(code, format string, args ...any) *failure {
	return &failure{http.StatusNotFound, code, fmt.Sprintf(format, args...), Rejected}
}

// transientIf marks a failure that waiting alone would cure.
func (f *failure) transientIf(transient bool) *failure {
	if transient {
		f.refusal = Transient
	}
	return f
}

// gravest returns the first failure that waiting would not cure, or else the first.
func gravest(failures ...*failure) *failure {
	if i := slices.IndexFunc(failures, func(f *failure) bool { return f != nil && f.refusal == Rejected }); i >= 0 {
		return failures[i]
	}
	return cmp.Or(failures...)
}

func checkRange(what string, value, low, high int) *failure {
	if value < low || value > high {
		return invalid("%s '%d' must be between %d and %d", what, value, low, high)
	}
	return nil
}

func checkOneOf[S ~string](what string, value S, allowed ...S) *failure {
	if slices.Contains(allowed, value) {
		return nil
	}
	names := make([]string, len(allowed))
	for i, name := range allowed {
		names[i] = string(name)
	}
	return invalid("%s '%s' must be one of '%s'", what, value, strings.Join(names, ", ")) // reported, for listener protocols
}

// checkSelectors refuses a Describe call that selects in more than one way.
func checkSelectors(given ...bool) *failure {
	if i := slices.Index(given, true); i >= 0 && slices.Contains(given[i+1:], true) {
		return invalid("Only one kind of name or ARN can be specified at a time")
	}
	return nil
}

// valueOr returns an optional parameter, or its default.
func valueOr[T any](p *T, otherwise T) T {
	if p == nil {
		return otherwise
	}
	return *p
}

// unlessZero returns an optional member of a reply.
func unlessZero[T comparable](v T) *T {
	var zero T
	if v == zero {
		return nil
	}
	return &v
}
