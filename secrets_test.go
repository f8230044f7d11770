package interlock_test

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"testing"

	"github.com/interlock/interlock"
	"github.com/interlock/interlock/graph"
	"github.com/interlock/interlock/provider"
)

// Escaping changes the middle of the secret, and leaves its start to be found.
const secretValue = `hunter2 <"&/>`

func secretive() spec {
	return things(thing{Name: "a", Secret: "token"}, thing{Name: "b", Value: idOf("a")})
}

func (l *lab) withSecret() *recorder {
	l.config.Secrets = func(context.Context, provider.Secret) (string, error) { return secretValue, nil }
	return watch(&l.config)
}

// echo is the secret in the forms in which a service might send it back.
func echo() string {
	inJSON, _ := json.Marshal(secretValue)
	return fmt.Sprintf("%s %q %s %s %s", secretValue, secretValue, inJSON, url.QueryEscape(secretValue), base64.StdEncoding.EncodeToString([]byte(secretValue)))
}

// wantNoSecret looks in the values, in all errors that they wrap, and in the telemetry.
func (l *lab) wantNoSecret(r *recorder, values ...any) {
	l.Helper()
	values = append(values, r.log.String(), r.series(l))
	for _, span := range r.spans.Ended() {
		values = append(values, span.Status(), span.Attributes(), span.Events())
	}
	for i := 0; i < len(values); i++ {
		switch err := values[i].(type) {
		case interface{ Unwrap() error }:
			values = append(values, err.Unwrap())
		case interface{ Unwrap() []error }:
			for _, inner := range err.Unwrap() {
				values = append(values, inner)
			}
		}
		inJSON, _ := json.Marshal(values[i]) // not every error encodes
		text := fmt.Sprintf("%+v %s", values[i], inJSON)
		if strings.Contains(text, "hunter2") || strings.Contains(text, base64.StdEncoding.EncodeToString([]byte("hunter"))) {
			l.Errorf("the secret shows in a %T: %s", values[i], text)
		}
	}
}

func TestASecretReachesTheCloudAndNoPartOfThePlan(t *testing.T) {
	inLab(t, func(l *lab) {
		r := l.withSecret()
		l.mem.onDescribe = func(p provider.Planning, o *provider.Object) {
			text := p.Secret("token")
			o.Why = text
			o.Paths[0][0].Hazards = []graph.Hazard{{Kind: graph.Exposure, Hosts: []string{text}, Paths: []string{text}, Reason: text}}
			if o.Key.Name == "b" {
				o.Paths[0][0].After = []graph.Order{{Object: "mem/thing/c", State: "create", Reason: text}}
			}
		}
		s := secretive()
		s.Things = append(s.Things, thing{Name: "c"})
		plan := l.plan(s)
		l.wantText(plan, "Secret: (secret)", ": (secret)\n\nHazards")
		l.wantNoSecret(r, plan, l.refuses(plan, nil), l.apply(plan, interlock.Exposure))
		equal(l, "the cloud's value", l.mem.find("a").secret, secretValue)
	})
}

// opaque says less than the error that it wraps.
type opaque struct{ error }

func (opaque) Error() string   { return "the call failed" }
func (e opaque) Unwrap() error { return e.error }

func TestAStepThatEchoesASecretLeaksNothing(t *testing.T) {
	for name, c := range map[string]struct {
		status interlock.Status
		end    func() error
	}{
		"done":    {interlock.Converged, func() error { return nil }},
		"error":   {interlock.Failed, func() error { return fmt.Errorf("%w: %s", errBoom, echo()) }},
		"wrapped": {interlock.Failed, func() error { return opaque{errors.New(echo())} }},
		"panic":   {interlock.Failed, func() error { panic(echo()) }},
		"pending": {interlock.Pending, func() error { return fmt.Errorf("%w: %s", provider.ErrPending, echo()) }},
	} {
		t.Run(name, func(t *testing.T) {
			inLab(t, func(l *lab) {
				r := l.withSecret()
				l.at("create a", func(_ context.Context, env provider.Env) error {
					env.Report(echo())
					env.Publish(provider.Outputs{"url": echo()})
					return c.end()
				})
				var seen []any
				result, err := l.applyWith(l.plan(secretive()), &interlock.ApplyOptions{OnEvent: func(e interlock.Event) { seen = append(seen, e, e.Err) }}, c.status)
				l.wantNoSecret(r, append(seen, result, result.Steps[0].Err, err)...)
				l.wantText(r.log.String(), "(secret)")
				equal(l, "keeps the cause", errors.Is(err, errBoom), name == "error")
			})
		})
	}
}

func TestPlanningThatEchoesASecretLeaksNothing(t *testing.T) {
	inLab(t, func(l *lab) {
		r := l.withSecret()
		plan := l.plan(secretive())
		l.mem.onDescribe = func(provider.Planning, *provider.Object) { panic(echo()) }
		l.wantNoSecret(r, l.planError(secretive()), l.refuses(plan, nil))

		l.mem.onDescribe = func(_ provider.Planning, o *provider.Object) {
			o.Paths[0][0].Refusal = &provider.Problem{Path: o.Key.Name, Rule: echo() + " is too short", Fix: "use a longer one"}
		}
		err := l.planError(secretive())
		l.wantProblems(err, "a", "b")
		l.wantNoSecret(r, err)

		l.mem.onObserve = func(context.Context) error { return errors.New(echo()) }
		l.wantNoSecret(r, l.planError(secretive()), l.refuses(plan, nil))
	})
}

func TestAllMissingSecretsAreReported(t *testing.T) {
	inLab(t, func(l *lab) {
		l.config.Secrets = func(_ context.Context, name provider.Secret) (string, error) {
			return "", map[provider.Secret]error{"denied": errBoom}[name]
		}
		err := l.planError(things(thing{Name: "a", Secret: "denied"}, thing{Name: "b", Secret: "blank"}))
		l.wantProblems(err, "Things[0].Secret", "Things[1].Secret")
		l.wantText(err, "boom", "it is empty")
	})
}

func TestCancelWhileFetchingASecretIsPending(t *testing.T) {
	inLab(t, func(l *lab) {
		l.withSecret()
		plan := l.plan(secretive())
		ctx, cancel := context.WithCancel(l.ctx)
		l.ctx, l.config.Secrets = ctx, func(context.Context, provider.Secret) (string, error) {
			cancel()
			return "", ctx.Err()
		}
		l.ends(interlock.Pending, plan)
	})
}
