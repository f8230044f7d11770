package scenario

import (
	"net/http"
	"net/netip"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/interlock/interlock/elb"
	"github.com/interlock/interlock/sim"
)

const (
	// mostValues is how many a rule can have, so that many requests use them all.
	mostValues = 5
	// mostPairs bounds the probes for pairs of rules, since each is asked at every change.
	mostPairs = 200
)

var (
	familyRanges = map[elb.Family][]string{elb.FromIPv4: {"0.0.0.0/0"}, elb.FromIPv6: {"::/0"}}
	// In a query, a backslash makes a wildcard literal.
	fillQuery = strings.NewReplacer(`\*`, "*", `\?`, "?", "*", "x", "?", "x")
)

func ruleHostPatterns(r elb.Rule) []string { return slices.Concat(r.Hosts, asPatterns(r.HostRegex)) }
func rulePaths(r elb.Rule) []string        { return slices.Concat(r.Paths, asPatterns(r.PathRegex)) }

// looksFurther reports whether a rule asks for more than a host and a path.
func looksFurther(r elb.Rule) bool {
	return len(r.Methods)+len(r.Headers)+len(r.Query)+len(r.SourceIPs) > 0 || r.SourceFamily != ""
}

// ruleRequests crosses hosts with the rules' paths. For the rules that look further, it adds
// requests that use each of their values, and one for each pair of rules that can both match.
func ruleRequests(hosts []string, rules []elb.Rule, morePatterns ...string) (requests []sim.Request) {
	patterns := slices.Clone(morePatterns)
	for _, r := range rules {
		patterns = append(patterns, rulePaths(r)...)
	}
	for _, path := range pathsFor(patterns) {
		for _, host := range hosts {
			requests = append(requests, sim.Request{Host: host, Path: path})
		}
	}
	add := func(n int, rules ...elb.Rule) bool {
		request, ok := requestFor(hosts, n, rules)
		if ok = ok && !slices.ContainsFunc(requests, func(r sim.Request) bool { return reflect.DeepEqual(r, request) }); ok {
			requests = append(requests, request)
		}
		return ok
	}
	pairs := 0
	for i, a := range rules {
		for n := 0; n < mostValues && looksFurther(a); n++ {
			add(n, a)
		}
		for _, b := range rules[:i] {
			if pairs < mostPairs && (looksFurther(a) || looksFurther(b)) && add(0, a, b) {
				pairs++
			}
		}
	}
	return requests
}

// requestFor builds a request that all of the rules match, from the nth choice for each condition.
func requestFor(hosts []string, n int, rules []elb.Rule) (request sim.Request, ok bool) {
	var patterns, methods, ranges, query []string
	for _, r := range rules {
		patterns, methods, ranges = append(patterns, rulePaths(r)...), append(methods, r.Methods...), append(ranges, sources(r)...)
		for _, h := range r.Headers {
			if request.Header == nil {
				request.Header = http.Header{}
			}
			request.Header.Add(h.Name, fillWildcards.Replace(nth(slices.Concat(h.Values, asPatterns(h.Regex)), n)))
		}
		for _, q := range r.Query {
			pair := nth(q.AnyOf, n)
			if pair.Key == "" {
				pair.Key = "any"
			}
			query = append(query, fillQuery.Replace(pair.Key)+"="+fillQuery.Replace(pair.Value))
		}
	}
	request.Query, ok = strings.Join(distinct(query), "&"), true
	for name, values := range request.Header {
		request.Header[name] = distinct(values)
	}
	choose := func(candidates []string, meets func(elb.Rule, string) bool) string {
		met := slices.DeleteFunc(slices.Clone(candidates), func(text string) bool {
			return slices.ContainsFunc(rules, func(r elb.Rule) bool { return !meets(r, text) })
		})
		ok = ok && (len(met) > 0 || len(candidates) == 0)
		return nth(met, n)
	}
	request.Host = choose(hosts, func(r elb.Rule, host string) bool {
		return matchesAny(lowered(r.Hosts), host) && findsAny("(?i)", r.HostRegex, host)
	})
	request.Path = choose(pathsFor(patterns), func(r elb.Rule, path string) bool {
		return matchesAny(r.Paths, path) && findsAny("", r.PathRegex, path)
	})
	request.Method = choose(methods, func(r elb.Rule, method string) bool { return matchesAny(r.Methods, method) })
	// Of two ranges that overlap, one holds the start of the other.
	request.SourceIP = startOf(choose(ranges, func(r elb.Rule, from string) bool { return holdsAny(sources(r), startOf(from)) }))
	return request, ok && request.Host != ""
}

func nth[T any](choices []T, n int) (choice T) {
	if len(choices) > 0 {
		choice = choices[n%len(choices)]
	}
	return choice
}

func sources(r elb.Rule) []string { return slices.Concat(r.SourceIPs, familyRanges[r.SourceFamily]) }

// startOf is the zero address for anything but a range.
func startOf(cidr string) netip.Addr {
	prefix, _ := netip.ParsePrefix(cidr)
	return prefix.Masked().Addr()
}

func holdsAny(ranges []string, address netip.Addr) bool {
	return len(ranges) == 0 || slices.ContainsFunc(ranges, func(cidr string) bool {
		prefix, err := netip.ParsePrefix(cidr)
		return err == nil && prefix.Contains(address)
	})
}

func findsAny(flags string, expressions []string, text string) bool {
	return len(expressions) == 0 || slices.ContainsFunc(expressions, func(expression string) bool {
		found, err := regexp.MatchString(flags+expression, text)
		return err == nil && found
	})
}
