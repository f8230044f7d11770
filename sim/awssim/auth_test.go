package awssim_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	elbv2 "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2"
	"github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2/types"

	"github.com/interlock/interlock/sim"
	"github.com/interlock/interlock/sim/awssim"
)

type (
	oidcConfig = types.AuthenticateOidcActionConfig
	jwtClaim   = types.JwtValidationActionAdditionalClaim
)

const userPool = "arn:aws:cognito-idp:us-east-1:111111111111:userpool/us-east-1_abc"

func oidc(edits ...func(*oidcConfig)) types.Action {
	config := &oidcConfig{
		Issuer: new("https://id.test"), ClientId: new("shop"), ClientSecret: new("first-secret"),
		AuthorizationEndpoint: new("https://id.test/auth"), TokenEndpoint: new("https://id.test/token"), UserInfoEndpoint: new("https://id.test/user"),
	}
	for _, edit := range edits {
		edit(config)
	}
	return types.Action{Type: "authenticate-oidc", AuthenticateOidcConfig: config}
}

func noSecret(c *oidcConfig)       { c.ClientSecret = nil }
func existingSecret(c *oidcConfig) { c.UseExistingClientSecret = new(true) }

func cognito(pool string) types.Action {
	return types.Action{Type: "authenticate-cognito", AuthenticateCognitoConfig: &types.AuthenticateCognitoActionConfig{
		UserPoolArn: &pool, UserPoolClientId: new("shop"), UserPoolDomain: new("login"), OnUnauthenticatedRequest: "allow",
	}}
}

func jwt(claims ...jwtClaim) types.Action {
	return types.Action{Type: "jwt-validation", JwtValidationConfig: &types.JwtValidationActionConfig{
		Issuer: new("id.test"), JwksEndpoint: new("https://id.test/keys"), AdditionalClaims: claims,
	}}
}

func claim(name string, values ...string) jwtClaim {
	return jwtClaim{Name: &name, Format: "space-separated-values", Values: append([]string{}, values...)}
}

func inOrder(actions ...types.Action) []types.Action {
	for i := range actions {
		actions[i].Order = new(int32(i + 1))
	}
	return actions
}

func (s *secureShop) createAdminRule(actions []types.Action) (*elbv2.CreateRuleOutput, error) {
	defer s.world.Settle()
	return s.CreateRule(s.ctx, &elbv2.CreateRuleInput{
		ListenerArn: s.https, Priority: new(int32(1)), Conditions: []types.RuleCondition{paths("/admin")}, Actions: actions,
	})
}

func (s *secureShop) secureInventory() awssim.Listener {
	return s.cloud.Inventory().Balancers[0].Listeners[1]
}

func TestAuthenticationReadsBackAndGuards(t *testing.T) {
	params := func(c *oidcConfig) {
		c.AuthenticationRequestExtraParams = map[string]string{"prompt": "a b", "hint": ""}
	}
	filledCognito := cognito(userPool)
	c := filledCognito.AuthenticateCognitoConfig
	c.Scope, c.SessionCookieName, c.SessionTimeout = new("openid"), new("AWSELBAuthSessionCookie"), new(int64(604800))
	filledOIDC := oidc(params, noSecret, func(o *oidcConfig) {
		o.Scope, o.SessionCookieName, o.SessionTimeout, o.OnUnauthenticatedRequest = c.Scope, c.SessionCookieName, c.SessionTimeout, "authenticate"
	})
	const claims = `"aud" space-separated-values ["a" "b"], "scope" space-separated-values ["read"]`
	token := jwt(claim("scope", "read"), claim("aud", "b", "a"))
	for guard, tc := range map[string]struct {
		sent, read types.Action
		kept       awssim.Auth
	}{
		"authenticate-oidc of https://id.test for shop, else authenticate": {oidc(params), filledOIDC, awssim.Auth{
			Type: awssim.ActionOIDC, Issuer: "https://id.test", ClientID: "shop", ClientSecret: "first-secret",
			AuthorizationEndpoint: "https://id.test/auth", TokenEndpoint: "https://id.test/token", UserInfoEndpoint: "https://id.test/user",
			Scope: "openid", SessionCookie: "AWSELBAuthSessionCookie", SessionTimeout: 168 * time.Hour,
			OnUnauthenticated: "authenticate", ExtraParams: "hint=&prompt=a+b",
		}},
		"authenticate-cognito of " + userPool + " for shop, else allow": {cognito(userPool), filledCognito, awssim.Auth{
			Type: awssim.ActionCognito, Issuer: userPool, ClientID: "shop", UserPoolDomain: "login",
			Scope: "openid", SessionCookie: "AWSELBAuthSessionCookie", SessionTimeout: 168 * time.Hour, OnUnauthenticated: "allow",
		}},
		"jwt-validation of id.test for " + claims + ", else deny": {token, token, awssim.Auth{
			Type: awssim.ActionJWT, Issuer: "id.test", JWKSEndpoint: "https://id.test/keys", Claims: claims,
		}},
	} {
		t.Run(string(tc.sent.Type), func(t *testing.T) {
			inSecureShop(t, nil, func(s *secureShop) {
				actions := inOrder(tc.sent, fixed("200"))
				slices.Reverse(actions)
				read := s.readRule(must(s.createAdminRule(actions)).Rules[0].RuleArn).Actions
				s.resembles("actions", read, inOrder(tc.read, fixed("200")), "")
				equal(s.fixture, "inventory", s.secureInventory().Rules[0].Action.Auth, tc.kept)
				s.routesRequest(sim.Get("https://shop.test/admin"), `answered 200 "<&>" behind `+guard)
				s.routesRequest(sim.Get("https://shop.test/"), "served / by app (10.0.0.1:80)")
			})
		})
	}
}

func TestClientSecretIsKeptOrRotated(t *testing.T) {
	inSecureShop(t, nil, func(s *secureShop) {
		rule := must(s.createAdminRule(inOrder(jwt(), forward(s.app)))).Rules[0].RuleArn
		for _, place := range []struct {
			write func(types.Action) error
			kept  func() awssim.Action
		}{
			{
				func(a types.Action) error {
					return s.modifyRule(rule, elbv2.ModifyRuleInput{Actions: inOrder(a, forward(s.app))})
				},
				func() awssim.Action { return s.secureInventory().Rules[0].Action },
			},
			{
				func(a types.Action) error {
					return errOf(s.ModifyListener(s.ctx, &elbv2.ModifyListenerInput{ListenerArn: s.https, DefaultActions: inOrder(a, forward(s.app))}))
				},
				func() awssim.Action { return s.secureInventory().Default },
			},
		} {
			s.refused(place.write(oidc(noSecret, existingSecret)), "InvalidLoadBalancerAction: no existing", awssim.Rejected)
			s.ok(place.write(oidc()))
			s.refused(place.write(oidc(noSecret)), "InvalidLoadBalancerAction: either", awssim.Rejected)
			s.refused(place.write(oidc(existingSecret)), "InvalidLoadBalancerAction: both", awssim.Rejected)
			s.ok(place.write(oidc(noSecret, existingSecret, func(c *oidcConfig) {
				c.AuthenticationRequestExtraParams = map[string]string{"a": "b"}
			})))
			auth := place.kept().Auth
			equal(s.fixture, "kept", auth.ClientSecret+" "+auth.ExtraParams, "first-secret a=b")
			s.ok(place.write(oidc(func(c *oidcConfig) { c.ClientSecret = new("second-secret") })))
			equal(s.fixture, "rotated", place.kept().Auth.ClientSecret, "second-secret")
			equal(s.fixture, "in the parameters", strings.Contains(s.lastCall().Params.Encode(), "second-secret"), true)
		}
		s.ok(s.modifyRule(rule, elbv2.ModifyRuleInput{Conditions: []types.RuleCondition{paths("/root")}}))
		equal(s.fixture, "with no actions sent", s.secureInventory().Rules[0].Action.Auth.ClientSecret, "second-secret")

		listeners := must(s.DescribeListeners(s.ctx, &elbv2.DescribeListenersInput{LoadBalancerArn: s.web}))
		shown := fmt.Sprint(s.cloud.Calls(), leaves(listeners), leaves(s.readRule(rule)), s.world.Route(sim.Get("https://shop.test/root")))
		if strings.Contains(shown, "-secret") {
			s.Errorf("a secret shows in %s", shown)
		}
	})
}

func TestAuthenticationNeedsHTTPS(t *testing.T) {
	inSecureShop(t, nil, func(s *secureShop) {
		refused := func(err error) {
			s.Helper()
			s.refused(err, "InvalidLoadBalancerAction: only on HTTPS", awssim.Rejected)
		}
		modify := func(protocol types.ProtocolEnum, actions ...types.Action) error {
			return errOf(s.ModifyListener(s.ctx, &elbv2.ModifyListenerInput{ListenerArn: s.https, Protocol: protocol, DefaultActions: actions}))
		}
		guarded := inOrder(oidc(), forward(s.app))
		in := listenerInput(s.web, 8443, forward(s.app))
		in.DefaultActions = guarded
		refused(errOf(s.CreateListener(s.ctx, in)))
		refused(s.setDefault(guarded...))
		refused(s.modifyRule(s.api, elbv2.ModifyRuleInput{Actions: guarded}))
		in.Protocol, in.Certificates = "HTTPS", certificates(s.main)
		s.ok(errOf(s.CreateListener(s.ctx, in)))

		rule := must(s.createAdminRule(guarded)).Rules[0].RuleArn
		refused(modify("HTTP"))
		s.ok(s.deleteRule(rule))
		s.ok(modify("", guarded...))
		refused(modify("HTTP"))
		s.ok(modify("HTTP", forward(s.app)))
		refused(errOf(s.createAdminRule(guarded)))
	})
}

func TestAuthenticationRefusals(t *testing.T) {
	inSecureShop(t, nil, func(s *secureShop) {
		end := fixed("200")
		with := func(edit func(*oidcConfig)) []types.Action { return inOrder(oidc(edit), end) }
		eleven, claims, params := strings.Fields("a b c d e f g h i j k"), []jwtClaim{}, map[string]string{}
		for _, name := range eleven {
			claims, params[name] = append(claims, claim(name, "x")), "x"
		}
		grpc := groupInput("grpc")
		grpc.ProtocolVersion = new("GRPC")
		for want, actions := range map[string][]types.Action{
			"ValidationError: Exactly one":            inOrder(oidc()),
			"ValidationError: At most one":            inOrder(oidc(), jwt(), end),
			"ValidationError: must have an order":     {oidc(), end},
			"ValidationError: higher order":           inOrder(end, oidc()),
			"ValidationError: configuration":          inOrder(types.Action{Type: "jwt-validation"}, end),
			"InvalidLoadBalancerAction: either":       with(noSecret),
			"InvalidLoadBalancerAction: no existing":  inOrder(oidc(noSecret, existingSecret), end),
			"InvalidLoadBalancerAction: only forward": inOrder(oidc(), forward(s.groupFrom(grpc))),
			"ValidationError: issuer":                 with(func(c *oidcConfig) { c.Issuer = new("http://id.test") }),
			"ValidationError: token endpoint":         with(func(c *oidcConfig) { c.TokenEndpoint = new("https://id.test") }),
			"ValidationError: Session timeout":        with(func(c *oidcConfig) { c.SessionTimeout = new(int64(0)) }),
			"ValidationError: cannot be empty":        with(func(c *oidcConfig) { c.Scope = new("") }),
			"ValidationError: unauthenticated":        with(func(c *oidcConfig) { c.OnUnauthenticatedRequest = "ask" }),
			"ValidationError: extra parameters":       with(func(c *oidcConfig) { c.AuthenticationRequestExtraParams = params }),
			"ValidationError: user pool ARN":          inOrder(cognito("pool"), end),
			"ValidationError: 'exp'":                  inOrder(jwt(claim("exp", "1")), end),
			"ValidationError: 'a b'":                  inOrder(jwt(claim("scope", "a b")), end),
			"ValidationError: multiple times":         inOrder(jwt(claim("aud", "a"), claim("aud", "b")), end),
			"ValidationError: claim values '0'":       inOrder(jwt(claim("aud")), end),
			"ValidationError: claim values '11'":      inOrder(jwt(claim("aud", eleven...)), end),
			"ValidationError: additional claims":      inOrder(jwt(claims...), end),
		} {
			s.refused(errOf(s.createAdminRule(actions)), want, awssim.Rejected)
		}
	})
}

func TestOracleSeesARequestSlipPastAuthentication(t *testing.T) {
	inSecureShop(t, nil, func(s *secureShop) {
		guarded := inOrder(oidc(), forward(s.app))
		rule := must(s.createAdminRule(guarded)).Rules[0].RuleArn
		oracle := s.world.Watch(s.world, []sim.Request{sim.Get("https://shop.test/admin")})
		s.ok(s.deleteRule(rule))
		must(s.createAdminRule(guarded))
		if v := oracle.Stop().Violations; len(v) != 1 || v[0].Got.String() != "served /admin by app (10.0.0.1:80)" {
			s.Errorf("got %v, want the same backend with no guard", v)
		}
	})
}
