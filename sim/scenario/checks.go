package scenario

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/interlock/interlock"
	"github.com/interlock/interlock/sim"
	"github.com/interlock/interlock/sim/awssim"
)

const mostViolationsShown = 5

func (t *trial) checkHazards() error {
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
		if len(errs) < mostViolationsShown && !slices.ContainsFunc(t.plan.Hazards, func(h interlock.Hazard) bool { return t.covers(h, v.Request) }) {
			errs = append(errs, fmt.Errorf("traffic: %s", v))
		}
	}
	return errors.Join(errs...)
}

// covers reports whether a hazard warned that the request could be harmed.
func (t *trial) covers(h interlock.Hazard, req sim.Request) bool {
	switch h.Kind {
	case interlock.TrafficGap, interlock.Outage, interlock.AddressLoss:
		return (matchesAny(h.Hosts, req.Host) || matchesAny(h.Hosts, t.records[req.Host])) && matchesAny(h.Paths, req.Path)
	}
	return false
}

var wildcardsToRegexp = strings.NewReplacer(`\*`, ".*", `\?`, ".")

func matchesAny(patterns []string, text string) bool {
	return len(patterns) == 0 || slices.ContainsFunc(patterns, func(pattern string) bool {
		return regexp.MustCompile("^" + wildcardsToRegexp.Replace(regexp.QuoteMeta(pattern)) + "$").MatchString(text)
	})
}

func (t *trial) checkRefusals() error {
	var errs []error
	for _, call := range t.env.AWS.Calls()[t.calls:] {
		if call.Write && call.Refusal == awssim.Rejected {
			errs = append(errs, fmt.Errorf("refused write: %s", call))
		}
	}
	return errors.Join(errs...)
}

// checkEndState passes over a held stack, which is meant to differ from a new one.
func (t *trial) checkEndState(result *interlock.Result) error {
	if len(t.plan.Held) > 0 {
		return nil
	}
	errs := []error{compareLines("end state", owned(t.env.AWS.Inventory()), owned(t.want.AWS.Inventory()))}
	// Other owners' rules, which only this world may have, are part of its routing.
	if len(strangers(t.env.AWS.Inventory())) == len(strangers(t.want.AWS.Inventory())) {
		t.pointAfter(t.env, result)
		differences := t.env.World.Compare(t.want.World, t.probes)
		for _, v := range differences[:min(len(differences), mostViolationsShown)] {
			errs = append(errs, fmt.Errorf("end state: %s", v))
		}
	}
	return errors.Join(errs...)
}

func (t *trial) checkStrangers() error {
	before, after := strangers(t.inventory), strangers(t.env.AWS.Inventory())
	for _, change := range t.plan.Changes {
		if change.Action == interlock.Adopt {
			delete(before, change.LiveID)
		}
	}
	var errs []error
	for arn, was := range before {
		if after[arn] != was {
			errs = append(errs, fmt.Errorf("another owner's object changed from %s to %q", was, after[arn]))
		}
	}
	for arn, is := range after {
		if _, existed := before[arn]; !existed {
			errs = append(errs, fmt.Errorf("an object was left without the stack's tag: %s", is))
		}
	}
	return errors.Join(errs...)
}

func (t *trial) checkQuiet(ctx context.Context) error {
	plan, err := t.stack.Plan(ctx, t.After)
	if err != nil {
		return fmt.Errorf("the next plan: %w", err)
	}
	if !plan.Empty() {
		return fmt.Errorf("the next plan is not empty:\n%s", plan)
	}
	return nil
}
