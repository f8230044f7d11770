package elb

import "github.com/interlock/interlock/provider"

// OIDC has users sign in with an OpenID Connect provider.
type OIDC struct {
	// Issuer and the three endpoints are full HTTPS URLs.
	Issuer                string `json:"issuer"`
	AuthorizationEndpoint string `json:"authorizationEndpoint"`
	TokenEndpoint         string `json:"tokenEndpoint"`
	UserInfoEndpoint      string `json:"userInfoEndpoint"`
	ClientID              string `json:"clientId"`
	// ClientSecret is a name that the stack's configuration resolves, and not the secret itself.
	// When its value changes, the action is written again.
	ClientSecret provider.Secret `json:"clientSecret"`
	Session      Session         `json:"session,omitzero"`
}

// Cognito has users sign in with an Amazon Cognito user pool.
type Cognito struct {
	UserPoolARN string `json:"userPoolArn"`
	ClientID    string `json:"clientId"`
	// Domain is the pool's domain prefix, or its whole domain name.
	Domain  string  `json:"domain"`
	Session Session `json:"session,omitzero"`
}

// Session says how users of [OIDC] or [Cognito] sign in, and how long they stay so.
type Session struct {
	// Scope is "openid" by default.
	Scope string `json:"scope,omitempty"`
	// Cookie is "AWSELBAuthSessionCookie" by default.
	Cookie string `json:"cookie,omitempty"`
	// Timeout is 7 days by default.
	Timeout Duration `json:"timeout,omitempty"`
	// Anonymous is SignInAnonymous by default.
	Anonymous Anonymous `json:"anonymous,omitempty"`
	// Params adds up to 10 query parameters to the redirect to the provider.
	Params map[string]string `json:"params,omitempty"`
}

// Anonymous is what happens to a request that has no session.
type Anonymous string

const (
	// SignInAnonymous redirects it to the provider.
	SignInAnonymous Anonymous = "authenticate"
	// DenyAnonymous answers 401.
	DenyAnonymous Anonymous = "deny"
	// AllowAnonymous lets it through.
	AllowAnonymous Anonymous = "allow"
)

// JWT lets a request through only with a valid token.
type JWT struct {
	Issuer string `json:"issuer"`
	// JWKSEndpoint is the full HTTPS URL of the issuer's keys.
	JWKSEndpoint string `json:"jwksEndpoint"`
	// Claims lists up to 10 to check besides exp, iss, nbf and iat.
	Claims []Claim `json:"claims,omitempty"`
}

// Claim is what a token must say.
type Claim struct {
	Name string `json:"name"`
	// Format is SingleString by default.
	Format ClaimFormat `json:"format,omitempty"`
	Values []string    `json:"values"`
}

// ClaimFormat is how a token writes a claim.
type ClaimFormat string

// The formats.
const (
	SingleString   ClaimFormat = "single-string"
	StringArray    ClaimFormat = "string-array"
	SpaceSeparated ClaimFormat = "space-separated-values"
)

// WithOIDC returns the action behind a sign-in: Forward("app").WithOIDC(login).
func (a Action) WithOIDC(o OIDC) Action {
	a.OIDC = &o
	return a
}

// WithCognito returns the action behind a sign-in with a user pool.
func (a Action) WithCognito(c Cognito) Action {
	a.Cognito = &c
	return a
}

// WithJWT returns the action behind a check of the request's token.
func (a Action) WithJWT(j JWT) Action {
	a.JWT = &j
	return a
}
