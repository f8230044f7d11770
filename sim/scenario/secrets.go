package scenario

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/interlock/interlock"
	"github.com/interlock/interlock/provider"
)

type secrets map[provider.Secret]string

func (s secrets) resolve(_ context.Context, name provider.Secret) (string, error) {
	value, ok := s[name]
	if !ok {
		return "", errors.New("the scenario does not have it")
	}
	return value, nil
}

// transcript is all that a run showed to its caller.
type transcript struct {
	plan   *interlock.Plan
	events []interlock.Event
	err    error
}

// checkSecrets looks for the values of both sides, since a stack redacts only those that it resolved.
func (s *Scenario) checkSecrets(run transcript) error {
	if len(s.Secrets)+len(s.SecretsBefore) == 0 {
		return nil
	}
	saved, err := json.Marshal(run.plan)
	if err != nil {
		return err
	}
	var events strings.Builder
	for _, e := range run.events {
		fmt.Fprintln(&events, e.Step, e.Status, e.Err)
	}
	var errs []error
	for _, shown := range []struct{ where, text string }{
		{"the plan's text", run.plan.String()}, {"the plan's JSON", string(saved)}, {"an event", events.String()}, {"the error", fmt.Sprint(run.err)},
	} {
		for _, side := range []secrets{s.Secrets, s.SecretsBefore} {
			for _, name := range slices.Sorted(maps.Keys(side)) {
				if shows(shown.text, side[name]) {
					errs = append(errs, fmt.Errorf("the secret %q shows in %s", name, shown.where))
				}
			}
		}
	}
	return errors.Join(errs...)
}

// shows also finds a value that JSON has escaped.
func shows(text, value string) bool {
	quoted, _ := json.Marshal(value) // a string always encodes
	return value != "" && (strings.Contains(text, value) || strings.Contains(text, string(quoted[1:len(quoted)-1])))
}
