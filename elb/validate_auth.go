package elb

import (
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"
)

const (
	// maxAuthList bounds a session's parameters, a token's claims, and a claim's values.
	maxAuthList   = 10
	maxAuthLength = 256
)

func (v *validator) guard(path string, l listenerScope, a Action) {
	switch set := countTrue(a.OIDC != nil, a.Cognito != nil, a.JWT != nil); {
	case set > 1:
		v.problems.Add(path, fmt.Sprintf("it has %d of OIDC, Cognito and JWT", set), "set at most one")
	case set == 1 && l.protocol == HTTP:
		v.problems.Add(path, "clients can be checked only on an HTTPS listener", "give the listener a certificate, or move the action to one that has one")
	}
	if o, at := a.OIDC, path+".OIDC"; o != nil {
		v.httpsURL(at+".Issuer", o.Issuer, false)
		v.httpsURL(at+".AuthorizationEndpoint", o.AuthorizationEndpoint, true)
		v.httpsURL(at+".TokenEndpoint", o.TokenEndpoint, true)
		v.httpsURL(at+".UserInfoEndpoint", o.UserInfoEndpoint, true)
		v.required(at+".ClientID", o.ClientID, "copy it from the identity provider")
		v.required(at+".ClientSecret", string(o.ClientSecret), "name a secret that the stack's configuration resolves")
		v.session(at+".Session", o.Session)
	}
	if c, at := a.Cognito, path+".Cognito"; c != nil {
		v.arn(at+".UserPoolARN", c.UserPoolARN, userPoolARNs)
		v.required(at+".ClientID", c.ClientID, "copy it from the user pool's app client")
		v.required(at+".Domain", c.Domain, "use the user pool's domain prefix, or its whole domain name")
		v.session(at+".Session", c.Session)
	}
	if a.JWT != nil {
		v.jwt(path+".JWT", a.JWT)
	}
}

func (v *validator) required(path, value, fix string) {
	if value == "" {
		v.problems.Add(path, "it is empty", fix)
	}
}

func (v *validator) atMost(path string, n, most int, things string) {
	if n > most {
		v.problems.Add(path, fmt.Sprintf("there are %d %s", n, things), fmt.Sprintf("use at most %d", most))
	}
}

// httpsURL lets an issuer go without a path, as several well-known ones do.
func (v *validator) httpsURL(path, text string, needsPath bool) {
	if u, err := url.Parse(text); err != nil || u.Scheme != "https" || u.Hostname() == "" || needsPath && u.Path == "" {
		v.problems.Add(path, fmt.Sprintf("%q is not a full HTTPS URL", text), "copy it from the identity provider's discovery document")
	}
}

func (v *validator) session(path string, s Session) {
	oneOf(v, path+".Anonymous", s.Anonymous, SignInAnonymous, DenyAnonymous, AllowAnonymous)
	if s.Timeout != 0 {
		v.seconds(path+".Timeout", s.Timeout, time.Second, longestSession)
	}
	v.atMost(path+".Params", len(s.Params), maxAuthList, "parameters")
	if _, unnamed := s.Params[""]; unnamed {
		v.problems.Add(path+`.Params[""]`, "the key is empty", "name the parameter")
	}
}

func (v *validator) jwt(path string, j *JWT) {
	v.required(path+".Issuer", j.Issuer, "use what the tokens have in their iss claim")
	v.atMost(path+".Issuer", len(j.Issuer), maxAuthLength, "characters")
	v.httpsURL(path+".JWKSEndpoint", j.JWKSEndpoint, true)
	v.atMost(path+".JWKSEndpoint", len(j.JWKSEndpoint), maxAuthLength, "characters")
	v.atMost(path+".Claims", len(j.Claims), maxAuthList, "claims")
	for i, c := range j.Claims {
		at := fmt.Sprintf("%s.Claims[%d]", path, i)
		v.required(at+".Name", c.Name, "name the claim")
		v.unique(at+".Name", path, c.Name, "list each claim once, with all of its values")
		if slices.Contains([]string{"exp", "iss", "nbf", "iat"}, c.Name) {
			v.problems.Add(at+".Name", fmt.Sprintf("AWS checks %q itself", c.Name), "take the claim out")
		}
		oneOf(v, at+".Format", c.Format, SingleString, StringArray, SpaceSeparated)
		if len(c.Values) == 0 || len(c.Values) > maxAuthList {
			v.problems.Add(at+".Values", fmt.Sprintf("there are %d values", len(c.Values)), fmt.Sprintf("list 1 to %d", maxAuthList))
		}
		v.eachValue(at+".Values", c.Values, func(path, value string) string {
			v.required(path, value, "take it out")
			v.atMost(path, len(value), maxAuthLength, "characters")
			if c.Format == SpaceSeparated && strings.Contains(value, " ") {
				v.problems.Add(path, "a value in this format cannot have a space", "list each word as a value of its own")
			}
			return value
		})
	}
}
