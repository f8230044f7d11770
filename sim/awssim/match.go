package awssim

import (
	"net/netip"
	"regexp"
	"slices"
	"strings"

	"github.com/interlock/interlock/sim"
)

// A planeCondition is a condition that is ready for requests.
type planeCondition struct {
	Condition
	expressions []*regexp.Regexp // if Regex
}

// compile makes expressions ignore case where wildcard patterns do. Unlike
// those, they match anywhere in a text unless they are anchored.
func (cond Condition) compile() planeCondition {
	m := planeCondition{Condition: cond}
	if cond.Regex {
		flags := "(?i)"
		if cond.Field == FieldPath {
			flags = ""
		}
		// They were checked when the rule was written.
		m.expressions = mapped(cond.Values, func(s string) *regexp.Regexp { return regexp.MustCompile(flags + s) })
	}
	return m
}

func (m planeCondition) matches(req sim.Request) bool {
	switch m.Field {
	case FieldHost:
		return m.matchesText(req.Host, glob) // both are in lower case
	case FieldPath:
		return m.matchesText(req.Path, glob)
	case FieldMethod:
		return slices.Contains(m.Values, req.Method)
	case FieldSourceIP:
		return m.matchesSource(req.SourceIP)
	case FieldQuery:
		return slices.ContainsFunc(m.Query, func(q QueryValue) bool { return q.matches(req.Query) })
	}
	for name, sent := range req.Header {
		if strings.EqualFold(name, m.Header) && slices.ContainsFunc(sent, func(s string) bool { return m.matchesText(s, globFold) }) {
			return true
		}
	}
	return false
}

func (m planeCondition) matchesText(text string, fits func(pattern, s string) bool) bool {
	if m.Regex {
		return slices.ContainsFunc(m.expressions, func(e *regexp.Regexp) bool { return e.MatchString(text) })
	}
	return slices.ContainsFunc(m.Values, func(pattern string) bool { return fits(pattern, text) })
}

// matchesSource takes a request that names no address to come over IPv4.
func (m planeCondition) matchesSource(addr netip.Addr) bool {
	if m.IPAddressType != "" {
		return addr.Unmap().Is6() == (m.IPAddressType == "ipv6")
	}
	return slices.ContainsFunc(m.Values, func(value string) bool {
		prefix := netip.MustParsePrefix(value) // checked when the rule was written
		return prefix.Contains(addr) || !addr.IsValid() && prefix.Bits() == 0
	})
}

func (q QueryValue) matches(query string) bool {
	for param := range strings.SplitSeq(query, "&") {
		key, value, _ := strings.Cut(param, "=")
		if param != "" && (q.Key == "" || globEscaped(q.Key, key)) && globEscaped(q.Value, value) {
			return true
		}
	}
	return false
}

// globEscaped is globFold where a backslash makes a wildcard a plain character. Both texts then
// have it as a control character, which no request can hold.
func globEscaped(pattern, s string) bool {
	return globFold(strings.NewReplacer(`\*`, "\x01", `\?`, "\x02").Replace(pattern), strings.NewReplacer("*", "\x01", "?", "\x02").Replace(s))
}

func globFold(pattern, s string) bool { return glob(strings.ToLower(pattern), strings.ToLower(s)) }

// glob matches all of s. A '*' stands for any characters, slashes and dots
// among them, and a '?' for exactly one.
func glob(pattern, s string) bool {
	p, i := 0, 0
	star, resume := -1, 0 // the last '*' seen, and where its match ends
	for i < len(s) {
		switch {
		case p < len(pattern) && pattern[p] == '*':
			star, resume = p, i
			p++
		case p < len(pattern) && (pattern[p] == '?' || pattern[p] == s[i]):
			p++
			i++
		case star >= 0:
			resume++
			p, i = star+1, resume
		default:
			return false
		}
	}
	return strings.Trim(pattern[p:], "*") == ""
}
