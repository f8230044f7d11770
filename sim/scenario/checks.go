package scenario

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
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
		if len(errs) < mostViolationsShown && !slices.ContainsFunc(t.plan.Hazards, func(h interlock.Hazard) bool { return t.covers(h, v) }) {
			errs = append(errs, fmt.Errorf("traffic: %s", v))
		}
	}
	return errors.Join(errs...)
}

// covers reports whether a hazard warned that the request could be harmed.
func (t *trial) covers(h interlock.Hazard, v sim.Violation) bool {
	req := v.Request
	switch h.Kind {
	case interlock.TrafficGap, interlock.Outage, interlock.AddressLoss:
		return (matchesAny(h.Hosts, req.Host) || matchesAny(h.Hosts, t.records[req.Host])) && matchesAny(h.Paths, req.Path) &&
			slices.ContainsFunc(h.Objects, func(id interlock.ObjectID) bool { return t.passes(v, id) })
	}
	return false
}

var listenerOrGroup = regexp.MustCompile(`^[^/]+/(?:(?:listener|rule)/([^:]+):(\d+)|target-group/([^@]+))`)

// passes is false if the object is a listener, rule or group that the request has nothing to do with.
func (t *trial) passes(v sim.Violation, id interlock.ObjectID) bool {
	parts := listenerOrGroup.FindStringSubmatch(string(id))
	switch {
	case parts == nil:
		return true
	case parts[3] != "":
		return slices.ContainsFunc(slices.Concat(v.Old, v.New), func(o sim.Outcome) bool { return o.Group == parts[3] })
	}
	elsewhere := slices.ContainsFunc(t.sites, func(s *site) bool { return s.after.Name != parts[1] && slices.Contains(s.hosts, v.Request.Host) })
	return !elsewhere && (v.Request.Port == 0 || strconv.Itoa(v.Request.Port) == parts[2])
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
	got, want := t.env.AWS.Inventory(), t.want.AWS.Inventory()
	errs := []error{compareLines("end state", owned(got, want), owned(want, want))}
	// Other owners' rules, which only this world may have, are part of its routing.
	if len(strangers(got)) == len(strangers(want)) {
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
