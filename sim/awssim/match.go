package awssim

import (
	"net/netip"
	"slices"
	"strings"

	"github.com/interlock/interlock/sim"
)

func (cond Condition) matches(req sim.Request) bool {
	if cond.Field == FieldQuery {
		return slices.ContainsFunc(cond.Query, func(q QueryValue) bool { return q.matches(req.Query) })
	}
	return slices.ContainsFunc(cond.Values, func(value string) bool {
		switch cond.Field {
		case FieldHost:
			return glob(value, req.Host) // both are in lower case
		case FieldPath:
			return glob(value, req.Path)
		case FieldMethod:
			return value == req.Method
		case FieldSourceIP:
			prefix := netip.MustParsePrefix(value) // checked when the rule was written
			return prefix.Contains(req.SourceIP) || !req.SourceIP.IsValid() && prefix.Bits() == 0
		}
		for name, sent := range req.Header {
			if strings.EqualFold(name, cond.Header) && slices.ContainsFunc(sent, func(s string) bool { return globFold(value, s) }) {
				return true
			}
		}
		return false
	})
}

func (q QueryValue) matches(query string) bool {
	for param := range strings.SplitSeq(query, "&") {
		key, value, _ := strings.Cut(param, "=")
		if param != "" && (q.Key == "" || globFold(q.Key, key)) && globFold(q.Value, value) {
			return true
		}
	}
	return false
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
