package elb_test

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"

	"github.com/interlock/interlock"
	"github.com/interlock/interlock/elb"
	"github.com/interlock/interlock/provider"
	"github.com/interlock/interlock/sim/awssim"
	"github.com/interlock/interlock/sim/scenario"
)

var (
	firstSecret  = map[provider.Secret]string{"login": "first-dummy-value"}
	secondSecret = map[provider.Secret]string{"login": "second-dummy-value"}
)

func signIn() elb.OIDC {
	return elb.OIDC{
		Issuer: "https://id.example", AuthorizationEndpoint: "https://id.example/authorize", TokenEndpoint: "https://id.example/token",
		UserInfoEndpoint: "https://id.example/me", ClientID: "shop", ClientSecret: "login",
	}
}

func userPool() elb.Cognito {
	return elb.Cognito{UserPoolARN: "arn:aws:cognito-idp:us-east-1:123456789012:userpool/us-east-1_shop", ClientID: "shop", Domain: "shop"}
}

func tokens(claims ...elb.Claim) elb.JWT {
	return elb.JWT{Issuer: "https://id.example", JWKSEndpoint: "https://id.example/keys", Claims: claims}
}

// guarded has the action both as the default and in a rule.
func guarded(a elb.Action) elb.Spec { return securely(a, path("admin", "/admin/*", a)) }

func wantGuards(t *testing.T, cloud *awssim.Cloud, want awssim.Auth) {
	t.Helper()
	l := cloud.Inventory().Balancers[0].Listeners[0]
	for _, got := range []awssim.Auth{l.Default.Auth, l.Rules[0].Action.Auth} {
		if got != want {
			t.Errorf("the guard is %+v, want %+v", got, want)
		}
	}
}

// usualSignIn is signIn as AWS holds it.
func usualSignIn(secret map[provider.Secret]string) awssim.Auth {
	return awssim.Auth{
		Type: awssim.ActionOIDC, Issuer: "https://id.example", ClientID: "shop", ClientSecret: secret["login"],
		AuthorizationEndpoint: "https://id.example/authorize", TokenEndpoint: "https://id.example/token", UserInfoEndpoint: "https://id.example/me",
		Scope: "openid", SessionCookie: "AWSELBAuthSessionCookie", SessionTimeout: 7 * 24 * time.Hour, OnUnauthenticated: "authenticate",
	}
}

func TestEveryGuardIsCreatedChangedAndRemoved(t *testing.T) {
	t.Parallel()
	open, oidc, pool := page("home"), signIn(), userPool()
	oidc.Session = elb.Session{Scope: "openid email", Cookie: "shop", Timeout: elb.Duration(time.Hour), Anonymous: elb.DenyAnonymous, Params: map[string]string{"prompt": "login", "display": "page"}}
	pool.Session = oidc.Session
	tuned := func(a awssim.Auth) awssim.Auth {
		a.Scope, a.SessionCookie, a.SessionTimeout, a.OnUnauthenticated, a.ExtraParams = "openid email", "shop", time.Hour, "deny", "display=page&prompt=login"
		return a
	}
	claims := tokens(elb.Claim{Name: "sub", Values: []string{"c"}}, elb.Claim{Name: "aud", Format: elb.StringArray, Values: []string{"b", "a"}})
	jwt := awssim.Auth{Type: awssim.ActionJWT, Issuer: "https://id.example", JWKSEndpoint: "https://id.example/keys"}
	withClaims := jwt
	withClaims.Claims = `"aud" string-array ["a" "b"], "sub" single-string ["c"]`

	var before provider.Spec
	for _, c := range []struct {
		name   string
		action elb.Action
		want   awssim.Auth
	}{
		{"OIDC from nothing", open.WithOIDC(oidc), tuned(usualSignIn(firstSecret))},
		{"OIDC back to its defaults", open.WithOIDC(signIn()), usualSignIn(firstSecret)},
		{"OIDC removed", open, awssim.Auth{}},
		{"Cognito added", open.WithCognito(userPool()), awssim.Auth{
			Type: awssim.ActionCognito, Issuer: pool.UserPoolARN, ClientID: "shop", UserPoolDomain: "shop",
			Scope: "openid", SessionCookie: "AWSELBAuthSessionCookie", SessionTimeout: 7 * 24 * time.Hour, OnUnauthenticated: "authenticate",
		}},
		{"Cognito changed", open.WithCognito(pool), tuned(awssim.Auth{Type: awssim.ActionCognito, Issuer: pool.UserPoolARN, ClientID: "shop", UserPoolDomain: "shop"})},
		{"Cognito to JWT", open.WithJWT(claims), withClaims},
		{"JWT without claims", open.WithJWT(tokens()), jwt},
		{"JWT to OIDC before a forward", elb.Forward("app").WithOIDC(signIn()), usualSignIn(firstSecret)},
	} {
		s := scenario.Scenario{Before: before, After: guarded(c.action), Setup: addCertificates, Secrets: firstSecret, Check: func(t *testing.T, o *scenario.Outcome) {
			wantGuards(t, o.AWS, c.want)
			wantAnswered(t, o.World, "https://web.example.com/admin/")
		}}
		// A secret's digest is slow on purpose. The tests of rotation and of random changes stop such runs.
		s.NoStops = c.action.OIDC != nil
		t.Run(c.name, func(t *testing.T) { run(t, s) })
		before = s.After
	}
}

func TestAnUnchangedSignInIsNotWrittenAgain(t *testing.T) {
	spelledOut := signIn()
	spelledOut.ClientSecret, spelledOut.Session = "renamed", elb.Session{Scope: "openid", Anonymous: elb.SignInAnonymous, Params: map[string]string{}}
	run(t, scenario.Scenario{
		Before: guarded(page("home").WithOIDC(signIn())), SecretsBefore: firstSecret,
		After: guarded(page("home").WithOIDC(spelledOut)), Secrets: map[provider.Secret]string{"renamed": firstSecret["login"]},
		Setup: addCertificates, Check: wantWrites(),
	})
}

func TestARotatedSecretRewritesItsActionOnce(t *testing.T) {
	t.Parallel()
	login := page("home").WithOIDC(signIn())
	for write, spec := range map[string]elb.Spec{"ModifyListener": securely(login), "ModifyRule": securely(notFound, path("admin", "/admin/*", login))} {
		t.Run(write, func(t *testing.T) {
			run(t, scenario.Scenario{Before: spec, After: spec, SecretsBefore: firstSecret, Secrets: secondSecret, Setup: addCertificates, Check: func(t *testing.T, o *scenario.Outcome) {
				l := o.AWS.Inventory().Balancers[0].Listeners[0]
				got := l.Default.Auth
				if len(l.Rules) > 0 {
					got = l.Rules[0].Action.Auth
				}
				if got != usualSignIn(secondSecret) || count(o.AWSWrites, write) != 1 {
					t.Errorf("the guard is %+v after %v", got, actions(o.AWSWrites))
				}
			}})
		})
	}
}

func TestARuleThatIsBuiltAnewGetsTheRotatedSecret(t *testing.T) {
	login := page("private").WithOIDC(signIn())
	run(t, scenario.Scenario{
		Before: securely(notFound, path("a", "/one/*", login), path("b", "/two/*", page("b"))), SecretsBefore: firstSecret,
		After: securely(notFound, path("a", "/two/*", login), path("b", "/one/*", page("b"))), Secrets: secondSecret,
		Setup: addCertificates, NoStops: true,
		Check: func(t *testing.T, o *scenario.Outcome) {
			if count(o.AWSWrites, "CreateRule") == 0 || count(o.AWSWrites, "ModifyRule") != 0 {
				t.Errorf("writes = %v, want new rules and no edit", actions(o.AWSWrites))
			}
		},
	})
}

// applyWith plans and applies with those secrets, and returns all that the caller was shown.
func (l *lab) applyWith(spec elb.Spec, secrets map[provider.Secret]string) (shown string, err error) {
	l.Helper()
	defer l.world.Settle()
	var logs, events strings.Builder
	spans := tracetest.NewSpanRecorder()
	stack, err := interlock.New(interlock.Config{
		Name: scenario.StackName, Providers: []provider.Provider{elb.NewProvider(l.cloud.Config(), nil)},
		Secrets:        func(_ context.Context, name provider.Secret) (string, error) { return secrets[name], nil },
		Logger:         slog.New(slog.NewTextHandler(&logs, &slog.HandlerOptions{Level: slog.LevelDebug})),
		TracerProvider: sdktrace.NewTracerProvider(sdktrace.WithSpanProcessor(spans)),
	})
	l.must(err)
	plan, err := stack.Plan(l.ctx, spec)
	l.must(err)
	saved, err := json.Marshal(plan)
	l.must(err)
	result, err := stack.Apply(l.ctx, plan, &interlock.ApplyOptions{OnEvent: func(e interlock.Event) { fmt.Fprintf(&events, "%+v\n", e) }})
	var traced []string
	for _, span := range spans.Ended() {
		traced = append(traced, fmt.Sprint(span.Name(), span.Attributes(), span.Events(), span.Status()))
	}
	if !plan.Empty() && (logs.Len() == 0 || events.Len() == 0 || len(traced) == 0) {
		l.Error("the run left no log, event or span to look at")
	}
	return fmt.Sprintf("%s %s %+v %v %s %s %s", plan, saved, result, err, &logs, &events, traced), err
}

func (l *lab) signInSite() elb.Spec {
	spec := securely(notFound, path("admin", "/admin/*", page("admin").WithOIDC(signIn())))
	listenerOf(&spec).Certificate = elb.ExistingCertificate(l.cloud.AddCertificate(www))
	return spec
}

// refuseWritesAfter lets that many more writes through, which leaves the cloud as a crash would.
func (l *lab) refuseWritesAfter(writes int) {
	var seen atomic.Int64
	l.cloud.Intercept(func(call awssim.Call) awssim.Fault {
		if call.Write && seen.Add(1) > int64(writes) {
			return awssim.Fail(http.StatusForbidden, "AccessDenied")
		}
		return awssim.Fault{}
	})
}

func TestAStoppedRotationEndsOnWhicheverSecretComesNext(t *testing.T) {
	inLab(t, nil, func(l *lab) {
		spec := l.signInSite()
		finish := func(secrets map[provider.Secret]string, mostRewrites int) {
			l.cloud.Intercept(nil)
			before := len(l.writes())
			_, err := l.applyWith(spec, secrets)
			l.must(err)
			if got := l.cloud.Inventory().Balancers[0].Listeners[0].Rules[0].Action.Auth; got != usualSignIn(secrets) {
				l.Errorf("the guard is %+v, want the secret %s", got, secrets["login"])
			}
			if writes := l.writes()[before:]; count(writes, "ModifyRule") > mostRewrites {
				l.Errorf("writes = %v, want the rule written at most %d times", actions(writes), mostRewrites)
			}
		}
		stop := func(secrets map[provider.Secret]string, writes int) bool {
			l.refuseWritesAfter(writes)
			_, err := l.applyWith(spec, secrets)
			return err != nil
		}
		old, next, writes := firstSecret, secondSecret, 1
		for finish(old, 0); stop(next, writes) && writes < 10; writes++ {
			finish(old, 1)
			stop(next, writes)
			finish(next, 1)
			old, next = next, old
		}
		if finish(next, 0); writes < 2 {
			l.Error("no run was stopped")
		}
	})
}

func TestASecretShowsNowhere(t *testing.T) {
	inLab(t, nil, func(l *lab) {
		spec := l.signInSite()
		created, err := l.applyWith(spec, firstSecret)
		l.must(err)
		l.cloud.Intercept(func(call awssim.Call) awssim.Fault {
			if strings.HasPrefix(call.Action, "Modify") {
				// A service may quote the request in its refusal.
				return awssim.Fail(http.StatusBadRequest, "Refused "+secondSecret["login"])
			}
			return awssim.Fault{}
		})
		refused, err := l.applyWith(spec, secondSecret)
		wantText(l.T, err, "Refused")
		l.cloud.Intercept(nil)
		rotated, err := l.applyWith(spec, secondSecret)
		l.must(err)
		tagging := slices.DeleteFunc(l.writes(), func(c awssim.Call) bool { return c.Action != "AddTags" })
		for _, text := range []string{created, refused, rotated, fmt.Sprint(tagging)} {
			if strings.Contains(text, "dummy-value") {
				l.Errorf("a secret shows in:\n%s", text)
			}
		}
	})
}
