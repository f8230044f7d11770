package scenario

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/interlock/interlock/elb"
	"github.com/interlock/interlock/graph"
	"github.com/interlock/interlock/provider"
)

func TestSamplesMatchTheirExpressions(t *testing.T) {
	for _, expression := range []string{`^/api/v[0-9]+/.*$`, `\.(js|css)$`, `^(a|bc)\.shop\.example$`, `(?i)^/Admin`, `^/u/[^/]{2,4}/?$`, `Mobile|Tablet`, `^/\d*x$`} {
		patterns := asPatterns([]string{expression})
		if len(patterns) == 0 {
			t.Errorf("%s has no pattern", expression)
		}
		for _, pattern := range patterns {
			if text := fillWildcards.Replace(pattern); !regexp.MustCompile(expression).MatchString(text) {
				t.Errorf("%s does not match its sample %q", expression, text)
			}
		}
	}
}

// conditions has rules of which any two can both match.
var conditions = map[string]elb.Rule{
	"method":       {Methods: []string{"POST", "PUT"}},
	"header":       {Headers: []elb.Header{{Name: "X-Plan", Values: []string{"gold*"}}}},
	"header regex": {Headers: []elb.Header{{Name: "User-Agent", Regex: []string{`Mobile/\d+`}}}},
	"query":        {Query: []elb.QueryMatch{{AnyOf: []elb.QueryPair{{Key: "v", Value: "2"}}}, {AnyOf: []elb.QueryPair{{Value: "a?c"}}}}},
	"source":       {SourceIPs: []string{"10.0.0.0/8"}},
	"near source":  {SourceIPs: []string{"2001:db8::/32", "10.9.0.0/16"}},
	"host regex":   {HostRegex: []string{`^(eu|us)\.shop\.example$`}},
	"path regex":   {PathRegex: []string{`^/api/v[0-9]+/`}},
	"path end":     {PathRegex: []string{`\.json$`}},
}

func answering(name, condition, body string) elb.Rule {
	r := conditions[condition]
	r.Name, r.Action = name, elb.Respond(200, body)
	return r
}

// The lower rule changes before the upper one arrives. Only a request that matches both goes to a third place.
func TestProbesSeeAWrongOrderOfAnyTwoConditions(t *testing.T) {
	cases := map[string]failing{}
	for upper := range conditions {
		for lower := range conditions {
			if upper > lower {
				continue
			}
			cases[fmt.Sprint(upper, " over ", lower)] = failing{Scenario{
				Before: shop(1, answering("lower", lower, "A")), After: shop(1, answering("upper", upper, "B"), answering("lower", lower, "C")), NoStops: true,
				Wrap: inSteps(func(o *provider.Object, s *provider.Step) {
					if strings.HasPrefix(string(o.ID), "elb/rule/") {
						s.After = nil
					}
					if s.Name == "create" && strings.HasSuffix(string(o.ID), "/upper") && o.LiveID == "" {
						s.After = []graph.Order{{Object: "elb/rule/web:80/lower", State: "update"}}
					}
				}),
			}, `was answered 200 "C"; old [answered 200 "A"], new [answered 200 "B"]`}
		}
	}
	expectFailures(t, cases)
}

func TestProbesSpeakEachListenersProtocol(t *testing.T) {
	certificate := elb.ExistingCertificate("arn")
	spec := elb.Spec{
		TargetGroups: []elb.TargetGroup{{Name: "inner", Port: 80, TargetType: elb.BalancerTarget, Targets: elb.Balancer("web")}},
		LoadBalancers: []elb.LoadBalancer{
			{Name: "net", Type: elb.Network, Listeners: []elb.Listener{
				{Port: 22}, {Port: 53, Protocol: elb.TCPUDP}, {Port: 443, Protocol: elb.QUIC}, {Port: 853, Certificate: certificate}, {Port: 8080, Default: elb.Forward("inner")},
			}},
			{Name: "wall", Type: elb.Gateway, Listeners: []elb.Listener{{}}},
			{Name: "web", Listeners: []elb.Listener{{Port: 80, Rules: []elb.Rule{page("a", "/a", "")}}}},
		},
	}
	var got []string
	for _, s := range findSites(&Scenario{After: spec})[:2] {
		for _, probe := range s.probes() {
			got = append(got, fmt.Sprintf("%s:%d%s", probe.Protocol, probe.Port, probe.Path))
		}
	}
	want := []string{"TCP:22/", "TCP:53/", "UDP:53/", "UDP:443/", "TLS:853/", "TCP:8080/", "HTTP:8080/", "HTTP:8080/a", "GENEVE:0/"}
	if !slices.Equal(got, want) {
		t.Errorf("probes %v, want %v", got, want)
	}
}
