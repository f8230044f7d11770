package main

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strconv"
	"strings"
	"testing"
	"time"
)

func TestEachEstateHasValidSpecsAndAConfiguration(t *testing.T) {
	track := newTrack(t)
	for _, e := range estates {
		if text, err := e.render(".tf", version{}); err != nil || bytes.Contains(text, []byte("{{")) {
			t.Errorf("%s: %v", e.name, err)
		}
		if e.reached == nil {
			continue
		}
		if err := e.writeSpecs(track); err != nil {
			t.Fatal(err)
		}
		for _, name := range []string{"0.yaml", "1.yaml", unthrottledSpec} {
			text, err := os.ReadFile(filepath.Join(track.dir, name))
			if err := errors.Join(err, track.validate(text)); err != nil {
				t.Errorf("%s of %s: %v", name, e.name, err)
			}
		}
		if e.reached(track, e.size, 0) == nil {
			t.Errorf("empty clouds pass for %s", e.name)
		}
	}
	if err := track.close(); err != nil {
		t.Error(err)
	}
}

func TestTheEngineAloneCreatesEveryObject(t *testing.T) {
	var plan strings.Builder
	if err := runEngine(t.Context(), &plan, 30); err != nil || !strings.Contains(plan.String(), "30 to create") {
		t.Errorf("%v after:\n%s", err, &plan)
	}
}

func TestFiguresTellWritesThrottlesAndPausesApart(t *testing.T) {
	at := func(seconds time.Duration) time.Time { return time.Time{}.Add(seconds * time.Second) }
	calls := []call{{at: at(7)}, {at: at(8), write: true, throttled: true}, {at: at(68), write: true}, {at: at(72)}, {at: at(82)}}
	if got, want := figuresOf(usage{}, calls), (figures{paused: 70 * time.Second, requests: 5, writes: 1, throttled: 1}); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestTheTableHasMediansOfWholeSeries(t *testing.T) {
	laps := listLaps(regexp.MustCompile("elb-10/"), 3)
	for _, l := range laps {
		l.figures["Create"] = figures{usage: usage{took: []time.Duration{9, 1, 2}[l.run] * time.Second}, requests: []int{5, 7, 1}[l.run]}
		if l.tool != ours && l.run == 1 {
			l.err = errors.New("the destroy failed")
		}
	}
	rows := strings.Split(strings.TrimSpace(speedTable(laps)), "\n")[2:]
	if want := "| ELB, 10 | Create | interlock | 2 s | 0 s | 0 s | 5 | 0 | 0 | 0 MiB |"; len(rows) != 1 || rows[0] != want {
		t.Errorf("got %q", rows)
	}
}

func TestMemoryIncludesChildProcesses(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("it is read from /proc")
	}
	// The child says when it holds its text, and then waits for its input to end.
	const held = 8 << 20
	shell := exec.CommandContext(t.Context(), "sh", "-c", fmt.Sprintf(`(text=$(head -c %d /dev/zero | tr '\0' x); echo; read -r _); true`, held))
	in, inErr := shell.StdinPipe()
	out, outErr := shell.StdoutPipe()
	if err := errors.Join(inErr, outErr, shell.Start()); err != nil {
		t.Fatal(err)
	}
	_, readErr := out.Read(make([]byte, 1))
	if got := resident(strconv.Itoa(shell.Process.Pid)); got < held {
		t.Errorf("a shell whose child holds %d bytes has %d", held, got)
	}
	if err := errors.Join(readErr, in.Close(), shell.Wait()); err != nil {
		t.Error(err)
	}
}
