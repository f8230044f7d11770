package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/interlock/interlock/sim"
	"github.com/interlock/interlock/sim/simserver"
)

const (
	// mostTries is how often an apply is repeated before the change counts as one that cannot be made.
	mostTries = 3
	// speed shortens the clouds' delays, and not a tool's own pauses. That favours the tool that
	// pauses where it should look.
	speed = 20
)

// contender is a tool, set up for one change. Step 0 is the state before it.
type contender interface {
	lastStep() int
	apply(ctx context.Context, step int) error
	// converged reports whether the tool's next plan is empty.
	converged(ctx context.Context, step int) (bool, error)
}

type score struct {
	applies, refused int
	finished         bool
	traffic          sim.Report
}

func (s score) String() string {
	applies := fmt.Sprint(s.applies)
	if !s.finished {
		applies = fmt.Sprintf("not done after %d", s.applies)
	}
	return fmt.Sprintf("%s | %d | %d of %d", applies, s.refused, s.traffic.Dropped, s.traffic.Sent)
}

// raceChanges prints a row for each heat that says something of its tool.
func raceChanges(ctx context.Context, s settings, heats []heat) error {
	scores := make([]score, len(heats))
	errs := each(heats, s.parallel, func(i int, h heat) (err error) {
		scores[i], err = h.run(ctx, s)
		fmt.Fprintln(os.Stderr, h, "has ended")
		return err
	})
	fmt.Print("| Change | Tool | Applies | Writes refused | Probes dropped |\n|---|---|---|---|---|\n")
	for i, h := range heats {
		if errs[i] == nil {
			fmt.Printf("| %s | %s | %s |\n", h.title, h.tool(), scores[i])
		}
	}
	return errors.Join(errs...)
}

// run returns an error only if the heat says nothing of the tool, as when its state before cannot be made.
func (h heat) run(ctx context.Context, s settings) (_ score, err error) {
	log, err := os.Create(filepath.Join(s.logs, h.dir+"-"+h.variant+".log"))
	if err != nil {
		return score{}, err
	}
	defer func() { err = errors.Join(err, log.Close()) }()
	t, err := openTrack(log, &simserver.Options{Speed: speed})
	if err != nil {
		return score{}, err
	}
	defer func() { err = errors.Join(err, t.close()) }()
	tool, err := h.prepare(ctx, s, t)
	if err != nil {
		return score{}, err
	}

	if applies, done, err := reach(ctx, t, tool, 0); err != nil || !done {
		return score{}, errors.Join(fmt.Errorf("the state before the change was not reached in %d applies", applies), err)
	}
	for _, probe := range h.probes() {
		if got := t.World().Route(probe); slices.ContainsFunc(got, func(o sim.Outcome) bool { return o.Kind != sim.Served }) {
			return score{}, fmt.Errorf("before the change, %v meets %v", probe, got)
		}
	}
	// Only drops are counted, and the world as it is allows none.
	oracle, earlier := t.World().Watch(t.World(), h.probes()), t.refusedWrites()
	result := score{finished: true}
	for step := 1; step <= tool.lastStep() && result.finished; step++ {
		var applies int
		if applies, result.finished, err = reach(ctx, t, tool, step); err != nil {
			return score{}, err
		}
		result.applies += applies
	}
	result.traffic, result.refused = oracle.Stop(), t.refusedWrites()-earlier
	for _, violation := range result.traffic.Violations {
		if violation.Got.Kind == sim.Dropped {
			t.note("%v", violation)
		}
	}
	for url, backend := range h.serves {
		if got := t.World().Route(sim.Get(url)); result.finished && (len(got) != 1 || got[0].Backend != backend) {
			return score{}, fmt.Errorf("the tool has finished, and %s meets %v and not %s", url, got, backend)
		}
	}
	return result, nil
}

// reach applies until the next plan is empty. After each apply it waits, as a patient operator
// would, until all has reached the traffic and left the caches.
func reach(ctx context.Context, t *track, tool contender, step int) (applies int, done bool, err error) {
	for !done && applies < mostTries {
		applies++
		t.note("step %d, apply %d", step, applies)
		failure := tool.apply(ctx, step)
		if ctx.Err() != nil {
			return applies, false, ctx.Err()
		}
		if t.World().Settle(); failure != nil {
			t.note("%v", failure)
		} else if done, err = tool.converged(ctx, step); err != nil {
			return applies, false, err
		}
	}
	return applies, done, nil
}
