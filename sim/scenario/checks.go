package scenario

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/interlock/interlock"
	"github.com/interlock/interlock/sim"
	"github.com/interlock/interlock/sim/azuresim"
)

const mostViolationsShown = 5

func (t *trial) checkHazards() error {
	if t.AnyHazard {
		return nil
	}
	var errs []error
	met := map[interlock.Allowance]bool{}
	for _, h := range t.plan.Hazards {
		for _, id := range h.Objects {
			short, _, _ := strings.Cut(string(id), "@")
			exact, anyObject := interlock.Allowance{Kind: h.Kind, Object: interlock.ObjectID(short)}, interlock.Allowance{Kind: h.Kind}
			met[exact], met[anyObject] = true, true
			if !slices.Contains(t.Hazards, exact) && !slices.Contains(t.Hazards, anyObject) {
				errs = append(errs, fmt.Errorf("unexpected hazard: %s", h))
			}
		}
	}
	for _, expected := range t.Hazards {
		if !met[expected] {
			errs = append(errs, fmt.Errorf("missing hazard: %s %s", expected.Kind, expected.Object))
		}
	}
	return errors.Join(errs...)
}

func (t *trial) checkTraffic(report sim.Report) error {
	var errs []error
	for _, v := range report.Violations {
		if len(errs) < mostViolationsShown && !t.covered(v) {
			errs = append(errs, fmt.Errorf("traffic: %s", v))
		}
	}
	return errors.Join(errs...)
}

// checkRefusals passes over a compare-and-swap that is sent again after it took effect
// and its reply was lost. That is how its sender finds out.
func checkRefusals(writes []write) error {
	var errs []error
	unconfirmed := map[string]bool{}
	for _, call := range writes {
		if call.rejected && (!call.conflict || !unconfirmed[call.swap]) {
			errs = append(errs, fmt.Errorf("refused write: %s", call))
		}
		if call.applied {
			unconfirmed[call.swap] = call.lost
		}
	}
	return errors.Join(errs...)
}

// checkTurns is for a run that has Azure to itself, and has been told how much it takes at once.
func (t *trial) checkTurns() error {
	if t.Azure.Concurrency != azuresim.Overlapping && !t.FrontDoor.Serial {
		return nil
	}
	var errs []error
	for _, call := range t.writes() {
		if call.overlaps {
			errs = append(errs, fmt.Errorf("write out of turn: %s", call))
		}
	}
	return errors.Join(errs...)
}

// checkEndState passes over a held stack, which is meant to differ from a new one.
func (t *trial) checkEndState(result *interlock.Result) error {
	if len(t.plan.Held) > 0 {
		return nil
	}
	errs, alike := []error{t.compareRecords()}, true
	for i, c := range t.env.clouds {
		got, want, sameStrangers := c.endState(t.want.clouds[i])
		errs, alike = append(errs, compareLines("end state", t.env.byDeclaredNames(got), t.want.byDeclaredNames(want))), alike && sameStrangers
	}
	// Other owners' rules and records, which only this world may have, are part of its routing.
	if alike {
		t.env.pointAfter(result)
		strange := t.strangeHosts()
		probes := slices.DeleteFunc(t.probes(), func(p sim.Request) bool { return len(strange) > 0 && matchesAny(strange, p.Host) })
		differences := slices.DeleteFunc(t.env.World.Compare(t.want.World, probes), func(v sim.Violation) bool {
			return slices.ContainsFunc(t.env.balancerClouds(), func(c *awsCloud) bool { return c.leavesOpen(v) })
		})
		for _, v := range differences[:min(len(differences), mostViolationsShown)] {
			errs = append(errs, fmt.Errorf("end state: %s", v))
		}
	}
	return errors.Join(errs...)
}

// byDeclaredNames replaces the DNS names of the stack's balancers, which depend on their history.
func (e *Env) byDeclaredNames(lines []string) []string {
	for _, c := range e.balancerClouds() {
		for _, b := range c.region.Inventory().Balancers {
			for i := range lines {
				if ours(b.Tags) && b.DNSName != "" {
					lines[i] = strings.ReplaceAll(lines[i], strings.ToLower(b.DNSName), "the address of "+c.name()+"/"+b.Tags[nameTag])
				}
			}
		}
	}
	return lines
}

func (t *trial) checkStrangers() error {
	before, after := maps.Clone(t.strangers), t.env.strangers()
	for _, change := range t.plan.Changes {
		if change.Action == interlock.Adopt {
			delete(before, change.LiveID)
		}
	}
	var errs []error
	for id, was := range before {
		if after[id] != was {
			errs = append(errs, fmt.Errorf("another owner's object changed from %s to %q", was, after[id]))
		}
	}
	for id, is := range after {
		if _, existed := before[id]; !existed {
			errs = append(errs, fmt.Errorf("an object was left without the stack's tag: %s", is))
		}
	}
	return errors.Join(errs...)
}

func (t *trial) checkQuiet(ctx context.Context) error {
	plan, err := t.stack.Plan(ctx, t.env.specs(t.After)...)
	if err != nil {
		return fmt.Errorf("the next plan: %w", err)
	}
	if !plan.Empty() {
		return fmt.Errorf("the next plan is not empty:\n%s", plan)
	}
	return nil
}

// compareLines counts repeats, so a twin of a wanted object is an orphan too.
func compareLines(what string, got, want []string) error {
	surplus := map[string]int{}
	for _, line := range got {
		surplus[line]++
	}
	for _, line := range want {
		surplus[line]--
	}
	var errs []error
	for _, line := range slices.Sorted(maps.Keys(surplus)) {
		if surplus[line] > 0 {
			errs = append(errs, fmt.Errorf("%s: unwanted %s", what, line))
		} else if surplus[line] < 0 {
			errs = append(errs, fmt.Errorf("%s: missing %s", what, line))
		}
	}
	return errors.Join(errs...)
}
