package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"time"

	"golang.org/x/time/rate"

	"github.com/interlock/interlock/retry"
	"github.com/interlock/interlock/sim/awssim"
	"github.com/interlock/interlock/sim/azuresim"
	"github.com/interlock/interlock/sim/simserver"
)

const (
	// shortening divides the clouds' delays. The estates' Specs shorten the waits that stand for them alike.
	shortening = 20
	// rest fills the clouds' token buckets again.
	rest = 20 * time.Second
	// stagger is left between the starts of laps that go side by side, since a tool needs the processor most as it starts.
	stagger = 6 * time.Second
)

var speedTools = []string{ours, "OpenTofu"}

// lap is one tool's way through all the works, on one estate and its own clouds.
type lap struct {
	estate
	tool string
	run  int

	log       *os.File
	track     *track
	step      int // the last that was applied
	contender sprinter
	rested    time.Time
	figures   map[string]figures // by work
	err       error
}

func (l *lap) series() string { return fmt.Sprintf("speed/%s-%d/%s", l.name, l.size, l.tool) }
func (l *lap) String() string { return fmt.Sprintf("%s/%d", l.series(), l.run+1) }

// listLaps keeps the runs of one series apart, so that no passing load falls on all of them.
func listLaps(only *regexp.Regexp, runs int) (laps []*lap) {
	for run := range runs {
		for _, e := range estates {
			for _, tool := range speedTools {
				if l := (&lap{estate: e, tool: tool, run: run, figures: map[string]figures{}}); only.MatchString(l.series()) {
					laps = append(laps, l)
				}
			}
		}
	}
	return laps
}

// work is one command of a lap.
type work struct {
	title string
	// waits says that it takes minutes and little of the processor, so that laps may do it side by side.
	waits bool
	do    func(context.Context, *lap) error
}

var works = []work{
	{"Create", true, func(ctx context.Context, l *lap) error { return l.apply(ctx, 0) }},
	{"No-op plan", false, func(ctx context.Context, l *lap) error { return l.plan(ctx, true) }},
	{"No-op plan, no throttling", false, func(ctx context.Context, l *lap) error { return l.plan(ctx, false) }},
	{"One-rule change", false, func(ctx context.Context, l *lap) error { return l.apply(ctx, 1) }},
	{"Destroy", true, func(ctx context.Context, l *lap) error { return l.destroy(ctx) }},
}

// raceSpeed takes all laps through one work before the next, and prints the medians of each series that is whole.
func raceSpeed(ctx context.Context, s settings, laps []*lap) error {
	do := func(parallel int, takesPart func(*lap) bool, work func(*lap) error) {
		due := slices.DeleteFunc(slices.Clone(laps), func(l *lap) bool { return l.err != nil || !takesPart(l) })
		for i, err := range each(due, parallel, func(_ int, l *lap) error { return work(l) }) {
			due[i].err = err
		}
	}
	inCloud := func(l *lap) bool { return l.reached != nil }
	do(1, func(*lap) bool { return true }, func(l *lap) error { return l.open(ctx, s) })
	for _, w := range works {
		parallel, starts := 1, rate.NewLimiter(rate.Inf, 1)
		if w.waits {
			parallel, starts = s.parallel, rate.NewLimiter(rate.Every(stagger), 1)
		}
		do(parallel, inCloud, func(l *lap) error {
			if err := starts.Wait(ctx); err != nil {
				return err
			}
			return l.do(ctx, w)
		})
	}
	do(1, func(l *lap) bool { return !inCloud(l) }, func(l *lap) error { return l.do(ctx, works[0]) })
	var errs []error
	for _, l := range laps {
		l.err = errors.Join(l.err, l.close())
		errs = append(errs, l.err)
	}
	fmt.Print(speedTable(laps))
	return errors.Join(errs...)
}

func (l *lap) open(ctx context.Context, s settings) (err error) {
	if l.log, err = os.Create(filepath.Join(s.logs, strings.ReplaceAll(l.String(), "/", "-")+".log")); err != nil {
		return err
	}
	if l.track, err = openTrack(l.log, &simserver.Options{Seed: uint64(l.run), Adjust: shorten}); err != nil {
		return err
	}
	l.contender, err = l.prepare(ctx, s, l.track, l.tool)
	return err
}

func (l *lap) close() (err error) {
	if l.track != nil {
		err = l.track.close()
	}
	if l.log != nil {
		err = errors.Join(err, l.log.Close())
	}
	return err
}

// shorten divides the clouds' delays, and leaves their clocks, and so their token buckets, as they are.
func shorten(aws *awssim.Options, azure *azuresim.Options) {
	aws.Timing, aws.PageSize, aws.History = awssim.DefaultTiming(), 400, 0
	azure.Timing, azure.PageSize, azure.History = azuresim.DefaultTiming(), 100, 0
	for _, timing := range []reflect.Value{reflect.ValueOf(aws.Timing).Elem(), reflect.ValueOf(azure.Timing).Elem()} {
		for _, delay := range timing.Fields() {
			delay.SetInt(delay.Int() / shortening)
		}
	}
	// These are sent in whole seconds.
	azure.Timing.RetryAfter, azure.Timing.ThrottlePenalty = time.Second, time.Second
}

// do measures a work's one command, once the lap's clouds have rested from the last.
func (l *lap) do(ctx context.Context, w work) error {
	if err := retry.Sleep(ctx, time.Until(l.rested)); err != nil {
		return err
	}
	l.track.note("%s", w.title)
	earlier := len(l.track.calls())
	if err := w.do(ctx, l); err != nil {
		return fmt.Errorf("%s: %w", w.title, err)
	}
	l.figures[w.title], l.rested = figuresOf(l.track.last, l.track.calls()[earlier:]), l.track.last.start.Add(l.track.last.took+rest)
	fmt.Fprintf(os.Stderr, "%s: %s: %s\n", l, w.title, l.figures[w.title])
	return nil
}

func (l *lap) apply(ctx context.Context, step int) error {
	l.step = step
	return l.contender.apply(ctx, step)
}

// checkTraffic is left to the work after an apply, so that no other lap waits while the traffic follows.
func (l *lap) checkTraffic() error {
	l.track.World().Settle()
	return l.reached(l.track, l.size, l.step)
}

func (l *lap) plan(ctx context.Context, throttled bool) error {
	if err := l.checkTraffic(); err != nil {
		return err
	}
	l.track.throttle(throttled)
	defer l.track.throttle(true)
	converged := l.contender.convergedUnthrottled
	if throttled {
		converged = func(ctx context.Context) (bool, error) { return l.contender.converged(ctx, 0) }
	}
	if empty, err := converged(ctx); err != nil || empty {
		return err
	}
	return errors.New("the plan is not empty")
}

func (l *lap) destroy(ctx context.Context) error {
	if err := l.checkTraffic(); err != nil {
		return err
	}
	if err := l.contender.destroy(ctx, l.step); err != nil {
		return err
	}
	aws := l.track.AWS().Inventory()
	if left := len(aws.Balancers) + len(aws.Groups) + len(l.track.Azure().Inventory()) + len(l.track.Azure().DNSRecords()); left > 0 {
		return fmt.Errorf("%d objects are left", left)
	}
	return nil
}
