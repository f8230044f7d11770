package interlock

import (
	"slices"
	"testing"

	"github.com/interlock/interlock/provider"
)

func TestOnlyValuesOnTheWayNeedNoApproval(t *testing.T) {
	diff := func(field, from, to string) provider.Diff { return provider.Diff{Field: field, From: from, To: to} }
	noted := provider.Diff{Field: "A", From: "2", To: "3", Kind: provider.Bookkeeping}
	for name, c := range map[string]struct{ diffs, want []provider.Diff }{
		"three writes":                 {[]provider.Diff{diff("A", "1", "2"), diff("A", "2", "3"), diff("A", "3", "4")}, []provider.Diff{diff("A", "1", "4")}},
		"two fields":                   {diffs: []provider.Diff{diff("A", "1", "2"), diff("B", "2", "3")}},
		"one member goes, one comes":   {diffs: []provider.Diff{diff("A", "1", ""), diff("A", "", "2")}},
		"bookkeeping hides no setting": {diffs: []provider.Diff{diff("A", "1", "2"), noted}},
	} {
		if c.want == nil {
			c.want = slices.Clone(c.diffs)
		}
		if got := netDiffs(c.diffs); !slices.Equal(got, c.want) {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
	}
}
