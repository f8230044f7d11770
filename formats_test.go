package interlock_test

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/interlock/interlock"
	"github.com/interlock/interlock/elb"
	"github.com/interlock/interlock/frontdoor"
	"github.com/interlock/interlock/frontdoor/classic"
	"github.com/interlock/interlock/sim/scenario"
)

// The files in testdata/format1 are what users have stored. They may gain lines, and are never rewritten.
func TestAPlanOfFormatOneAppliesAndStoresTheSameNamesAndTags(t *testing.T) {
	t.Parallel()
	s := scenario.Scenario{
		After: scenario.Together(elb.Spec{}, frontdoor.Spec{}, classic.Spec{}), NoStops: true,
		Zones: []scenario.Zone{{Name: "example.com", In: scenario.Route53}, {Name: "example.org", In: scenario.AzureDNS}},
	}
	s.Azure.ClassicOpen = true
	s.Check = func(t *testing.T, o *scenario.Outcome) {
		l := &lab{T: t}
		file, err := os.ReadFile("testdata/format1/plan.json")
		l.must(err)
		plan, err := interlock.ReadPlan(strings.NewReader(string(file)))
		l.must(err)
		equal(l, "the plan, saved again", l.file(plan), string(file))
		stack, err := o.Stack(scenario.StackName)
		l.must(err)
		_, err = stack.Apply(t.Context(), plan, nil)
		l.must(err)
		want, err := os.ReadFile("testdata/format1/stored.txt")
		l.must(err)
		equal(l, "names and tags", stored(l, o.Env), string(want))
	}
	scenario.Run(t, s)
}

// Most tags exist only in the middle of a run, so their keys are read from the source.
func TestEveryTagKeyIsPinnedAndDocumented(t *testing.T) {
	t.Parallel()
	l := &lab{T: t}
	declaration := regexp.MustCompile(`= (?:tagging\.)?Prefix \+ "([^"]+)"`)
	manual, err := os.ReadFile("docs/formats.md")
	l.must(err)
	var lines []string
	for _, root := range []string{"elb", "frontdoor", "internal"} {
		l.must(filepath.WalkDir(root, func(path string, _ fs.DirEntry, err error) error {
			if err != nil || !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") {
				return err
			}
			source, err := os.ReadFile(path)
			for _, match := range declaration.FindAllSubmatch(source, -1) {
				lines = append(lines, string(match[1])+"\n")
				if !regexp.MustCompile("`interlock[:-]" + string(match[1]) + "`").Match(manual) {
					t.Errorf("docs/formats.md lacks the tag %s", match[1])
				}
			}
			return err
		}))
	}
	slices.Sort(lines)
	want, err := os.ReadFile("testdata/format1/tags.txt")
	l.must(err)
	equal(l, "tag keys", strings.Join(lines, ""), string(want))
}

var (
	moment    = regexp.MustCompile(`\d{4}-\d\d-\d\dT[\d:.]+Z`)
	azureTags = regexp.MustCompile(`"interlock-[a-z]+":"[^"]*"`)
)

// stored lists the names, tags and markers in a world.
func stored(l *lab, env *scenario.Env) string {
	var lines []string
	note := func(name string, tags map[string]string) {
		for _, key := range slices.Sorted(maps.Keys(tags)) {
			lines = append(lines, fmt.Sprintf("%s: %s=%s", name, key, tags[key]))
		}
	}
	inventory := env.AWS.Inventory()
	for _, b := range inventory.Balancers {
		note("balancer "+b.Name, b.Tags)
		for _, listener := range b.Listeners {
			note(fmt.Sprint("listener ", listener.Port), listener.Tags)
			for _, rule := range listener.Rules {
				note("rule", rule.Tags)
			}
		}
	}
	for _, g := range inventory.Groups {
		note("group "+g.Name, g.Tags)
	}
	for _, c := range inventory.Certificates {
		note("certificate", c.Tags)
	}
	for _, r := range env.Azure.Inventory() {
		_, name, _ := strings.Cut(strings.ToLower(r.ID), "/providers/")
		lines = append(lines, strings.Join(append([]string{name}, azureTags.FindAllString(r.Document, -1)...), " "))
	}
	for _, zone := range []string{"example.com", "example.org"} {
		records, err := env.Zone(zone).List(l.Context())
		l.must(err)
		for _, r := range records {
			if strings.Contains(r.Name, "._interlock.") {
				r.Marker = strings.Join(r.Values, " ")
			}
			if r.Marker != "" {
				lines = append(lines, r.Name+": "+r.Marker)
			}
		}
	}
	slices.Sort(lines)
	return moment.ReplaceAllString(strings.Join(lines, "\n"), "TIME") + "\n"
}
