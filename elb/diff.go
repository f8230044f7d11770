package elb

import (
	"slices"
	"strconv"
	"strings"

	"github.com/interlock/interlock/graph"
	"github.com/interlock/interlock/provider"
)

// textDiff returns the change to a field, or nothing if there is none.
func textDiff(field, from, to string) []provider.Diff {
	if from == to {
		return nil
	}
	return []provider.Diff{{Field: field, From: from, To: to}}
}

// listDiff compares as sets.
func listDiff(field string, from, to []string) []provider.Diff {
	from, to = setOf(from), setOf(to)
	if slices.Equal(from, to) {
		return nil
	}
	return []provider.Diff{{Field: field, From: strings.Join(from, ", "), To: strings.Join(to, ", ")}}
}

// fixedDiffs shows a new object's immutable fields.
func fixedDiffs(fields []graph.Field) (diffs []provider.Diff) {
	for _, f := range fields {
		diffs = append(diffs, textDiff(f.Name, "", f.Value)...)
	}
	return diffs
}

func int32Text(n *int32) string {
	if n == nil {
		return ""
	}
	return strconv.Itoa(int(*n))
}
