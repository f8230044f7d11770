package graph_test

import (
	"regexp"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/interlock/interlock/graph"
)

// Names are a stored format: a change here strands the objects of interrupted runs.
func TestNameHashIsPinned(t *testing.T) {
	got := match(t, stackOf("internal"), nil)
	wantText(t, got[0].PhysicalName, "shop-web-0n4bhloiu4o4")
	wantText(t, got[1].PhysicalName, "shop-app-0n4bg67bocut")
}

func TestCounterStepsPastATakenName(t *testing.T) {
	const first, second = "shop-web-0n4bhloiu4o4", "shop-web-0n4blo08ih2v"
	wantText(t, match(t, stackOf("internal"), nil, strings.ToUpper(first))[0].PhysicalName, second)
	failed := graph.Generation{Key: web, ID: "1", PhysicalName: first, Fixed: scheme("internal"), Failed: true}
	wantText(t, match(t, stackOf("internal"), []graph.Generation{failed})[0].PhysicalName, second)
}

func TestNameIgnoresEmptyFieldsAndFieldOrder(t *testing.T) {
	name := func(fixed ...graph.Field) string {
		return match(t, []graph.Declared{{Key: web, Fixed: fixed, Naming: graph.Naming{MaxLength: 32}}}, nil)[0].PhysicalName
	}
	a, b := graph.Field{Name: "A", Value: "1"}, graph.Field{Name: "B", Value: "2"}
	wantText(t, name(b, graph.Field{Name: "Added"}, a), name(a, b))
}

func TestCuttingANameDoesNotLeaveTheReservedPrefix(t *testing.T) {
	declared := graph.Declared{Key: graph.Key{Name: "internals"}, Naming: graph.Naming{MaxLength: 21, Reserved: "internal-"}}
	if name := match(t, []graph.Declared{declared}, nil)[0].PhysicalName; !strings.HasPrefix(name, "xinterna-") {
		t.Errorf("got %q", name)
	}
}

func TestHashedNamesAreAlwaysValid(t *testing.T) {
	valid := regexp.MustCompile(`^[a-z0-9]+(-[a-z0-9]+)+$`)
	text := rapid.OneOf(rapid.String(), rapid.StringMatching(`(internal|x|n|[-_ ]|[A-Zé0-9]){0,8}`))
	rapid.Check(t, func(t *rapid.T) {
		naming := graph.Naming{
			MaxLength: rapid.IntRange(14, 64).Draw(t, "length"),
			Reserved:  rapid.SampledFrom([]string{"", "internal-", "x", "x-", "xn--", "n-x"}).Draw(t, "reserved"),
		}
		declared := graph.Declared{Key: graph.Key{Name: text.Draw(t, "name")}, Naming: naming}
		got, err := graph.Match(text.Draw(t, "stack"), []graph.Declared{declared}, nil, nil)
		if err != nil {
			t.Fatal(err)
		}
		name := got[0].PhysicalName
		if !valid.MatchString(name) || len(name) < 14 || len(name) > naming.MaxLength || naming.Reserved != "" && strings.HasPrefix(name, naming.Reserved) {
			t.Fatalf("%q is not valid", name)
		}
	})
}
