package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/interlock/interlock/sim/awssim"
	"github.com/interlock/interlock/sim/azuresim"
	"github.com/interlock/interlock/sim/simserver"
)

const commandLimit = 30 * time.Minute

// track is fresh clouds and a working directory, for one tool.
type track struct {
	*simserver.Server
	dir string
	log io.Writer
	// fence is the tools' proxy for every host but loopback. It lets nothing through.
	fence  *httptest.Server
	mu     sync.Mutex
	strays []error
	// last is what the latest command used.
	last usage
}

func openTrack(log io.Writer, clouds *simserver.Options) (t *track, err error) {
	t = &track{log: log}
	if t.dir, err = os.MkdirTemp("", "interlock-heat"); err != nil {
		return nil, err
	}
	if t.Server, err = simserver.Start(clouds); err != nil {
		return nil, errors.Join(err, os.RemoveAll(t.dir))
	}
	t.fence = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		t.mu.Lock()
		defer t.mu.Unlock()
		t.strays = append(t.strays, fmt.Errorf("the tool tried to reach %s", req.Host))
		w.WriteHeader(http.StatusForbidden)
	}))
	return t, nil
}

// close logs the writes. It fails if the tool asked for something that is not simulated: the heat was then not a fair one.
func (t *track) close() error {
	t.fence.Close()
	errs := t.strays
	for _, c := range t.calls() {
		if c.code == "NotSimulated" {
			errs = append(errs, fmt.Errorf("not simulated: %v", c.text))
		} else if c.write {
			t.note("%s %v %s", c.at.Format("15:04:05.000"), c.text, c.body)
		}
	}
	return errors.Join(append(errs, t.Close(), os.RemoveAll(t.dir))...)
}

// call is a request to either cloud.
type call struct {
	at   time.Time
	text fmt.Stringer
	code string
	body []byte
	// rejected says that it was refused for its order or content, and not for its timing.
	write, rejected, throttled bool
}

func (t *track) calls() (all []call) {
	for _, c := range t.AWS().Calls() {
		all = append(all, call{c.At, c, c.Code, nil, c.Write, c.Refusal == awssim.Rejected, c.Code == "Throttling"})
	}
	for _, c := range t.Azure().Calls() {
		all = append(all, call{c.At, c, c.Code, c.Body, c.Write, c.Refusal == azuresim.Rejected, c.Status == http.StatusTooManyRequests})
	}
	slices.SortStableFunc(all, func(a, b call) int { return a.at.Compare(b.at) })
	return all
}

func (t *track) refusedWrites() int {
	return len(slices.DeleteFunc(t.calls(), func(c call) bool { return !c.write || !c.rejected }))
}

func (t *track) throttle(on bool) {
	t.AWS().SetThrottling(on)
	t.Azure().SetThrottling(on)
}

// note has nowhere to report that it could not.
func (t *track) note(format string, args ...any) {
	_, _ = fmt.Fprintf(t.log, "== "+format+"\n", args...)
}

func (t *track) write(name string, text []byte) error {
	return os.WriteFile(filepath.Join(t.dir, name), text, 0o600)
}

// environment has nothing of the caller's, so a tool finds no credential but the dummies.
func (t *track) environment() []string {
	all := t.Environ()
	for _, variable := range all {
		if strings.HasPrefix(variable, "SIM_") || strings.HasPrefix(variable, "AZURE_RESOURCE_GROUP=") {
			all = append(all, "TF_VAR_"+variable)
		}
	}
	return append(all, "HOME="+t.dir, "CHECKPOINT_DISABLE=1", "HTTP_PROXY="+t.fence.URL, "HTTPS_PROXY="+t.fence.URL, "NO_PROXY=", "no_proxy=")
}

func (t *track) run(ctx context.Context, name string, args ...string) (err error) {
	ctx, cancel := context.WithTimeout(ctx, commandLimit)
	defer cancel()
	command := exec.CommandContext(ctx, name, args...)
	command.Dir, command.Env, command.Stdout, command.Stderr = t.dir, t.environment(), t.log, t.log
	command.Cancel, command.WaitDelay = func() error { return command.Process.Signal(os.Interrupt) }, time.Minute
	t.last, err = measure(command)
	return err
}

// plans runs a plan, and reports whether it is empty. Both tools exit with 2 if it is not.
func (t *track) plans(ctx context.Context, name string, args ...string) (bool, error) {
	err := t.run(ctx, name, args...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.ExitCode() == 2 {
		return false, nil
	}
	return err == nil, err
}
