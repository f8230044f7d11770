package elb

import (
	"math/rand/v2"
	"net/netip"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// sampleRequest is what a brute-force matcher, which shares nothing with match, looks at.
type sampleRequest struct {
	host, path, method string
	headers, query     [][2]string
	source             netip.Addr
}

// bruteForce keeps the expressions that it has compiled.
type bruteForce map[string]*regexp.Regexp

func (b bruteForce) search(expression, text string) bool {
	if b[expression] == nil {
		b[expression] = regexp.MustCompile(expression)
	}
	return b[expression].MatchString(text)
}

func wildcardMatches(pattern, text string) bool {
	switch {
	case pattern == "":
		return text == ""
	case pattern[0] == '*':
		return wildcardMatches(pattern[1:], text) || text != "" && wildcardMatches(pattern, text[1:])
	}
	return text != "" && (pattern[0] == '?' || pattern[0] == text[0]) && wildcardMatches(pattern[1:], text[1:])
}

func (b bruteForce) matches(r *Rule, req sampleRequest) bool {
	some := func(values []string, holds func(string) bool) bool {
		return len(values) == 0 || slices.ContainsFunc(values, holds)
	}
	folded := func(pattern, text string) bool {
		return wildcardMatches(strings.ToLower(pattern), strings.ToLower(text))
	}
	ok := some(r.Methods, func(m string) bool { return m == req.method }) &&
		some(r.Hosts, func(p string) bool { return folded(p, req.host) }) &&
		some(r.Paths, func(p string) bool { return wildcardMatches(p, req.path) }) &&
		some(r.HostRegex, func(e string) bool { return b.search(e, req.host) }) &&
		some(r.PathRegex, func(e string) bool { return b.search(e, req.path) }) &&
		some(r.SourceIPs, func(s string) bool { return netip.MustParsePrefix(s).Contains(req.source) }) &&
		(r.SourceFamily == "" || (r.SourceFamily == FromIPv6) == req.source.Is6())
	for _, h := range r.Headers {
		ok = ok && slices.ContainsFunc(req.headers, func(sent [2]string) bool {
			return strings.EqualFold(h.Name, sent[0]) && some(h.Values, func(p string) bool { return folded(p, sent[1]) }) &&
				some(h.Regex, func(e string) bool { return b.search(e, sent[1]) })
		})
	}
	for _, q := range r.Query {
		ok = ok && slices.ContainsFunc(req.query, func(sent [2]string) bool {
			return slices.ContainsFunc(q.AnyOf, func(p QueryPair) bool { return (p.Key == "" || folded(p.Key, sent[0])) && folded(p.Value, sent[1]) })
		})
	}
	return ok
}

func upToTwo[T any](random *rand.Rand, among ...T) (values []T) {
	for range 1 + random.IntN(2) {
		values = append(values, among[random.IntN(len(among))])
	}
	return values
}

func sampleRule(random *rand.Rand) *Rule {
	r := &Rule{}
	for _, kind := range upToTwo(random, 0, 1, 2, 3, 4, 5, 6, 7) {
		switch kind {
		case 0:
			r.Hosts, r.HostRegex = upToTwo(random, "a.x", "A.X", "*.x", "?.y", "a*"), nil
		case 1:
			r.Hosts, r.HostRegex = nil, upToTwo(random, `^a\.`, `^A`, `y$`, `^[^a]`)
		case 2:
			r.Paths, r.PathRegex = upToTwo(random, "/*", "/a*", "/a/*", "/a/b", "*b", "/?"), nil
		case 3:
			r.Paths, r.PathRegex = nil, upToTwo(random, `^/a`, `b$`, `^/[ab]$`, `(?i)^/A/`, `\bb`)
		case 4:
			r.Methods = upToTwo(random, "GET", "PUT", "POST")
		case 5:
			r.Headers = upToTwo(random, Header{"k", []string{"a"}, nil}, Header{"K", []string{"A*"}, nil}, Header{"k", []string{"b", "ab"}, nil},
				Header{"j", []string{"*"}, nil}, Header{"k", nil, []string{"a"}}, Header{"k", nil, []string{"a", "^b"}})
		case 6:
			r.Query = upToTwo(random, slices.Concat(Query("k", "a"), Query("K", "a", "b"), Query("", "a"), Query("j", "*"), Query("?", "a*"))...)
		default:
			r.SourceIPs, r.SourceFamily = upToTwo(random, "10.0.0.0/8", "10.1.2.3/16", "0.0.0.0/0", "::/0", "192.0.2.0/24"), ""
			if random.IntN(3) == 0 {
				r.SourceIPs, r.SourceFamily = nil, upToTwo(random, FromIPv4, FromIPv6)[0]
			}
		}
	}
	return r
}

func TestOverlapsAndCoversNeverErrOnTheUnsafeSide(t *testing.T) {
	random, judge := rand.New(rand.NewPCG(1, 2)), bruteForce{}
	pairs := [][2]string{{"k", "a"}, {"k", "b"}, {"K", "AB"}, {"k", "ba"}, {"j", "a"}, {"z", "z"}}
	requests := make([]sampleRequest, 1000)
	for i := range requests {
		requests[i] = sampleRequest{
			host: upToTwo(random, "a.x", "A.x", "b.x", "a.y", "bb.y")[0], path: upToTwo(random, "/", "/a", "/b", "/ab", "/a/", "/a/b", "/A/b")[0],
			method: upToTwo(random, "GET", "PUT", "POST")[0], headers: upToTwo(random, pairs...), query: upToTwo(random, pairs...),
			source: netip.MustParseAddr(upToTwo(random, "10.1.0.1", "10.2.0.1", "192.0.2.1", "2001:db8::1")[0]),
		}
	}
	rules, matches, hits := make([]*Rule, 200), make([]match, 200), make([][]bool, 200)
	for i := range rules {
		rules[i] = sampleRule(random)
		if matches[i] = matchOf(rules[i]); !matches[i].covers(matches[i]) || !matches[i].equal(readMatch(matches[i].wire())) {
			t.Errorf("%+v does not cover itself, or changes on the wire", rules[i])
		}
		for _, req := range requests {
			hits[i] = append(hits[i], judge.matches(rules[i], req))
		}
	}
	apart, covering := 0, 0
	for i, a := range matches {
		for j, b := range matches {
			overlaps, covers := a.overlaps(b), a.covers(b)
			apart, covering = apart+countTrue(!overlaps), covering+countTrue(covers && !a.equal(b))
			for k := 0; k < len(requests) && (!overlaps || covers); k++ {
				if hits[j][k] && (hits[i][k] && !overlaps || !hits[i][k] && covers) {
					t.Fatalf("%+v and %+v: overlaps = %t, covers = %t, despite %+v", rules[i], rules[j], overlaps, covers, requests[k])
				}
			}
		}
	}
	if apart < 100 || covering < 100 {
		t.Errorf("only %d pairs are apart and %d covering, which shows too little", apart, covering)
	}
}

func TestExpressionsMeetExactlyWhenSomeTextMatchesBoth(t *testing.T) {
	judge, texts := bruteForce{}, words("abc", 6)
	expressions := []string{`a`, `^a`, `a$`, `^$`, `^b+$`, `^(ab)*$`, `^[^a]`, `^a|b$`, `^.?b`, `^a{2}$`, `a^`, `$a`, `(?i)^B`, `^(a|bc)c$`}
	witnessed := func(both func(string) bool) bool { return slices.ContainsFunc(texts, both) }
	for _, e := range expressions {
		m := matchOf(&Rule{PathRegex: []string{e}})
		for _, other := range expressions {
			want := witnessed(func(text string) bool { return judge.search(e, text) && judge.search(other, text) })
			if m.overlaps(matchOf(&Rule{PathRegex: []string{other}})) != want {
				t.Errorf("%#q and %#q: want overlap %t", e, other, want)
			}
		}
		for _, pattern := range words("ab*?", 2)[1:] {
			other := match{paths: []string{pattern}}
			want := witnessed(func(text string) bool { return wildcardMatches(pattern, text) && judge.search(e, text) })
			if m.overlaps(other) != want || other.overlaps(m) != want {
				t.Errorf("%#q and the pattern %q: want overlap %t", e, pattern, want)
			}
		}
	}
}

func TestWhatKeepsTwoRulesApart(t *testing.T) {
	for name, c := range map[string]struct {
		a, b    Rule
		overlap bool
	}{
		"methods":                  {Rule{Methods: []string{"GET"}}, Rule{Methods: []string{"PUT"}}, false},
		"ranges":                   {Rule{SourceIPs: []string{"10.0.0.0/9"}}, Rule{SourceIPs: []string{"10.128.0.0/9", "::/0"}}, false},
		"families":                 {Rule{SourceFamily: FromIPv4}, Rule{SourceFamily: FromIPv6}, false},
		"a host and an expression": {Rule{Hosts: []string{"www.shop.example"}}, Rule{HostRegex: []string{`^api\.`}}, false},
		"a header may repeat":      {Rule{Headers: []Header{{Name: "K", Values: []string{"a"}}}}, Rule{Headers: []Header{{Name: "K", Values: []string{"b"}}}}, true},
		"an unreadable expression": {Rule{Paths: []string{"/a"}}, Rule{PathRegex: []string{`^/b(?!c)`}}, true},
	} {
		if got := matchOf(&c.a).overlaps(matchOf(&c.b)); got != c.overlap {
			t.Errorf("%s: overlaps = %t", name, got)
		}
	}
}
