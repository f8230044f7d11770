package frontdoor

import (
	"maps"
	"slices"
	"time"

	"pgregory.net/rapid"

	"github.com/interlock/interlock/frontdoor/internal/check"
)

func rulePick[T any](t *rapid.T, values ...T) T { return rapid.SampledFrom(values).Draw(t, "pick") }

func ruleFlip(t *rapid.T) bool { return rapid.Bool().Draw(t, "flip") }

func ruleSome[T comparable](t *rapid.T, least int, values ...T) []T {
	return rapid.SliceOfNDistinct(rapid.SampledFrom(values), least, min(3, len(values)), rapid.ID).Draw(t, "some")
}

func ruleSeveral[T any](t *rapid.T, least, most int, draw func(*rapid.T) T) []T {
	return rapid.SliceOfN(rapid.Custom(draw), least, most).Draw(t, "several")
}

// conditionDraw makes a valid condition. Its values come from allowed, if there are any.
func conditionDraw(t *rapid.T, variable Variable, operators []Operator, allowed []string) Condition {
	c := Condition{Variable: variable, Operator: rulePick(t, append([]Operator{""}, operators...)...), Negate: ruleFlip(t), Transforms: ruleSome(t, 0, check.Transforms[Transform]()...)}
	if variable.isKeyed() {
		c.Selector = rulePick(t, "a", "X-B")
	}
	switch operator := c.operator(); {
	case operator == Any:
	case allowed != nil:
		c.Values = ruleSome(t, 1, allowed...)
	case operator == IPMatch:
		c.Values = ruleSome(t, 1, "192.0.2.7", "198.51.100.0/24", "2001:db8::/32")
	case operator == GeoMatch:
		c.Values = ruleSome(t, 1, "US", "DE", "TH")
	case variable == OnServerPort, slices.Contains([]Operator{LessThan, LessThanOrEqual, GreaterThan, GreaterThanOrEqual}, operator):
		c.Values = ruleSome(t, 1, "80", "443")
	default:
		c.Values = ruleSome(t, 1, "a", "/A", "b,c", `<"é">`, " d")
	}
	return c
}

func ruleDraw(t *rapid.T) Rule {
	r := Rule{Name: rulePick(t, "", "one"), Stop: ruleFlip(t)}
	r.Conditions = ruleSeveral(t, 0, conditionLimit, func(t *rapid.T) Condition {
		variable := rulePick(t, slices.Sorted(maps.Keys(conditionKinds))...)
		return conditionDraw(t, variable, conditionKinds[variable].operators, conditionKinds[variable].values)
	})
	header := func(t *rapid.T) HeaderChange {
		h := HeaderChange{Action: rulePick(t, "", HeaderOverwrite, HeaderAppend, HeaderDelete), Header: rulePick(t, "X-A", "x-b")}
		if h.Action != HeaderDelete {
			h.Value = rulePick(t, "1", "{client_ip}")
		}
		return h
	}
	switch rulePick(t, "redirect", "forward", "headers") {
	case "redirect":
		r.Redirect = &Redirect{
			Status: rulePick(t, 0, 301, 302, 307, 308), Protocol: rulePick(t, "", HTTP, HTTPS),
			Host: rulePick(t, "", "a.example"), Path: rulePick(t, "/", "/a"), Query: rulePick(t, "", "a=b"), Fragment: rulePick(t, "", "top"),
		}
	case "forward":
		r.Override = ruleDrawOverride(t)
		if ruleFlip(t) {
			r.Rewrite = &Rewrite{Source: rulePick(t, "", "/a"), Destination: rulePick(t, "/", "/b"), DropRest: ruleFlip(t)}
		}
	case "headers":
		r.RequestHeaders = ruleSeveral(t, 1, 2, header)
	}
	r.ResponseHeaders = ruleSeveral(t, 0, 2, header)
	if ruleFlip(t) {
		r.Signing = &URLSigning{ExpiresParameter: rulePick(t, "", "e"), KeyIDParameter: rulePick(t, "", "k"), SignatureParameter: rulePick(t, "", "s")}
	}
	return r
}

func ruleDrawOverride(t *rapid.T) *RouteOverride {
	o := &RouteOverride{OriginGroup: rulePick(t, "", "app", "Beta")}
	if o.OriginGroup != "" {
		o.Forwarding = rulePick(t, "", HTTPSOnly, HTTPOnly, MatchRequest)
	}
	if ruleFlip(t) {
		return o
	}
	o.Cache = &RuleCache{
		Query:  rulePick(t, "", UseQuery, IgnoreQuery, IncludeParameters, IgnoreParameters),
		Expiry: rulePick(t, "", HonorOrigin, OverrideAlways, OverrideIfOriginMissing), Compress: ruleFlip(t),
	}
	if o.Cache.listsParameters() {
		o.Cache.Parameters = ruleSome(t, 1, "z", "a", "B")
	}
	if o.Cache.Expiry != HonorOrigin {
		o.Cache.Duration = Duration(rapid.IntRange(0, 366*86400).Draw(t, "seconds")) * Duration(time.Second)
	}
	return o
}
