// Bench has interlock and OpenTofu do the same work on the same simulators, and prints what each
// took and what it dropped. Start it with bench/run, which installs OpenTofu.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"regexp"
	"sync"
	"syscall"
)

// settings are the command line.
type settings struct {
	interlock, tofu, mirror, logs string
	only                          *regexp.Regexp
	parallel, runs                int
}

func main() {
	if len(os.Args) == 2 && os.Args[1] == engineCommand {
		exitWith(runEngine(context.Background(), os.Stdout, engineObjects))
	}
	s := settings{only: regexp.MustCompile("")}
	flag.StringVar(&s.interlock, "interlock", "", "the interlock `command`")
	flag.StringVar(&s.tofu, "tofu", "", "the tofu `command`")
	flag.StringVar(&s.mirror, "mirror", "", "the `directory` with its providers")
	flag.StringVar(&s.logs, "logs", filepath.Join(os.TempDir(), "interlock-race"), "the `directory` for each run's output and writes")
	flag.TextVar(s.only, "only", s.only, "a `pattern` of the runs to make, such as changes/port/, /plain or speed/elb-10/")
	flag.IntVar(&s.parallel, "parallel", 6, "how many runs that mostly wait go at once; each can take a gigabyte")
	flag.IntVar(&s.runs, "runs", 5, "how many runs each median of the speed race is of")
	if flag.Parse(); flag.NArg() > 0 || s.interlock == "" || s.tofu == "" || s.mirror == "" || min(s.parallel, s.runs) < 1 {
		flag.Usage()
		os.Exit(2)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := race(ctx, s)
	stop()
	exitWith(err)
}

func exitWith(err error) {
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	os.Exit(0)
}

func race(ctx context.Context, s settings) error {
	heats, laps := listHeats(s.only), listLaps(s.only, s.runs)
	if len(heats)+len(laps) == 0 {
		return fmt.Errorf("no run matches %q", s.only)
	}
	if err := os.MkdirAll(s.logs, 0o755); err != nil {
		return err
	}
	defer fmt.Fprintln(os.Stderr, "The logs are in", s.logs)
	var errs []error
	if len(heats) > 0 {
		errs = append(errs, raceChanges(ctx, s, heats))
	}
	if len(laps) > 0 {
		errs = append(errs, raceSpeed(ctx, s, laps))
	}
	return errors.Join(errs...)
}

// each does the work for so many runs at a time, and returns the error of each.
func each[T fmt.Stringer](runs []T, parallel int, work func(int, T) error) []error {
	errs, turns := make([]error, len(runs)), make(chan struct{}, parallel)
	var running sync.WaitGroup
	for i, run := range runs {
		turns <- struct{}{}
		running.Go(func() {
			if err := work(i, run); err != nil {
				errs[i] = fmt.Errorf("%s: %w", run, err)
			}
			<-turns
		})
	}
	running.Wait()
	return errs
}
