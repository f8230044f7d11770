package main

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"github.com/interlock/interlock/specfile"
)

func newTrack(t *testing.T) *track {
	track, err := openTrack(io.Discard, nil)
	if err != nil {
		t.Fatal(err)
	}
	return track
}

// validate keeps a Spec in step with the file format, since CI does not run the race.
func (t *track) validate(spec []byte) error {
	variables := map[string]string{}
	for _, variable := range t.environment() {
		name, value, _ := strings.Cut(variable, "=")
		variables[name] = value
	}
	file, err := specfile.Read("the Spec", bytes.NewReader(spec), &specfile.Options{LookupEnv: func(name string) (string, bool) { return variables[name], true }})
	if err != nil {
		return err
	}
	return file.Validate()
}

func TestEachChangeHasValidSpecsAndTwoConfigurations(t *testing.T) {
	track := newTrack(t)
	for _, c := range changes {
		for _, name := range []string{"before.yaml", "after.yaml"} {
			text, err := c.file(name)
			if err := errors.Join(err, track.validate(text)); err != nil {
				t.Errorf("%s of %s: %v", name, c.dir, err)
			}
		}
		if heats := listHeats(regexp.MustCompile("/" + c.dir + "/(plain|tuned)$")); len(heats) != 2 {
			t.Errorf("%s has %v", c.dir, heats)
		}
	}
	if err := track.close(); err != nil {
		t.Error(err)
	}
}

// stubborn is a tool whose applies succeed, and whose plan is empty only after some number of them.
type stubborn struct{ left int }

func (*stubborn) lastStep() int                                  { return 1 }
func (s *stubborn) apply(context.Context, int) error             { s.left--; return nil }
func (s *stubborn) converged(context.Context, int) (bool, error) { return s.left == 0, nil }

func TestAnApplyCountsOnlyOnceTheNextPlanIsEmpty(t *testing.T) {
	track := newTrack(t)
	for needed, want := range map[int]string{2: "2 | 0 | 0 of 0", mostTries + 1: "not done after 3 | 0 | 0 of 0"} {
		applies, done, err := reach(t.Context(), track, &stubborn{needed}, 1)
		if got := (score{applies: applies, finished: done}).String(); got != want || err != nil {
			t.Errorf("a tool that needs %d applies scores %q: %v", needed, got, err)
		}
	}
	if err := track.close(); err != nil {
		t.Error(err)
	}
}

func TestAHeatIsVoidIfTheToolAsksForWhatIsNotSimulated(t *testing.T) {
	track := newTrack(t)
	for _, variable := range track.Environ() {
		if endpoint, ok := strings.CutPrefix(variable, "AWS_ENDPOINT_URL="); ok {
			for _, server := range []string{endpoint, track.fence.URL} {
				response, err := http.PostForm(server, url.Values{"Action": {"DescribeTrustStores"}, "Version": {"2015-12-01"}})
				if err != nil || response.Body.Close() != nil {
					t.Fatal(err)
				}
			}
		}
	}
	if err := track.close(); err == nil || !strings.Contains(err.Error(), "DescribeTrustStores") || !strings.Contains(err.Error(), "tried to reach") {
		t.Errorf("got %v", err)
	}
}
