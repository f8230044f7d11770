package awssim

import (
	"cmp"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"time"

	"github.com/interlock/interlock/sim"
)

// The actions that can come before the one that routes.
const (
	ActionOIDC    ActionType = "authenticate-oidc"
	ActionCognito ActionType = "authenticate-cognito"
	ActionJWT     ActionType = "jwt-validation"
)

// Auth is an authentication action with its defaults filled in. Fields for
// other types are zero.
type Auth struct {
	Type     ActionType
	Issuer   string // for ActionCognito, the ARN of the user pool
	ClientID string

	// For ActionOIDC. The API never returns the secret.
	ClientSecret                                           string
	AuthorizationEndpoint, TokenEndpoint, UserInfoEndpoint string

	UserPoolDomain string // for ActionCognito

	// For ActionOIDC and ActionCognito.
	Scope, SessionCookie string
	SessionTimeout       time.Duration
	OnUnauthenticated    string // "authenticate", "allow" or "deny"
	ExtraParams          string // as a query string, sorted by key

	// For ActionJWT. Claims are sorted, and so are their values:
	// `"aud" string-array ["a" "b"], "sub" single-string ["c"]`.
	JWKSEndpoint, Claims string
}

// A guard is a parsed authentication action. It never changes.
type guard struct {
	Auth
	order   *int
	params  []wireEntry
	claims  []wireClaim
	summary string // for [sim.Outcome.Guard]
}

type wireSession struct {
	Scope, SessionCookieName         *string
	SessionTimeout                   *int
	OnUnauthenticatedRequest         string
	AuthenticationRequestExtraParams []wireEntry `item:"entry"`
}

type wireOIDC struct {
	wireSession
	Issuer, AuthorizationEndpoint, TokenEndpoint, UserInfoEndpoint, ClientId string

	ClientSecret            string // only in requests
	UseExistingClientSecret *bool  // likewise
}

type wireCognito struct {
	wireSession
	UserPoolArn, UserPoolClientId, UserPoolDomain string
}

func (t ActionType) authenticates() bool {
	return t == ActionOIDC || t == ActionCognito || t == ActionJWT
}

func (in wireAction) authenticates() bool { return in.Type.authenticates() }

// checkProtocol refuses authentication on any listener but an HTTPS one.
func (t ActionType) checkProtocol(p sim.Protocol) *failure {
	if t.authenticates() && p != sim.HTTPS {
		return unfitAction("Actions of type '%s' are supported only on HTTPS listeners", t)
	}
	return nil
}

// lendSecret puts a's client secret in those of its replacements that ask for
// it. A request for it that is still there afterwards cannot be met.
func (a *action) lendSecret(replacements []wireAction) {
	for _, in := range replacements {
		config := in.AuthenticateOidcConfig
		if config != nil && config.ClientSecret == "" && valueOr(config.UseExistingClientSecret, false) && a.Auth.Type == ActionOIDC {
			config.ClientSecret, config.UseExistingClientSecret = a.Auth.ClientSecret, nil
		}
	}
}

func parseGuard(in wireAction) (g *guard, f *failure) {
	g = &guard{Auth: Auth{Type: in.Type}, order: in.Order}
	switch in.Type {
	case ActionOIDC:
		f = g.parseOIDC(*in.AuthenticateOidcConfig)
	case ActionCognito:
		f = g.parseCognito(*in.AuthenticateCognitoConfig)
	default:
		f = g.parseJWT(*in.JwtValidationConfig)
	}
	client := cmp.Or(g.ClientID, g.Claims, "any client")
	g.summary = fmt.Sprintf("%s of %s for %s, else %s", g.Type, g.Issuer, client, cmp.Or(g.OnUnauthenticated, "deny"))
	return g, f
}

func (g *guard) parseOIDC(in wireOIDC) *failure {
	g.Issuer, g.ClientID, g.ClientSecret = in.Issuer, in.ClientId, in.ClientSecret
	g.AuthorizationEndpoint, g.TokenEndpoint, g.UserInfoEndpoint = in.AuthorizationEndpoint, in.TokenEndpoint, in.UserInfoEndpoint
	switch keep := valueOr(in.UseExistingClientSecret, false); {
	case keep && in.ClientSecret != "":
		return unfitAction("You cannot both specify a client secret and set UseExistingClientSecret to true") // reported
	case keep:
		return unfitAction("There is no existing client secret to use")
	case in.ClientSecret == "":
		return unfitAction("You must either specify a client secret or set UseExistingClientSecret to true")
	case in.ClientId == "":
		return invalid("A client ID must be specified")
	case httpsURL(in.Issuer) == nil: // well-known issuers have no path
		return invalid("The issuer '%s' must be an HTTPS URL", in.Issuer)
	}
	return cmp.Or(
		checkEndpoint("authorization", in.AuthorizationEndpoint),
		checkEndpoint("token", in.TokenEndpoint),
		checkEndpoint("user info", in.UserInfoEndpoint),
		g.parseSession(in.wireSession),
	)
}

var userPoolARN = regexp.MustCompile(`^arn:[a-z-]+:cognito-idp:[a-z0-9-]+:\d{12}:userpool/[\w-]+$`)

func (g *guard) parseCognito(in wireCognito) *failure {
	g.Issuer, g.ClientID, g.UserPoolDomain = in.UserPoolArn, in.UserPoolClientId, in.UserPoolDomain
	switch {
	case !userPoolARN.MatchString(in.UserPoolArn):
		return invalid("'%s' is not a valid user pool ARN", in.UserPoolArn)
	case in.UserPoolClientId == "" || in.UserPoolDomain == "":
		return invalid("A user pool client ID and domain must be specified")
	}
	return g.parseSession(in.wireSession)
}

func (g *guard) parseSession(in wireSession) *failure {
	timeout := valueOr(in.SessionTimeout, 604800)
	g.Scope, g.SessionCookie = valueOr(in.Scope, "openid"), valueOr(in.SessionCookieName, "AWSELBAuthSessionCookie")
	g.SessionTimeout, g.OnUnauthenticated = time.Duration(timeout)*time.Second, cmp.Or(in.OnUnauthenticatedRequest, "authenticate")
	if g.Scope == "" || g.SessionCookie == "" {
		return invalid("The scope and the session cookie name cannot be empty")
	}
	params := url.Values{}
	for _, p := range in.AuthenticationRequestExtraParams {
		if p.Key == "" || params.Has(p.Key) {
			return invalid("The extra parameter name '%s' is empty or repeated", p.Key)
		}
		params.Set(p.Key, p.Value)
		g.params = append(g.params, wireEntry{key: p.Key, value: &p.Value})
	}
	slices.SortFunc(g.params, func(a, b wireEntry) int { return cmp.Compare(a.key, b.key) })
	g.ExtraParams = params.Encode()
	return cmp.Or(
		checkRange("Session timeout", timeout, 1, 604800),
		checkRange("Number of extra parameters", len(params), 0, 10),
		checkOneOf("Behavior for unauthenticated requests", g.OnUnauthenticated, "authenticate", "allow", "deny"),
	)
}

// httpsURL returns nil for anything else.
func httpsURL(s string) *url.URL {
	if u, err := url.Parse(s); err == nil && u.Scheme == "https" && u.Hostname() != "" {
		return u
	}
	return nil
}

func checkEndpoint(name, s string) *failure {
	if u := httpsURL(s); u == nil || u.Path == "" {
		return invalid("The %s endpoint '%s' must be a full URL with the HTTPS protocol, a domain and a path", name, s)
	}
	return nil
}

func (c *Cloud) wireGuard(g *guard) wireAction {
	w := wireAction{Type: g.Type, Order: g.order}
	session := wireSession{&g.Scope, &g.SessionCookie, new(seconds(g.SessionTimeout)), g.OnUnauthenticated, nil}
	if g.params != nil {
		session.AuthenticationRequestExtraParams = shuffled(c, g.params)
	}
	switch g.Type {
	case ActionOIDC:
		w.AuthenticateOidcConfig = &wireOIDC{
			wireSession: session, Issuer: g.Issuer, ClientId: g.ClientID,
			AuthorizationEndpoint: g.AuthorizationEndpoint, TokenEndpoint: g.TokenEndpoint, UserInfoEndpoint: g.UserInfoEndpoint,
		}
	case ActionCognito:
		w.AuthenticateCognitoConfig = &wireCognito{session, g.Issuer, g.ClientID, g.UserPoolDomain}
	default:
		w.JwtValidationConfig = c.wireJWT(g)
	}
	return w
}
