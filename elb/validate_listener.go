package elb

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

const (
	maxPriority      = 50000
	maxRuleValues    = 5
	maxRuleWildcards = 6
	maxPatternLength = 128
	maxForwardGroups = 5
)

var hostPattern = regexp.MustCompile(`^[A-Za-z0-9*?.-]*\.[A-Za-z*?]+$`)

func (v *validator) listener(path string, b *balancerScope, l *Listener) {
	if v.port(path+".Port", l.Port) {
		v.unique(path+".Port", b.path, strconv.Itoa(l.Port), "give each listener of a balancer its own port")
	}
	oneOf(v, path+".Protocol", l.Protocol, HTTP, HTTPS)
	switch {
	case l.Port == 443 && l.Protocol == "" && l.Certificate.IsZero():
		v.problems.Add(path+".Certificate", "without one, port 443 would serve plain HTTP", "set it with elb.ManagedCertificate or elb.CertificateARN, or set Protocol to HTTP if you mean that")
	case l.Protocol == HTTPS && l.Certificate.IsZero():
		v.problems.Add(path+".Certificate", "an HTTPS listener needs a certificate", "set it with elb.ManagedCertificate or elb.CertificateARN")
	case l.Protocol == HTTP && !l.Certificate.IsZero():
		v.problems.Add(path+".Certificate", "an HTTP listener takes no certificate", "set Protocol to HTTPS, or take the certificate out")
	case l.Protocol == HTTP && l.TLSPolicy != "":
		v.problems.Add(path+".TLSPolicy", "an HTTP listener takes no TLS policy", "add a certificate, or take the policy out")
	case !l.Certificate.IsZero():
		v.certificateValue(path+".Certificate", l.Certificate)
		v.coverage(path, b, l)
	}
	v.extraCertificates(path, l)
	v.action(path+".Default", b, l, l.Default)
	v.tags(path, l.Tags)
	numbered := slices.ContainsFunc(l.Rules, func(r Rule) bool { return r.Priority != 0 })
	for i := range l.Rules {
		r, at := &l.Rules[i], fmt.Sprintf("%s.Rules[%d]", path, i)
		v.names(at, path+" rules", r.Name, r.RenamedFrom)
		if numbered && r.Priority == 0 {
			v.problems.Add(at+".Priority", "other rules of the listener have a priority, and this one has none", "set it on all of them, or on none to go by their order")
		} else if numbered && v.between(at+".Priority", r.Priority, 1, maxPriority) {
			v.unique(at+".Priority", path+" priorities", strconv.Itoa(r.Priority), "give each rule of a listener its own priority")
		}
		v.conditions(at, r)
		v.action(at+".Action", b, l, r.Action)
		v.tags(at, r.Tags)
	}
}

func (v *validator) conditions(path string, r *Rule) {
	values := slices.Concat(r.Hosts, r.Paths)
	if len(values) == 0 {
		v.problems.Add(path, "the rule has no hosts and no paths", "give it one or the other, or make its action the listener's Default")
	}
	if len(values) > maxRuleValues {
		v.problems.Add(path, fmt.Sprintf("the rule has %d hosts and paths, and AWS allows %d", len(values), maxRuleValues), "split it into several rules")
	}
	if all := strings.Join(values, ""); strings.Count(all, "*")+strings.Count(all, "?") > maxRuleWildcards {
		v.problems.Add(path, fmt.Sprintf("the rule has more than %d wildcards", maxRuleWildcards), "split it into several rules")
	}
	for i, host := range r.Hosts {
		at := fmt.Sprintf("%s.Hosts[%d]", path, i)
		if len(host) > maxPatternLength || !hostPattern.MatchString(host) {
			v.problems.Add(at, fmt.Sprintf("%q is not a valid host", host), "use up to 128 ASCII characters with a dot, only letters after the last dot, and no scheme or port")
		}
		v.unique(at, path+" hosts", strings.ToLower(host), "list it once")
	}
	for i, pattern := range r.Paths {
		at := fmt.Sprintf("%s.Paths[%d]", path, i)
		if pattern == "" || !strings.ContainsAny(pattern[:1], "/*?") || len(pattern) > maxPatternLength || !visibleASCII.MatchString(pattern) {
			v.problems.Add(at, fmt.Sprintf("%q is not a valid path", pattern), `start with "/" or a wildcard, and use up to 128 ASCII characters without spaces`)
		}
		v.unique(at, path+" paths", pattern, "list it once")
	}
}

func (v *validator) action(path string, b *balancerScope, l *Listener, a Action) {
	set := 0
	if a.Forward != nil {
		set++
		v.forward(path+".Forward", b, a.Forward)
	}
	if a.Redirect != nil {
		set++
		v.redirect(path+".Redirect", l, a.Redirect)
	}
	if a.Response != nil {
		set++
		v.response(path+".Response", a.Response)
	}
	if set != 1 {
		v.problems.Add(path, fmt.Sprintf("it has %d of Forward, Redirect and Response", set), `set exactly one, as with elb.Forward("app") or elb.Respond(404, "")`)
	}
}

func (v *validator) forward(path string, b *balancerScope, f *Forwarding) {
	if len(f.Groups) == 0 || len(f.Groups) > maxForwardGroups {
		v.problems.Add(path+".Groups", fmt.Sprintf("there are %d groups", len(f.Groups)), fmt.Sprintf("name 1 to %d", maxForwardGroups))
	} else if !slices.ContainsFunc(f.Groups, func(s Share) bool { return valueOr(s.Weight, 1) != 0 }) {
		v.problems.Add(path+".Groups", "every weight is 0", "give one group a weight, or answer with a Response")
	}
	v.seconds(path+".Stickiness", f.Stickiness, 0, maxStickiness)
	for i, share := range f.Groups {
		at := fmt.Sprintf("%s.Groups[%d]", path, i)
		v.between(at+".Weight", valueOr(share.Weight, 1), 0, 999)
		v.unique(at+".Group", path, share.Group, "name each group once, and add its weights up")
		g := v.groups[share.Group]
		if g == nil {
			v.problems.Add(at+".Group", fmt.Sprintf("no target group is named %q", share.Group), v.knownGroups())
			continue
		}
		if owner := v.owners[g.Name]; owner != b.spec {
			v.problems.Add(at+".Group", fmt.Sprintf("balancer %q already forwards to %q, and a group belongs to one balancer", owner.Name, g.Name), "declare a second group with the same targets")
		}
		if b.vpc == "" {
			b.vpc = g.VPC
		} else if g.VPC != b.vpc && g.VPC != "" {
			v.problems.Add(at+".Group", fmt.Sprintf("%q is in %s, and the balancer is in %s", g.Name, g.VPC, b.vpc), "put a balancer and its groups in one VPC")
		}
		if g.Stickiness != 0 && len(f.Groups) > 1 && f.Stickiness == 0 {
			v.problems.Add(at+".Group", fmt.Sprintf("%q is sticky, and the forward that shares requests with it is not", g.Name), "make the forward sticky too, with Sticky")
		}
	}
}

func (v *validator) knownGroups() string {
	if len(v.groups) == 0 || len(v.groups) > 10 {
		return "add it to TargetGroups, or correct the name"
	}
	return fmt.Sprintf("add it to TargetGroups, or use one of %q", slices.Sorted(maps.Keys(v.groups)))
}

func (v *validator) redirect(path string, l *Listener, r *Redirect) {
	oneOf(v, path+".Protocol", r.Protocol, HTTP, HTTPS)
	if r.Protocol == HTTP && l.Protocol == HTTPS {
		v.problems.Add(path+".Protocol", "AWS does not redirect from HTTPS to HTTP", "use HTTPS")
	}
	if r.Port != 0 {
		v.port(path+".Port", r.Port)
	}
	for _, part := range [][2]string{{"Host", r.Host}, {"Path", r.Path}, {"Query", valueOr(r.Query, "")}} {
		if len(part[1]) > maxPatternLength || !visibleASCII.MatchString(part[1]) {
			v.problems.Add(path+"."+part[0], fmt.Sprintf("%q is not valid in a URL", part[1]), "use up to 128 ASCII characters without spaces")
		}
	}
	if r.Path != "" && r.Path[0] != '/' {
		v.problems.Add(path+".Path", fmt.Sprintf("%q is not an absolute path", r.Path), `start it with "/"`)
	}
	to := r.withDefaults()
	samePlace := (r.Protocol == "" || r.Protocol == l.Protocol) && (r.Port == 0 || r.Port == l.Port)
	if samePlace && to.host == sameHost && to.path == samePath {
		v.problems.Add(path, "the redirect leads back to itself", "change its protocol, host, port or path")
	}
}

func (v *validator) response(path string, r *Response) {
	if class := r.Status / 100; class != 2 && class != 4 && class != 5 {
		v.problems.Add(path+".Status", fmt.Sprintf("%d is not a status that a balancer answers with", r.Status), "use 2xx, 4xx or 5xx, or a Redirect")
	}
	oneOf(v, path+".ContentType", r.ContentType, PlainText, HTML, CSS, JSON, JavaScript)
	// The body comes back in XML, which cannot hold other control characters.
	unreadable := strings.ContainsFunc(r.Body, func(c rune) bool { return c < ' ' && c != '\n' && c != '\r' && c != '\t' })
	if unreadable || !utf8.ValidString(r.Body) || utf8.RuneCountInString(r.Body) > 1024 {
		v.problems.Add(path+".Body", "the body is too long, or is not text", "use up to 1024 characters of UTF-8")
	}
}
