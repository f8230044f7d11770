package graph

import (
	"fmt"
	"strings"
)

// RefusalKind says which rule left no safe order.
type RefusalKind string

const (
	// Cycle means that steps wait for each other.
	Cycle RefusalKind = "cycle"
	// Unmet means that a need would be left with no giver.
	Unmet RefusalKind = "unmet need"
	// Clash means that two owners would hold one slot.
	Clash RefusalKind = "clash"
	// NoHeadroom means that no order was found within a quota.
	NoHeadroom RefusalKind = "no headroom"
)

// RefusalError says why there is no safe order.
type RefusalError struct {
	Kind    RefusalKind
	Objects []ID
	Detail  string
	// Links is the shortest cycle found. Each step must come before the next, and
	// the last before the first.
	Links []Link
	// GaveUp is set when the search hit its work limit, so an order may exist.
	GaveUp bool
}

// Link is one step of a cycle, and the reason why it comes before the next.
type Link struct {
	Step   string
	Reason string
}

func (e *RefusalError) Error() string {
	var text strings.Builder
	fmt.Fprintf(&text, "no safe order (%s): %s", e.Kind, e.Detail)
	if e.GaveUp {
		text.WriteString(" (the search for another way reached its work limit)")
	}
	for i, link := range e.Links {
		fmt.Fprintf(&text, "\n  %s must come before %s: %s", link.Step, e.Links[(i+1)%len(e.Links)].Step, link.Reason)
	}
	return text.String()
}

// conflict is a refusal that stands for as long as the blamed objects keep their paths.
type conflict struct {
	refusal *RefusalError
	blamed  []int
}
