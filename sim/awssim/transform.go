package awssim

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"

	"github.com/interlock/interlock/sim"
)

// Transforms change a request after its rule is chosen and before a target
// sees it. A zero Rewrite is none.
type Transforms struct{ Host, URL Rewrite }

// A Rewrite replaces the first match of an expression. In Replace, $1 or ${1}
// stands for what the first group matched.
type Rewrite struct{ Regex, Replace string }

const (
	hostRewrite = "host-header-rewrite"
	urlRewrite  = "url-rewrite"
)

type wireTransform struct {
	Type                                      string
	HostHeaderRewriteConfig, UrlRewriteConfig *wireRewrites
}

type wireRewrites struct{ Rewrites []wireRewrite }

type wireRewrite struct {
	Regex   string
	Replace *string
}

func parseTransforms(list []wireTransform) (t Transforms, f *failure) {
	for _, in := range list {
		if f := checkOneOf("Transform type", in.Type, hostRewrite, urlRewrite); f != nil {
			return t, f
		}
		into, config, other := &t.Host, in.HostHeaderRewriteConfig, in.UrlRewriteConfig
		if in.Type == urlRewrite {
			into, config, other = &t.URL, other, config
		}
		switch {
		case config == nil || other != nil:
			return t, invalid("A transform of type '%s' must have the configuration of that type and no other", in.Type)
		case *into != Rewrite{}:
			return t, invalid("A rule can only have one '%s' transform", in.Type)
		case len(config.Rewrites) != 1:
			return t, invalid("A transform must have exactly one rewrite")
		}
		if *into, f = parseRewrite(config.Rewrites[0]); f != nil {
			return t, f
		}
	}
	return t, nil
}

func parseRewrite(in wireRewrite) (Rewrite, *failure) {
	r := Rewrite{in.Regex, valueOr(in.Replace, "")}
	switch {
	case in.Replace == nil:
		return r, invalid("A rewrite must have a replacement")
	case !validExpression(r.Regex):
		return r, invalid("The regular expression '%s' is not valid in a rewrite", r.Regex)
	}
	return r, cmp.Or(
		checkRange("Length of regular expression", len(r.Regex), 1, 1024),
		checkRange("Length of replacement", len(r.Replace), 0, 1024),
	)
}

// with returns a copy of the action that has these transforms and no others.
func (a action) with(t Transforms) *action {
	a.Transforms, a.rewriters = t, rewriters{t.Host.compile(), t.URL.compile()}
	return &a
}

func (a *action) checkTransforms(b *balancer) *failure {
	switch {
	case a.Transforms == Transforms{}:
		return nil
	case b.family != alb:
		return invalid("Only Application Load Balancers support transforms")
	case a.Type != ActionForward:
		return invalid("A rule with transforms must have a forward action")
	}
	return nil
}

func (c *Cloud) wireTransforms(t Transforms) []wireTransform {
	var list []wireTransform
	if t.Host != (Rewrite{}) {
		list = append(list, wireTransform{Type: hostRewrite, HostHeaderRewriteConfig: t.Host.wire()})
	}
	if t.URL != (Rewrite{}) {
		list = append(list, wireTransform{Type: urlRewrite, UrlRewriteConfig: t.URL.wire()})
	}
	return shuffled(c, list)
}

func (r Rewrite) wire() *wireRewrites { return &wireRewrites{[]wireRewrite{{r.Regex, &r.Replace}}} }

// rewriters are transforms that are ready for requests. Nil changes nothing.
type rewriters struct{ host, url *rewriter }

type rewriter struct {
	expression  *regexp.Regexp
	replacement string
}

func (r Rewrite) compile() *rewriter {
	if r == (Rewrite{}) {
		return nil
	}
	return &rewriter{regexp.MustCompile(r.Regex), r.Replace} // checked by parseRewrite
}

var (
	groupReference = regexp.MustCompile(`\$(\d+|\{\d+\})`)
	sendableHost   = regexp.MustCompile(`^[A-Za-z0-9._-]+(:\d+)?$`)
	sendableURL    = regexp.MustCompile(`^/[!-~]*$`)
)

// apply fails if there is a match, but the replacement names a group that the
// expression lacks or the result is not sendable.
func (r *rewriter) apply(text string, sendable *regexp.Regexp) (string, bool) {
	span := r.expression.FindStringIndex(text)
	if span == nil {
		return text, true
	}
	groups, ok := r.expression.FindStringSubmatch(text), true
	text = text[:span[0]] + groupReference.ReplaceAllStringFunc(r.replacement, func(reference string) string {
		n, err := strconv.Atoi(strings.Trim(reference, "${}"))
		if err != nil || n >= len(groups) {
			ok = false
			return ""
		}
		return groups[n]
	}) + text[span[1]:]
	return text, ok && sendable.MatchString(text)
}

// apply returns the request that targets get. The URL is the path with its query.
func (r rewriters) apply(req sim.Request) (sim.Request, bool) {
	hostOK, urlOK := true, true
	if r.host != nil {
		req.Host, hostOK = r.host.apply(req.Host, sendableHost)
	}
	if r.url != nil {
		target := req.Path
		if req.Query != "" {
			target += "?" + req.Query
		}
		target, urlOK = r.url.apply(target, sendableURL)
		req.Path, req.Query, _ = strings.Cut(target, "?")
	}
	return req, hostOK && urlOK
}

// showRewrites adds to an outcome the host and the query, if they were changed.
func showRewrites(o sim.Outcome, received, sent sim.Request) sim.Outcome {
	if o.Kind == sim.Served && sent.Host != received.Host {
		o.Host = sent.Host
	}
	if o.Kind == sim.Served && sent.Query != received.Query {
		o.Path += "?" + sent.Query
	}
	return o
}
