package provider

import (
	"fmt"
	"strings"
)

// Problem is one thing that is wrong with the input.
type Problem struct {
	// Provider is filled in by the stack.
	Provider string `json:"provider,omitempty"`
	// Path is the field, "LoadBalancers[0].Listeners[1].Port", or else the object's ID.
	Path string `json:"path"`
	// Rule says what is wrong.
	Rule string `json:"rule"`
	// Fix is the way out.
	Fix string `json:"fix"`
}

func (p Problem) Error() string {
	text := p.Rule + "; " + p.Fix
	for _, part := range []string{p.Path, p.Provider} {
		if part != "" {
			text = part + ": " + text
		}
	}
	return text
}

// Problems is everything that is wrong, found before any write. Use [errors.As] to get it.
type Problems []Problem

// Add appends a problem.
func (ps *Problems) Add(path, rule, fix string) {
	*ps = append(*ps, Problem{Path: path, Rule: rule, Fix: fix})
}

// Err returns ps, or nil if it is empty.
func (ps Problems) Err() error {
	if len(ps) == 0 {
		return nil
	}
	return ps
}

func (ps Problems) Error() string {
	if len(ps) == 1 {
		return ps[0].Error()
	}
	var text strings.Builder
	fmt.Fprintf(&text, "%d problems:", len(ps))
	for _, p := range ps {
		text.WriteString("\n  " + p.Error())
	}
	return text.String()
}
