package scenario

import (
	"context"
	"errors"
	"testing"

	"github.com/interlock/interlock/elb"
	"github.com/interlock/interlock/provider"
)

func TestEachPlaceIsSearchedForSecrets(t *testing.T) {
	const old = `old<value>` // JSON escapes it
	leaking := func(leak func(*provider.Step)) Scenario {
		return Scenario{
			Before: shop(1), After: shop(2), Secrets: secrets{"login": "new-value"}, SecretsBefore: secrets{"login": old},
			Wrap: inSteps(func(o *provider.Object, s *provider.Step) {
				if s.Name == "create" {
					leak(s)
				}
			}),
		}
	}
	inDiff := leaking(func(s *provider.Step) { s.Diffs = append(s.Diffs, provider.Diff{Field: "Secret", To: old}) })
	expectFailures(t, map[string]failing{
		"text": {inDiff, `the secret "login" shows in the plan's text`},
		"JSON": {inDiff, `the secret "login" shows in the plan's JSON`},
		"event": {leaking(func(s *provider.Step) {
			run := s.Run
			s.Run = func(ctx context.Context, env provider.Env) error {
				env.Report("sending new-value")
				return run(ctx, env)
			}
		}), `the secret "login" shows in an event`},
		"error": {leaking(func(s *provider.Step) {
			s.Run = func(context.Context, provider.Env) error { return errors.New("refused " + old) }
		}), `the secret "login" shows in the error`},
	})
}

func TestASecretIsRotatedFromItsValueBefore(t *testing.T) {
	spec := shop(1)
	spec.Certificates = []elb.Certificate{{Name: "site", Hosts: []string{"web.example.com"}}}
	const issuer = "https://login.example.com"
	spec.LoadBalancers[0].Listeners = []elb.Listener{{Port: 443, Certificate: elb.ManagedCertificate("site"), Default: elb.Forward("app").WithOIDC(elb.OIDC{
		Issuer: issuer, AuthorizationEndpoint: issuer + "/auth", TokenEndpoint: issuer + "/token", UserInfoEndpoint: issuer + "/user", ClientID: "shop", ClientSecret: "login",
	})}}
	Run(t, Scenario{
		Before: spec, After: spec, SecretsBefore: secrets{"login": "old-value"}, Secrets: secrets{"login": "new-value"},
		Check: func(t *testing.T, o *Outcome) {
			if got := o.AWS.Inventory().Balancers[0].Listeners[0].Default.Auth.ClientSecret; o.Plan.Empty() || got != "new-value" {
				t.Errorf("the listener has %q after:\n%s", got, o.Plan)
			}
		},
	})
}
