package elb

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2/types"

	"github.com/interlock/interlock/provider"
)

// What AWS fills into a session.
const (
	defaultScope   = "openid"
	defaultCookie  = "AWSELBAuthSessionCookie"
	longestSession = 7 * 24 * time.Hour
)

// guard is the part of an action that checks the client, with AWS's defaults filled in.
// At most one field is set. One that was read from AWS has no name for its secret.
type guard struct {
	oidc    *OIDC
	cognito *Cognito
	jwt     *JWT
}

func (g guard) present() bool { return g != guard{} }

func (a action) guarded() bool { return a.guard.present() }

// secret names the client secret, if there is one.
func (a action) secret() provider.Secret { return valueOr(a.guard.oidc, OIDC{}).ClientSecret }
func (a Action) secret() provider.Secret { return valueOr(a.OIDC, OIDC{}).ClientSecret }

func wantedGuard(a Action) guard {
	switch {
	case a.OIDC != nil:
		o := *a.OIDC
		o.Session = o.Session.withDefaults()
		return guard{oidc: &o}
	case a.Cognito != nil:
		c := *a.Cognito
		c.Session = c.Session.withDefaults()
		return guard{cognito: &c}
	case a.JWT != nil:
		j := *a.JWT
		j.Claims = nil
		for _, c := range a.JWT.Claims {
			j.Claims = append(j.Claims, Claim{c.Name, cmp.Or(c.Format, SingleString), setOf(c.Values)})
		}
		j.Claims = setByText(j.Claims, Claim.text)
		return guard{jwt: &j}
	}
	return guard{}
}

func (s Session) withDefaults() Session {
	return Session{
		Scope: cmp.Or(s.Scope, defaultScope), Cookie: cmp.Or(s.Cookie, defaultCookie), Timeout: cmp.Or(s.Timeout, Duration(longestSession)),
		Anonymous: cmp.Or(s.Anonymous, SignInAnonymous), Params: s.Params,
	}
}

// readGuard returns no guard for any other kind of action.
func readGuard(a types.Action) guard {
	text := aws.ToString
	session := func(scope, cookie *string, seconds *int64, anonymous Anonymous, params map[string]string) Session {
		return Session{text(scope), text(cookie), Duration(time.Duration(aws.ToInt64(seconds)) * time.Second), anonymous, params}
	}
	var read Action
	switch o, c, j := a.AuthenticateOidcConfig, a.AuthenticateCognitoConfig, a.JwtValidationConfig; {
	case a.Type == types.ActionTypeEnumAuthenticateOidc && o != nil:
		read.OIDC = &OIDC{
			Issuer: text(o.Issuer), AuthorizationEndpoint: text(o.AuthorizationEndpoint), TokenEndpoint: text(o.TokenEndpoint),
			UserInfoEndpoint: text(o.UserInfoEndpoint), ClientID: text(o.ClientId),
			Session: session(o.Scope, o.SessionCookieName, o.SessionTimeout, Anonymous(o.OnUnauthenticatedRequest), o.AuthenticationRequestExtraParams),
		}
	case a.Type == types.ActionTypeEnumAuthenticateCognito && c != nil:
		read.Cognito = &Cognito{
			UserPoolARN: text(c.UserPoolArn), ClientID: text(c.UserPoolClientId), Domain: text(c.UserPoolDomain),
			Session: session(c.Scope, c.SessionCookieName, c.SessionTimeout, Anonymous(c.OnUnauthenticatedRequest), c.AuthenticationRequestExtraParams),
		}
	case a.Type == types.ActionTypeEnumJwtValidation && j != nil:
		read.JWT = &JWT{Issuer: text(j.Issuer), JWKSEndpoint: text(j.JwksEndpoint)}
		for _, claim := range j.AdditionalClaims {
			read.JWT.Claims = append(read.JWT.Claims, Claim{text(claim.Name), ClaimFormat(claim.Format), claim.Values})
		}
	}
	return wantedGuard(read)
}

func (g guard) wire(env provider.Env) types.Action {
	switch {
	case g.oidc != nil:
		return types.Action{Type: types.ActionTypeEnumAuthenticateOidc, AuthenticateOidcConfig: g.oidc.wire(env)}
	case g.cognito != nil:
		c, s := g.cognito, g.cognito.Session
		return types.Action{Type: types.ActionTypeEnumAuthenticateCognito, AuthenticateCognitoConfig: &types.AuthenticateCognitoActionConfig{
			UserPoolArn: &c.UserPoolARN, UserPoolClientId: &c.ClientID, UserPoolDomain: &c.Domain,
			Scope: &s.Scope, SessionCookieName: &s.Cookie, SessionTimeout: s.wireTimeout(), AuthenticationRequestExtraParams: s.wireParams(),
			OnUnauthenticatedRequest: types.AuthenticateCognitoActionConditionalBehaviorEnum(s.Anonymous),
		}}
	}
	config := &types.JwtValidationActionConfig{Issuer: &g.jwt.Issuer, JwksEndpoint: &g.jwt.JWKSEndpoint}
	for _, c := range g.jwt.Claims {
		config.AdditionalClaims = append(config.AdditionalClaims, types.JwtValidationActionAdditionalClaim{
			Name: &c.Name, Format: types.JwtValidationActionAdditionalClaimFormatEnum(c.Format), Values: c.Values,
		})
	}
	return types.Action{Type: types.ActionTypeEnumJwtValidation, JwtValidationConfig: config}
}

func (o *OIDC) wire(env provider.Env) *types.AuthenticateOidcActionConfig {
	s := o.Session
	config := &types.AuthenticateOidcActionConfig{
		Issuer: &o.Issuer, AuthorizationEndpoint: &o.AuthorizationEndpoint, TokenEndpoint: &o.TokenEndpoint,
		UserInfoEndpoint: &o.UserInfoEndpoint, ClientId: &o.ClientID,
		Scope: &s.Scope, SessionCookieName: &s.Cookie, SessionTimeout: s.wireTimeout(), AuthenticationRequestExtraParams: s.wireParams(),
		OnUnauthenticatedRequest: types.AuthenticateOidcActionConditionalBehaviorEnum(s.Anonymous),
	}
	if o.ClientSecret == "" {
		config.UseExistingClientSecret = new(true)
	} else {
		config.ClientSecret = new(env.Secret(o.ClientSecret))
	}
	return config
}

func (s Session) wireTimeout() *int64 { return new(int64(time.Duration(s.Timeout) / time.Second)) }

func (s Session) wireParams() map[string]string {
	if len(s.Params) == 0 {
		return nil
	}
	return s.Params
}

// text says everything but the secret and the defaults.
func (g guard) text() []string {
	switch o, c, j := g.oidc, g.cognito, g.jwt; {
	case o != nil:
		return []string{fmt.Sprintf("sign in with OIDC (issuer %q, client %q, endpoints %q%s)",
			o.Issuer, o.ClientID, []string{o.AuthorizationEndpoint, o.TokenEndpoint, o.UserInfoEndpoint}, o.Session.text())}
	case c != nil:
		return []string{fmt.Sprintf("sign in with Cognito (pool %q, client %q, domain %q%s)", c.UserPoolARN, c.ClientID, c.Domain, c.Session.text())}
	case j != nil:
		parts := append([]string{fmt.Sprintf("issuer %q, keys %q", j.Issuer, j.JWKSEndpoint)}, textsOf(j.Claims, Claim.text)...)
		return []string{"check JWT (" + strings.Join(parts, ", ") + ")"}
	}
	return nil
}

func (c Claim) text() string { return fmt.Sprintf("claim %q %s %q", c.Name, c.Format, c.Values) }

func (s Session) text() (text string) {
	if s.Scope != defaultScope {
		text += fmt.Sprintf(", scope %q", s.Scope)
	}
	if s.Cookie != defaultCookie {
		text += fmt.Sprintf(", cookie %q", s.Cookie)
	}
	if s.Timeout != Duration(longestSession) {
		text += fmt.Sprintf(", for %s", s.Timeout)
	}
	if s.Anonymous != SignInAnonymous {
		text += fmt.Sprintf(", %s anonymous requests", s.Anonymous)
	}
	for _, key := range slices.Sorted(maps.Keys(s.Params)) {
		text += fmt.Sprintf(", %q=%q", key, s.Params[key])
	}
	return text
}
