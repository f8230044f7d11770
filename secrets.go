package interlock

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/interlock/interlock/provider"
)

const redacted = "(secret)"

// secrets holds the values that a run needs, and takes them out of any text that
// leaves it: a service may echo one in an error. The zero value holds none.
type secrets struct {
	values   map[provider.Secret]string
	replacer *strings.Replacer
}

func (s *Stack) resolveSecrets(ctx context.Context, bound bindings) (secrets, error) {
	values := map[provider.Secret]string{}
	var problems provider.Problems
	for _, b := range bound {
		for _, d := range b.declarations {
			for _, path := range slices.Sorted(maps.Keys(d.Secrets)) {
				name := d.Secrets[path]
				if _, done := values[name]; done {
					continue
				}
				value, err := s.config.Secrets(ctx, name)
				if err == nil && value == "" {
					err = errors.New("it is empty")
				}
				if values[name] = value; err != nil {
					problems = append(problems, provider.Problem{
						Provider: b.name, Path: path,
						Rule: fmt.Sprintf("the secret %q has no value: %v", name, err), Fix: "make Config.Secrets return it",
					})
				}
			}
		}
	}
	return newSecrets(values), problems.Err()
}

func newSecrets(values map[provider.Secret]string) secrets {
	var forms []string
	for _, value := range values {
		if quoted := strconv.Quote(value); value != "" {
			forms = append(forms, value, quoted[1:len(quoted)-1], url.QueryEscape(value), url.PathEscape(value))
		}
	}
	if len(forms) == 0 {
		return secrets{}
	}
	// Longest first, so that a secret which starts with another goes whole.
	slices.SortFunc(forms, func(a, b string) int { return len(b) - len(a) })
	var pairs []string
	for _, form := range forms {
		pairs = append(pairs, form, redacted)
	}
	return secrets{values, strings.NewReplacer(pairs...)}
}

func (s secrets) redact(text string) string {
	if s.replacer == nil {
		return text
	}
	return s.replacer.Replace(text)
}

func (s secrets) redactError(err error) error {
	if err == nil {
		return nil
	}
	if text := s.redact(err.Error()); text != err.Error() {
		return &redactedError{text, func(target error) bool { return errors.Is(err, target) }}
	}
	return err
}

// redactedError answers errors.Is for the original, but does not hand it out.
type redactedError struct {
	text string
	is   func(error) bool
}

func (e *redactedError) Error() string        { return e.text }
func (e *redactedError) Is(target error) bool { return e.is(target) }
