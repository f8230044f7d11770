package elb

import (
	"fmt"
	"net/netip"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

const (
	maxPriority      = 50000
	maxRuleValues    = 5
	maxRuleWildcards = 6
	maxPatternLength = 128
	maxRewriteLength = 1024
)

var (
	hostPattern    = regexp.MustCompile(`^[A-Za-z0-9*?.-]*\.[A-Za-z*?]+$`)
	methodName     = regexp.MustCompile(`^[A-Z_-]{1,40}$`)
	headerName     = regexp.MustCompile("^[A-Za-z0-9!#$%&'+.^_`|~-]{1,40}$")
	printableASCII = regexp.MustCompile(`^[ -~]*$`)
	unicodeClass   = regexp.MustCompile(`(^|[^\\])(\\\\)*\\[pP]`)
	groupReference = regexp.MustCompile(`\$\{?(\d+)`)
)

func (v *validator) rules(l listenerScope, rules []Rule) {
	numbered := slices.ContainsFunc(rules, func(r Rule) bool { return r.Priority != 0 })
	for i := range rules {
		r, at := &rules[i], fmt.Sprintf("%s.Rules[%d]", l.path, i)
		v.names(at, l.path+" rules", r.Name, r.RenamedFrom)
		if numbered && r.Priority == 0 {
			v.problems.Add(at+".Priority", "other rules of the listener have a priority, and this one has none", "set it on all of them, or on none to go by their order")
		} else if numbered && v.between(at+".Priority", r.Priority, l.first, l.last) {
			v.unique(at+".Priority", l.path+" priorities", strconv.Itoa(r.Priority), "give each rule of a listener its own priority")
		}
		if l.balancer.kind == Network {
			v.networkRule(at, r)
		} else {
			v.ruleSize(at, r)
			v.conditions(at, r)
			v.rewrite(at+".RewriteHost", r.RewriteHost, r.Action)
			v.rewrite(at+".RewriteURL", r.RewriteURL, r.Action)
		}
		v.action(at+".Action", l, r.Action)
		v.tags(at, r.Tags)
	}
}

func (v *validator) networkRule(path string, r *Rule) {
	v.without(path, "the rule of "+Network.title(),
		optional{"Hosts", len(r.Hosts) > 0}, optional{"HostRegex", len(r.HostRegex) > 0}, optional{"Paths", len(r.Paths) > 0}, optional{"PathRegex", len(r.PathRegex) > 0},
		optional{"Methods", len(r.Methods) > 0}, optional{"Headers", len(r.Headers) > 0}, optional{"Query", len(r.Query) > 0}, optional{"SourceIPs", len(r.SourceIPs) > 0},
		optional{"RewriteHost", r.RewriteHost != nil}, optional{"RewriteURL", r.RewriteURL != nil})
	if oneOf(v, path+".SourceFamily", r.SourceFamily, FromIPv4, FromIPv6); r.SourceFamily == "" {
		v.problems.Add(path+".SourceFamily", "it is the one condition that a Network Load Balancer has", "set it to FromIPv4 or FromIPv6")
	}
}

func (v *validator) ruleSize(path string, r *Rule) {
	patterns, others := slices.Concat(r.Hosts, r.Paths), len(r.HostRegex)+len(r.PathRegex)+len(r.Methods)+len(r.SourceIPs)
	for _, h := range r.Headers {
		patterns, others = append(patterns, h.Values...), others+len(h.Regex)
	}
	for _, q := range r.Query {
		for _, pair := range q.AnyOf {
			patterns = append(patterns, pair.Key+pair.Value)
		}
	}
	switch values := len(patterns) + others; {
	case values+len(r.Headers)+len(r.Query) == 0 && r.SourceFamily == "":
		v.problems.Add(path, "the rule has no conditions", "give it one, such as Hosts or Paths, or make its action the listener's Default")
	case values > maxRuleValues:
		v.problems.Add(path, fmt.Sprintf("the rule's conditions have %d values, and AWS allows %d", values, maxRuleValues), "split it into several rules")
	}
	if all := strings.Join(patterns, ""); strings.Count(all, "*")+strings.Count(all, "?") > maxRuleWildcards {
		v.problems.Add(path, fmt.Sprintf("the rule has more than %d wildcards", maxRuleWildcards), "split it into several rules")
	}
}

// eachValue checks a condition's values. A check returns what tells its value from the others.
func (v *validator) eachValue(path string, values []string, check func(path, value string) string) {
	for i, value := range values {
		at := fmt.Sprintf("%s[%d]", path, i)
		v.unique(at, path, check(at, value), "list it once")
	}
}

func (v *validator) conditions(path string, r *Rule) {
	v.eachValue(path+".Hosts", r.Hosts, v.hostPattern)
	v.eachValue(path+".Paths", r.Paths, v.pathPattern)
	v.expressions(path+".HostRegex", r.HostRegex, "Hosts", r.Hosts)
	v.expressions(path+".PathRegex", r.PathRegex, "Paths", r.Paths)
	v.eachValue(path+".Methods", r.Methods, v.method)
	v.eachValue(path+".SourceIPs", r.SourceIPs, v.sourceRange)
	for i, h := range r.Headers {
		v.header(fmt.Sprintf("%s.Headers[%d]", path, i), h)
	}
	for i, q := range r.Query {
		v.query(fmt.Sprintf("%s.Query[%d].AnyOf", path, i), q.AnyOf)
	}
	if r.SourceFamily != "" {
		v.problems.Add(path+".SourceFamily", "it is for a Network Load Balancer's rule", `use SourceIPs, with "0.0.0.0/0" or "::/0"`)
	}
}

func (v *validator) hostPattern(path, host string) string {
	if len(host) > maxPatternLength || !hostPattern.MatchString(host) {
		v.problems.Add(path, fmt.Sprintf("%q is not a valid host", host), "use up to 128 ASCII characters with a dot, only letters after the last dot, and no scheme or port")
	}
	return strings.ToLower(host)
}

func (v *validator) pathPattern(path, pattern string) string {
	if pattern == "" || !strings.ContainsAny(pattern[:1], "/*?") || len(pattern) > maxPatternLength || !visibleASCII.MatchString(pattern) {
		v.problems.Add(path, fmt.Sprintf("%q is not a valid path", pattern), `start with "/" or a wildcard, and use up to 128 ASCII characters without spaces`)
	}
	return pattern
}

func (v *validator) textPattern(path, pattern string) string {
	if pattern == "" || len(pattern) > maxPatternLength || !printableASCII.MatchString(pattern) {
		v.problems.Add(path, "the pattern is empty, too long, or not plain text", `use 1 to 128 ASCII characters, or "*" for any value`)
	}
	return strings.ToLower(pattern)
}

func (v *validator) method(path, method string) string {
	if !methodName.MatchString(method) {
		v.problems.Add(path, fmt.Sprintf("%q is not a valid method", method), `use up to 40 capitals, hyphens and underscores, as in "GET"`)
	}
	return method
}

func (v *validator) sourceRange(path, source string) string {
	prefix, err := netip.ParsePrefix(source)
	if err != nil || source == "255.255.255.255/32" {
		v.problems.Add(path, fmt.Sprintf("%q is not a range that clients come from", source), `write it like "10.0.0.0/8", or "10.0.1.7/32" for one address`)
		return source
	}
	return prefix.Masked().String()
}

func (v *validator) header(path string, h Header) {
	if strings.EqualFold(h.Name, "Host") {
		v.problems.Add(path+".Name", "AWS has a condition of its own for this header", "use the rule's Hosts or HostRegex")
	} else if !headerName.MatchString(h.Name) {
		v.problems.Add(path+".Name", fmt.Sprintf("%q is not a valid header name", h.Name), "use 1 to 40 characters, with no wildcard, space or colon")
	}
	if len(h.Values)+len(h.Regex) == 0 {
		v.problems.Add(path+".Values", "there are no values", `list some, or "*" for any`)
	}
	v.eachValue(path+".Values", h.Values, v.textPattern)
	v.expressions(path+".Regex", h.Regex, "Values", h.Values)
}

func (v *validator) query(path string, pairs []QueryPair) {
	if len(pairs) == 0 {
		v.problems.Add(path, "there are no parameters", `list some, as with elb.Query("version", "2")`)
	}
	for i, pair := range pairs {
		at := fmt.Sprintf("%s[%d]", path, i)
		if pair.Key != "" {
			v.textPattern(at+".Key", pair.Key)
		}
		v.unique(at, path, strings.ToLower(pair.Key)+"="+v.textPattern(at+".Value", pair.Value), "list it once")
	}
}

// expressions checks a condition's expressions, which exclude its patterns.
func (v *validator) expressions(path string, texts []string, field string, patterns []string) {
	if len(texts) > 0 && len(patterns) > 0 {
		v.problems.Add(path, fmt.Sprintf("%s is set too, and a condition has patterns or expressions", field), "write them all as expressions, or split the rule")
	}
	v.eachValue(path, texts, func(path, text string) string {
		v.expression(path, text, maxPatternLength)
		return text
	})
}

// expression returns nil for one that AWS would refuse. Go's syntax lacks all that AWS's
// does, such as lookaround and backreferences, except for Unicode classes.
func (v *validator) expression(path, text string, longest int) *regexp.Regexp {
	switch compiled, err := regexp.Compile(text); {
	case text == "" || len(text) > longest:
		v.problems.Add(path, fmt.Sprintf("the expression has %d characters", len(text)), fmt.Sprintf("use 1 to %d", longest))
	case err != nil:
		v.problems.Add(path, err.Error(), "use the syntax of Go's regexp package, which has no lookaround or backreferences")
	case unicodeClass.MatchString(text):
		v.problems.Add(path, "AWS does not take Unicode classes", "list the characters, as in [a-z]")
	default:
		return compiled
	}
	return nil
}

func (v *validator) rewrite(path string, r *Rewrite, a Action) {
	if r == nil {
		return
	}
	if a.Forward == nil {
		v.problems.Add(path, "only a request that is forwarded can be rewritten", "take it out, or give the rule a Forward")
	}
	if len(r.Replace) > maxRewriteLength {
		v.problems.Add(path+".Replace", fmt.Sprintf("it has %d characters", len(r.Replace)), fmt.Sprintf("use at most %d", maxRewriteLength))
	}
	compiled := v.expression(path+".Regex", r.Regex, maxRewriteLength)
	for _, reference := range groupReference.FindAllStringSubmatch(r.Replace, -1) {
		if n, _ := strconv.Atoi(reference[1]); compiled != nil && n > compiled.NumSubexp() {
			v.problems.Add(path+".Replace", fmt.Sprintf("the expression has no group %d, so requests that match it would fail", n), "put the part to keep in parentheses, or correct the number")
		}
	}
}
