package frontdoor

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"regexp/syntax"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/interlock/interlock/provider"
)

// conditionLimit holds for rules and for firewalls.
const conditionLimit = 10

var (
	conditionCountry    = regexp.MustCompile(`^[A-Z]{2}$`)
	conditionTransforms = []Transform{Lowercase, Uppercase, Trim, RemoveNulls, URLDecode, URLEncode}
)

// ruleChecker gathers the problems of a rule or a firewall.
type ruleChecker struct{ *provider.Problems }

func ruleIndex(path string, i int) string { return fmt.Sprintf("%s[%d]", path, i) }

// ruleOneOf checks an enum. A caller fills in the default first, if there is one.
func ruleOneOf[T ~string](v ruleChecker, path string, value T, allowed ...T) bool {
	ok := slices.Contains(allowed, value)
	if !ok {
		v.Add(path, fmt.Sprintf("%q is not allowed here", value), fmt.Sprintf("use one of %q", allowed))
	}
	return ok
}

func (v ruleChecker) atMost(path string, count, limit int, what, fix string) {
	if count > limit {
		v.Add(path, fmt.Sprintf("there are %d %s, and the limit is %d", count, what, limit), fix)
	}
}

func (v ruleChecker) short(path, text string, limit int) {
	v.atMost(path, utf8.RuneCountInString(text), limit, "characters", "shorten it")
}

func (v ruleChecker) ruleCondition(path string, c Condition) {
	if !ruleOneOf(v, path+".Variable", c.Variable, slices.Sorted(maps.Keys(conditionKinds))...) {
		return
	}
	kind := conditionKinds[c.Variable]
	v.selector(path, c, c.Variable.isKeyed(), c.Variable.isKeyed())
	v.comparison(path, c, kind.operators)
	for i, value := range c.Values {
		at := ruleIndex(path+".Values", i)
		switch {
		case kind.values != nil && value != "":
			ruleOneOf(v, at, value, kind.values...)
		case c.Variable == OnHeader:
			v.short(at, value, 256)
		case c.Variable == OnServerPort && c.operator() == Equal && value != "":
			ruleOneOf(v, at, value, "80", "443")
		}
	}
}

func (v ruleChecker) selector(path string, c Condition, allowed, required bool) {
	switch {
	case required && c.Selector == "":
		v.Add(path+".Selector", fmt.Sprintf("%s needs a selector", c.Variable), "name the header, cookie or argument to test")
	case !allowed && c.Selector != "":
		v.Add(path+".Selector", fmt.Sprintf("%s takes no selector", c.Variable), "leave it out")
	}
}

// comparison checks a condition's operator, values and transforms.
func (v ruleChecker) comparison(path string, c Condition, operators []Operator) {
	operator := c.operator()
	switch {
	case !ruleOneOf(v, path+".Operator", operator, operators...):
	case operator == Any && len(c.Values) > 0:
		v.Add(path+".Values", "the operator Any takes no values", "leave them out, or use another operator")
	case operator != Any && len(c.Values) == 0:
		v.Add(path+".Values", "there is no value to compare with", "list one or more, or use the operator Any where it is allowed")
	default:
		for i, value := range c.Values {
			v.conditionValue(ruleIndex(path+".Values", i), operator, value)
		}
	}
	for i, transform := range c.Transforms {
		at := ruleIndex(path+".Transforms", i)
		if ruleOneOf(v, at, transform, conditionTransforms...) && slices.Contains(c.Transforms[:i], transform) {
			v.Add(at, fmt.Sprintf("%s is listed twice", transform), "list it once")
		}
	}
}

func (v ruleChecker) conditionValue(path string, operator Operator, value string) {
	if value == "" {
		v.Add(path, "the value is empty", "to test for no value, negate the operator Any")
		return
	}
	switch operator {
	case IPMatch:
		if _, ok := conditionRange(value); !ok {
			v.Add(path, fmt.Sprintf("%q is not an address or a CIDR range", value), `write it like "192.0.2.7" or "192.0.2.0/24"`)
		}
	case GeoMatch:
		if !conditionCountry.MatchString(value) {
			v.Add(path, fmt.Sprintf("%q is not a country code", value), `use two capital letters, such as "US"`)
		}
	case LessThan, LessThanOrEqual, GreaterThan, GreaterThanOrEqual:
		if _, err := strconv.ParseUint(value, 10, 63); err != nil {
			v.Add(path, fmt.Sprintf("%q is not a length", value), fmt.Sprintf("give %s a whole number", operator))
		}
	case RegEx:
		// Azure's dialect is not Go's, so only what is wrong in every dialect is refused.
		_, err := syntax.Parse(value, syntax.Perl)
		broken := []syntax.ErrorCode{syntax.ErrMissingBracket, syntax.ErrMissingParen, syntax.ErrUnexpectedParen, syntax.ErrTrailingBackslash}
		if e, ok := errors.AsType[*syntax.Error](err); ok && slices.Contains(broken, e.Code) {
			v.Add(path, fmt.Sprintf("%q is not a regular expression: %s", value, e.Code), "close or escape it")
		}
	}
}

// ruleHasControl reports whether text holds a character that cannot go into a header.
func ruleHasControl(text string) bool {
	return strings.ContainsFunc(text, func(r rune) bool { return r < ' ' && r != '\t' || r == 0x7f })
}
