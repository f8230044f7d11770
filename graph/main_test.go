package graph_test

import (
	"flag"
	"fmt"
	"maps"
	"os"
	"slices"
	"testing"
)

// TestMain makes the properties repeatable. Flags and rapid's environment
// variables still win: -rapid.checks=100000 is the long form.
func TestMain(m *testing.M) {
	for _, d := range []struct{ flag, env, value string }{
		{"rapid.seed", "RAPID_SEED", "1"},
		{"rapid.checks", "RAPID_CHECKS", "3000"},
		{"rapid.nofailfile", "RAPID_NOFAILFILE", "true"},
	} {
		if os.Getenv(d.env) != "" {
			continue
		}
		if err := flag.Set(d.flag, d.value); err != nil {
			fmt.Fprintln(os.Stderr, err)
			os.Exit(2)
		}
	}
	os.Exit(m.Run())
}

// tally counts the kinds of case that a property met.
type tally map[string]int

func (c tally) count(kind string, met bool) {
	if met {
		c[kind]++
	}
}

// report logs the shares, and fails if the generator missed a wanted kind.
func (c tally) report(t *testing.T, wanted ...string) {
	t.Helper()
	for _, kind := range slices.Sorted(maps.Keys(c)) {
		t.Logf("%8d %7.2f%%  %s", c[kind], 100*float64(c[kind])/float64(c["cases"]), kind)
	}
	// A short run, such as the replay of one failure, cannot meet every kind.
	if t.Failed() || c["cases"] < 3000 {
		return
	}
	for _, kind := range wanted {
		if c[kind] == 0 {
			t.Errorf("never drawn: %s", kind)
		}
	}
}
