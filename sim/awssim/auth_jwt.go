package awssim

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

type wireJWT struct {
	Issuer, JwksEndpoint string
	AdditionalClaims     []wireClaim
}

type wireClaim struct {
	Name, Format string
	Values       []string
}

func (g *guard) parseJWT(in wireJWT) *failure {
	g.Issuer, g.JWKSEndpoint, g.claims = in.Issuer, in.JwksEndpoint, in.AdditionalClaims
	slices.SortFunc(g.claims, func(a, b wireClaim) int { return cmp.Compare(a.Name, b.Name) })
	for i, claim := range g.claims {
		if f := claim.check(); f != nil {
			return f
		}
		if i > 0 && claim.Name == g.claims[i-1].Name {
			return invalid("The claim '%s' was provided multiple times", claim.Name)
		}
		slices.Sort(claim.Values)
	}
	g.Claims = strings.Join(mapped(g.claims, func(claim wireClaim) string {
		return fmt.Sprintf("%q %s %q", claim.Name, claim.Format, claim.Values)
	}), ", ")
	return cmp.Or(
		checkRange("Length of issuer", len(in.Issuer), 1, 256),
		checkRange("Length of JWKS endpoint", len(in.JwksEndpoint), 1, 256),
		checkEndpoint("JWKS", in.JwksEndpoint),
		checkRange("Number of additional claims", len(g.claims), 0, 10),
	)
}

func (claim wireClaim) check() *failure {
	const spaced = "space-separated-values"
	if slices.Contains([]string{"", "exp", "iss", "nbf", "iat"}, claim.Name) {
		return invalid("'%s' cannot be the name of an additional claim", claim.Name)
	}
	for _, v := range claim.Values {
		if v == "" || len(v) > 256 || claim.Format == spaced && strings.Contains(v, " ") {
			return invalid("The value '%s' is not valid in a claim of format '%s'", v, claim.Format)
		}
	}
	return cmp.Or(
		checkOneOf("Claim format", claim.Format, "single-string", "string-array", spaced),
		checkRange("Number of claim values", len(claim.Values), 1, 10),
	)
}

func (c *Cloud) wireJWT(g *guard) *wireJWT {
	w := &wireJWT{Issuer: g.Issuer, JwksEndpoint: g.JWKSEndpoint}
	for _, claim := range shuffled(c, g.claims) {
		claim.Values = shuffled(c, claim.Values)
		w.AdditionalClaims = append(w.AdditionalClaims, claim)
	}
	return w
}
