package frontdoor

import (
	"slices"
	"strings"

	"github.com/interlock/interlock/frontdoor/internal/check"
)

// rulesMayOverlap is false only if no request can meet the conditions of both rules. It
// takes conditions to see the request as it arrived, before any rule's action.
func rulesMayOverlap(a, b Rule) bool {
	all := ruleMap(slices.Concat(a.Conditions, b.Conditions), conditionForOverlap)
	for i, x := range all {
		if slices.ContainsFunc(all[:i], x.excludes) {
			return false
		}
	}
	return true
}

// conditionForOverlap turns "not HTTP" into "HTTPS". No other variable has a closed set
// of values: a request can be a PATCH, although no rule can name that.
func conditionForOverlap(c Condition) Condition {
	c = c.normal()
	if c.Variable == OnScheme && c.Operator == Equal && c.Negate && len(c.Transforms) == 0 {
		others := slices.DeleteFunc(slices.Clone(conditionKinds[OnScheme].values), func(scheme string) bool {
			return slices.Contains(c.Values, scheme)
		})
		c.Values, c.Negate = others, false
	}
	return c
}

// excludes reports whether it is certain that no request meets both conditions.
func (c Condition) excludes(d Condition) bool {
	switch {
	case c.Variable != d.Variable || c.Selector != d.Selector || c.Negate && d.Negate:
		return false
	case d.Negate:
		return c.within(d)
	case c.Negate:
		return d.within(c)
	}
	return c.apartFrom(d)
}

// within reports whether all that c matches is matched by d, their negations aside. It
// compares values as they are written, so it holds whether or not the service ignores
// case or a leading slash.
func (c Condition) within(d Condition) bool {
	if !slices.Equal(c.Transforms, d.Transforms) {
		return false
	}
	if c.Operator == Any || len(c.Values) == 0 {
		return c.Operator == Any && d.Operator == Any
	}
	for _, narrow := range c.Values {
		if !slices.ContainsFunc(d.Values, func(wide string) bool { return conditionCovers(d.Operator, wide, c.Operator, narrow) }) {
			return false
		}
	}
	return true
}

func conditionCovers(wideOperator Operator, wide string, operator Operator, narrow string) bool {
	if wideOperator == operator && wide == narrow {
		return true
	}
	if wideOperator == IPMatch && operator == IPMatch {
		w, wideOK := check.AddressRange(wide)
		n, narrowOK := check.AddressRange(narrow)
		return wideOK && narrowOK && w.Bits() <= n.Bits() && w.Contains(n.Addr())
	}
	if wide == "" || !conditionPlain(wide+narrow) {
		return false
	}
	switch wideOperator {
	case BeginsWith:
		return (operator == Equal || operator == BeginsWith) && strings.HasPrefix(narrow, wide)
	case EndsWith:
		return (operator == Equal || operator == EndsWith) && strings.HasSuffix(narrow, wide)
	case Contains:
		return slices.Contains([]Operator{Equal, BeginsWith, EndsWith, Contains}, operator) && strings.Contains(narrow, wide)
	}
	return false
}

// apartFrom reports whether two conditions that are not negated match nothing in common.
func (c Condition) apartFrom(d Condition) bool {
	// A request can repeat a header, a cookie or an argument with different values.
	if c.Variable.isKeyed() || len(c.Values) == 0 || len(d.Values) == 0 {
		return false
	}
	if !slices.Equal(c.Transforms, d.Transforms) && (c.changesMoreThanCase() || d.changesMoreThanCase()) {
		return false
	}
	for _, x := range c.Values {
		if slices.ContainsFunc(d.Values, func(y string) bool { return c.valueMayMeet(x, d, y) }) {
			return false
		}
	}
	return true
}

func (c Condition) changesMoreThanCase() bool {
	return slices.ContainsFunc(c.Transforms, func(t Transform) bool { return t != Lowercase && t != Uppercase })
}

// valueMayMeet reports whether one request may match c's value x and d's value y.
func (c Condition) valueMayMeet(x string, d Condition, y string) bool {
	switch {
	case c.Operator == IPMatch && d.Operator == IPMatch:
		p, pOK := check.AddressRange(x)
		q, qOK := check.AddressRange(y)
		// An IPv6 range may be taken to hold IPv4 clients.
		return !pOK || !qOK || p.Addr().Is4() != q.Addr().Is4() || p.Overlaps(q)
	case c.Operator == GeoMatch && d.Operator == GeoMatch:
		return strings.EqualFold(x, y)
	}
	return c.outline(x).mayMeet(d.outline(y))
}

// conditionOutline is how all text that a value matches begins and ends, in lower case.
// The zero value fits any text.
type conditionOutline struct {
	prefix, suffix string
	// exact says that each of the two is the whole text.
	exact bool
}

// outline drops leading slashes and dots where the service may ignore them. That only
// ever makes it fit more.
func (c Condition) outline(value string) conditionOutline {
	if !conditionPlain(value) {
		return conditionOutline{}
	}
	loose := func(text string) string {
		return strings.TrimLeft(strings.ToLower(text), ruleChoose(c.Variable == OnFileExtension, ".", "/"))
	}
	first, last := strings.IndexAny(value, "*?"), strings.LastIndexAny(value, "*?")
	switch {
	case c.Operator == Equal, c.Operator == Wildcard && first < 0:
		return conditionOutline{prefix: loose(value), suffix: loose(value), exact: true}
	case c.Operator == Wildcard:
		return conditionOutline{prefix: loose(value[:first]), suffix: loose(value[last+1:])}
	case c.Operator == BeginsWith:
		return conditionOutline{prefix: loose(value)}
	case c.Operator == EndsWith:
		return conditionOutline{suffix: loose(value)}
	}
	return conditionOutline{}
}

func (o conditionOutline) mayMeet(p conditionOutline) bool {
	agree := func(has func(text, part string) bool, x, y string) bool {
		return x == y || !p.exact && has(x, y) || !o.exact && has(y, x)
	}
	return agree(strings.HasPrefix, o.prefix, p.prefix) && agree(strings.HasSuffix, o.suffix, p.suffix)
}

// conditionPlain reports whether text reads the same with and without URL encoding.
func conditionPlain(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return r <= ' ' || r > '~' || r == '%' })
}
