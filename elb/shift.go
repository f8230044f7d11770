package elb

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/interlock/interlock/graph"
	"github.com/interlock/interlock/internal/tagging"
	"github.com/interlock/interlock/provider"
)

const maxWeight = 999

// shift is a change of shares in steps. Its origin and progress are kept in tags, so that a
// later run goes on from the same step, and can still go back.
type shift struct {
	*router
	origin action
	// reached is the percentage that the action has, and pause ends its time of trial.
	reached int
	pause   timer
	// noted says that the tags are of this shift.
	noted bool
}

// shifts reports whether requests are to move between groups in steps, or have, and await the last check.
func (x *router) shifts() bool {
	goal, _, _ := strings.Cut(x.tags[shiftFromTag], " ")
	unfinished := goal == tagging.Digest(x.now.stored()) && x.was.stored() != x.now.stored()
	return x.declared.Forward != nil && x.declared.Forward.Shift != nil && len(x.was.shares) > 0 && (unfinished || len(gainers(x.was.forward, x.now.forward)) > 0)
}

func gainers(from, to forward) (groups []*group) {
	for _, s := range to.shares {
		if to.partOf(s.group) > from.partOf(s.group) {
			groups = append(groups, s.group)
		}
	}
	return groups
}

// stored is a forward's shares by the groups' names in AWS.
func (f forward) stored() string {
	var pairs []string
	for _, s := range f.shares {
		pairs = append(pairs, s.group.PhysicalName+"="+strconv.Itoa(s.weight))
	}
	return strings.Join(setOf(pairs), " ")
}

func (s *shift) originTag() string {
	return fmt.Sprintf("%s %d %s", tagging.Digest(s.now.stored()), s.origin.stickiness, s.origin.stored())
}

// readShift takes the origin from the tags if a shift is under way, even one to another goal. The
// step is read from the weights, since a run may stop before it has noted one.
func readShift(x *router) *shift {
	s := &shift{router: x, origin: x.was}
	fields := strings.Fields(x.tags[shiftFromTag])
	if len(fields) < 3 || fields[0] == tagging.Digest(x.was.stored()) {
		return s
	}
	stickiness, err := strconv.ParseInt(fields[1], 10, 64)
	origin := forward{stickiness: time.Duration(stickiness)}
	for _, pair := range fields[2:] {
		name, text, _ := strings.Cut(pair, "=")
		weight, unreadable := strconv.Atoi(text)
		at := slices.IndexFunc(x.was.shares, func(s share) bool { return s.group.PhysicalName == name })
		if at < 0 || errors.Join(err, unreadable) != nil {
			return s
		}
		origin.shares = append(origin.shares, share{x.was.shares[at].group, weight})
	}
	sameGoal := fields[0] == tagging.Digest(x.now.stored())
	// A shift to another goal would first return requests to the origin.
	if !sameGoal && slices.ContainsFunc(gainers(x.was.forward, origin), func(g *group) bool { return g.healthyTargets() == 0 }) {
		return s
	}
	s.origin.forward = origin.normal()
	noted, end, _ := strings.Cut(x.tags[shiftTag], " ")
	for _, percent := range x.declared.Forward.Shift.Percents {
		if blend, fits := s.blend(percent); sameGoal && fits && blend.equal(x.was) && (s.reached == 0 || noted == strconv.Itoa(percent)) {
			s.reached = percent
		}
	}
	if s.noted = s.reached > 0 || sameGoal && noted == "0"; noted == strconv.Itoa(s.reached) {
		s.pause.end, _ = time.Parse(time.RFC3339Nano, end) // a pause whose end cannot be read starts again
	}
	return s
}

// blend is the action at a percentage. Every group keeps a thousandth at least, so it stays
// checked and the requests can go back to it at once.
func (s *shift) blend(percent int) (action, bool) {
	a := s.origin
	a.stickiness = max(s.origin.stickiness, s.now.stickiness)
	for _, next := range s.now.shares {
		var fits bool
		if a.forward, fits = a.joined(next.group, 0, Protocol(s.listener.live.Protocol)); !fits {
			return a, false
		}
	}
	a.shares = slices.Clone(a.shares)
	for i := range a.shares {
		from, to := s.origin.partOf(a.shares[i].group), s.now.partOf(a.shares[i].group)
		if a.shares[i].weight = 0; from+to > 0 {
			a.shares[i].weight = min(max(int(math.Round(10*(from*float64(100-percent)+to*float64(percent)))), 1), maxWeight)
		}
	}
	// No step has the goal's very weights, so those mean that the last check has passed.
	if a.stored() == s.now.stored() {
		at := slices.Index(a.shares, slices.MaxFunc(a.shares, func(x, y share) int { return x.weight - y.weight }))
		a.shares[at].weight--
	}
	return a, true
}

// inSteps puts a shift's steps before the last write, which has the gate and the orders.
func (p *planner) inSteps(x *router, place graph.Facts, last provider.Step, alone bool) []provider.Step {
	if !x.shifts() {
		return []provider.Step{last}
	}
	s, rest := readShift(x), x.was
	rest.forward = x.now.forward
	percents := x.declared.Forward.Shift.Percents
	if _, fits := s.blend(0); len(gainers(s.origin.forward, s.now.forward)) == 0 {
		percents = nil // the way back from an unfinished shift is one write
	} else if !fits || !alone || !rest.equal(x.now) {
		p.refuseShift(x.id, fits)
		return []provider.Step{last}
	}
	var steps []provider.Step
	for _, percent := range percents {
		a, _ := s.blend(percent)
		facts := merge(place, p.liveActionFacts(a, x.listener))
		if percent > s.reached {
			facts = merge(facts, x.entry.facts)
			steps = append(steps, provider.Step{
				State: graph.State{Name: fmt.Sprintf("shift-%d", percent), Facts: facts, After: last.After},
				Diffs: []provider.Diff{{Field: "Meanwhile", To: a.forward.String(), Kind: provider.Bookkeeping}},
				Run:   p.advance(s, a, percent),
			})
		}
		// A run that finds a step made checks it without the gate, which a bad group would never pass.
		if percent >= s.reached {
			pause := time.Duration(x.declared.Forward.Shift.Pause)
			steps = append(steps, provider.Step{State: graph.State{Name: fmt.Sprintf("check-%d", percent), Facts: facts}, Wait: true, Estimate: pause, Run: p.judge(s, percent)})
		}
	}
	if len(percents) > 0 {
		last.Diffs = append(slices.Clone(last.Diffs), provider.Diff{Field: "Shift", To: fmt.Sprintf("through %v percent, %s each", percents, time.Duration(x.declared.Forward.Shift.Pause))})
	}
	write := last.Run
	last.Run = func(ctx context.Context, env provider.Env) error {
		if err := write(ctx, env); err != nil {
			return err
		}
		return p.client.retag(ctx, *x.arn, tagging.Change{Unset: []string{shiftFromTag, shiftTag}})
	}
	return append(steps, last)
}

func (p *planner) refuseShift(id graph.ID, fits bool) {
	if fits {
		p.problems.Add(string(id), "its requests cannot shift in steps while other things about them change too", "change the groups in an apply of their own, or take Shift out")
	} else {
		p.problems.Add(string(id), "its requests cannot shift in steps, because AWS takes no forward with both its old and its new groups", "take Shift out")
	}
}

func (p *planner) advance(s *shift, a action, percent int) provider.Run {
	return func(ctx context.Context, env provider.Env) error {
		if !s.noted {
			if err := p.client.retag(ctx, *s.arn, tagging.Change{Set: tagging.Set{shiftFromTag: s.originTag(), shiftTag: "0"}}); err != nil {
				return err
			}
			s.noted = true
		}
		if err := s.write(ctx, env, a); err != nil {
			return err
		}
		return p.startPause(ctx, s, percent)
	}
}

func (p *planner) startPause(ctx context.Context, s *shift, percent int) error {
	s.pause.end = time.Now().Add(p.options.Propagation + time.Duration(s.declared.Forward.Shift.Pause)).UTC()
	return p.client.retag(ctx, *s.arn, tagging.Change{Set: tagging.Set{shiftTag: fmt.Sprintf("%d %s", percent, s.pause.end.Format(time.RFC3339Nano))}})
}

// judge ends a step's pause with its checks, and sends the requests back if one fails.
func (p *planner) judge(s *shift, percent int) provider.Run {
	return func(ctx context.Context, env provider.Env) error {
		if !s.pause.started() {
			if err := p.startPause(ctx, s, percent); err != nil {
				return err
			}
		}
		if err := s.pause.wait(ctx, env); err != nil {
			return err
		}
		verdict := p.checkShift(ctx, s, percent)
		if verdict == nil || ctx.Err() != nil || errors.Is(verdict, provider.ErrPending) {
			return verdict
		}
		env.Report("going back: " + verdict.Error())
		// The requests must go back even if the run is being stopped. It must then end as failed, or the next would shift them again.
		ctx = context.WithoutCancel(ctx)
		if err := s.write(ctx, env, s.origin); err != nil {
			return fmt.Errorf("the check at %d%% %w (%w), and so did going back: %w", percent, provider.ErrFailed, verdict, err)
		}
		return errors.Join(fmt.Errorf("the check at %d%% %w, and the requests have gone back: %w", percent, provider.ErrFailed, verdict),
			p.client.retag(ctx, *s.arn, tagging.Change{Unset: []string{shiftFromTag, shiftTag}}))
	}
}

func (p *planner) checkShift(ctx context.Context, s *shift, percent int) error {
	arns := func(groups []*group) []string {
		set := map[string]bool{}
		for _, g := range groups {
			set[g.arn] = true
		}
		return slices.Sorted(maps.Keys(set))
	}
	gaining := gainers(s.origin.forward, s.now.forward)
	for _, g := range gaining {
		health, status, err := p.checkHealth(ctx, g)
		if err != nil {
			return err
		}
		if !g.suffices(health) {
			return fmt.Errorf("%s has %s", g.Key, status)
		}
	}
	if p.options.CheckShift == nil {
		return nil
	}
	return p.options.CheckShift(ctx, ShiftStep{Object: s.id, Percent: percent, From: arns(gainers(s.now.forward, s.origin.forward)), To: arns(gaining)})
}
