package frontdoor

import (
	"math/big"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"testing"
)

func TestRulesMayOverlap(t *testing.T) {
	on := func(variable Variable, operator Operator, values ...string) Condition {
		return Condition{Variable: variable, Operator: operator, Values: values}
	}
	for name, c := range map[string]struct {
		a, b Condition
		want bool
	}{
		"other prefixes":       {PathBeginsWith("/a/"), PathBeginsWith("/b/"), false},
		"nested prefixes":      {PathBeginsWith("/a/"), PathBeginsWith("/a/b"), true},
		"one value of several": {PathIs("/a", "/b"), PathIs("/c", "/b"), true},
		"shorter than prefix":  {PathIs("/a"), PathBeginsWith("/a/"), false},
		"leading slash":        {PathIs("a"), PathIs("/a"), true},
		"case":                 {PathIs("/a"), PathIs("/A"), true},
		"case transform":       {PathIs("/a").After(Lowercase), PathIs("/b"), false},
		"other transform":      {PathIs("/a").After(URLDecode), PathIs("/b"), true},
		"same transform":       {PathIs("/a").After(URLDecode), PathIs("/b").After(URLDecode), false},
		"encoding":             {PathIs("/%61"), PathIs("/a"), true},
		"wildcards":            {on(OnPath, Wildcard, "/a/*.js"), on(OnPath, Wildcard, "/a/*.css"), false},
		"prefix and suffix":    {PathBeginsWith("/a"), on(OnPath, EndsWith, ".js"), true},
		"expressions":          {on(OnPath, Regex, "^a"), on(OnPath, Regex, "^b"), true},
		"opposite expressions": {on(OnPath, Regex, "^a"), on(OnPath, Regex, "^a").Not(), false},
		"inside the negated":   {PathBeginsWith("/a/b"), PathBeginsWith("/a").Not(), false},
		"around the negated":   {PathBeginsWith("/a"), PathBeginsWith("/a/b").Not(), true},
		"both negated":         {PathIs("/a").Not(), PathIs("/b").Not(), true},
		"other variables":      {PathIs("/a"), HostIs("b"), true},
		"hosts":                {HostIs("a.example"), HostIs("b.example"), false},
		"extension's dot":      {on(OnFileExtension, "", ".js"), on(OnFileExtension, "", "js"), true},
		"methods":              {MethodIs("GET", "HEAD"), MethodIs("POST"), false},
		"unnamed methods":      {MethodIs("GET", "HEAD", "POST").Not(), MethodIs("PUT", "DELETE", "OPTIONS", "TRACE").Not(), true},
		"schemes":              {on(OnScheme, "", "HTTP").Not(), on(OnScheme, "", "HTTPS").Not(), false},
		"same scheme":          {on(OnScheme, "", "HTTP").Not(), on(OnScheme, "", "HTTPS"), true},
		"repeated header":      {HeaderIs("X", "1"), HeaderIs("X", "2"), true},
		"opposite header":      {HeaderIs("X", "1"), HeaderIs("X", "1").Not(), false},
		"other header":         {HeaderIs("X", "1"), HeaderIs("Y", "1").Not(), true},
		"other ranges":         {AddressIn("192.0.2.0/25"), AddressIn("192.0.2.128/25"), false},
		"nested ranges":        {AddressIn("192.0.2.0/24"), AddressIn("192.0.2.7"), true},
		"inside negated range": {AddressIn("192.0.2.7"), AddressIn("192.0.2.0/24").Not(), false},
		"around negated range": {AddressIn("192.0.2.0/24"), AddressIn("192.0.2.0/25").Not(), true},
		"address families":     {AddressIn("192.0.2.7"), AddressIn("::/0"), true},
		"countries":            {CountryIs("US"), CountryIs("DE"), false},
		"country and range":    {CountryIs("US"), on(OnRemoteAddress, IPMatch, "192.0.2.7"), true},
	} {
		a, b := Rule{Conditions: []Condition{on(OnDevice, "", "Mobile"), c.a}}, Rule{Conditions: []Condition{c.b}}
		ruleSame(t, name, []bool{c.want, c.want}, []bool{rulesMayOverlap(a, b), rulesMayOverlap(b, a)})
	}
	if !rulesMayOverlap(Rule{}, Rule{Conditions: []Condition{PathIs("/a")}}) {
		t.Error("a rule with no conditions does not overlap another")
	}
}

// overlapReading is one way in which the service may compare paths.
type overlapReading struct{ pathSlash, valueSlash, foldCase bool }

func (r overlapReading) matcher(c Condition) func(path string) bool {
	tests := ruleMap(c.Values, func(value string) *regexp.Regexp {
		if !r.valueSlash {
			value = strings.TrimPrefix(value, "/")
		}
		text := regexp.QuoteMeta(value)
		pattern := map[Operator]string{
			Equal: "^" + text + "$", BeginsWith: "^" + text, EndsWith: text + "$", Contains: text,
			Wildcard: "^" + strings.ReplaceAll(text, `\*`, ".*") + "$",
		}[c.Operator]
		return regexp.MustCompile(ruleChoose(r.foldCase, "(?i)", "") + pattern)
	})
	return func(path string) bool {
		path = ruleChoose(r.pathSlash, "/", "") + path
		for _, transform := range c.Transforms {
			switch transform {
			case Lowercase:
				path = strings.ToLower(path)
			case Uppercase:
				path = strings.ToUpper(path)
			case URLDecode:
				path, _ = url.PathUnescape(path)
			}
		}
		return c.Negate != (c.Operator == Any && path != "" || slices.ContainsFunc(tests, func(test *regexp.Regexp) bool { return test.MatchString(path) }))
	}
}

func overlapWords(length int, letters ...string) []string {
	words := []string{""}
	if length > 0 {
		for _, rest := range overlapWords(length-1, letters...) {
			for _, letter := range letters {
				words = append(words, letter+rest)
			}
		}
	}
	return words
}

// Every pair of short path conditions is tried on every short path, under each reading.
func TestRulesThatDoNotOverlapShareNoRequest(t *testing.T) {
	values := ruleMap(overlapWords(2, "a", "B", "/", "*")[1:], func(word string) []string { return []string{word} })
	values = append(values, []string{"/a", "/b"}, []string{"/a/"}, []string{"/a*b"}, []string{"*/a"}, []string{"%61"}, []string{"%6"}, []string{"6"})
	conditions := []Condition{{Variable: OnPath, Operator: Any}, {Variable: OnPath, Operator: Any, Negate: true}}
	for _, operator := range []Operator{Equal, BeginsWith, EndsWith, Contains, Wildcard} {
		for _, v := range values {
			for _, transforms := range [][]Transform{nil, {Lowercase}, {Uppercase}, {URLDecode}} {
				c := Condition{Variable: OnPath, Operator: operator, Values: v, Transforms: transforms}
				conditions = append(conditions, c, c.Not())
			}
		}
	}

	// matched has a bit for each reading and path.
	paths, matched := overlapWords(3, "a", "b", "B", "/", "*", "%61"), make([]big.Int, len(conditions))
	var readings []overlapReading
	for bits := range 8 {
		readings = append(readings, overlapReading{bits&1 != 0, bits&2 != 0, bits&4 != 0})
	}
	// The service cannot keep a path's slash and drop a value's, or no path would equal anything.
	readings = slices.DeleteFunc(readings, func(r overlapReading) bool { return r.pathSlash && !r.valueSlash })
	for i, c := range conditions {
		for r, reading := range readings {
			matches := reading.matcher(c)
			for p, path := range paths {
				matched[i].SetBit(&matched[i], r*len(paths)+p, ruleChoose[uint](matches(path), 1, 0))
			}
		}
	}

	apart := 0
	var both big.Int
	for i, a := range conditions {
		for j, b := range conditions[:i] {
			if rulesMayOverlap(Rule{Conditions: []Condition{a}}, Rule{Conditions: []Condition{b}}) {
				continue
			}
			apart++
			if bit := both.And(&matched[i], &matched[j]).BitLen() - 1; bit >= 0 {
				t.Fatalf("%+v and %+v both match %q under %+v", a, b, paths[bit%len(paths)], readings[bit/len(paths)])
			}
		}
	}
	if apart < len(conditions) {
		t.Errorf("only %d pairs are known to be apart", apart)
	}
	t.Logf("%d of %d pairs are apart", apart, len(conditions)*(len(conditions)-1)/2)
}
