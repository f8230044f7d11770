package elb

import (
	"fmt"
	"net/netip"
	"net/textproto"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2/types"

	"github.com/interlock/interlock/provider"
)

const (
	hostField   = "host-header"
	pathField   = "path-pattern"
	methodField = "http-request-method"
	headerField = "http-header"
	queryField  = "query-string"
	sourceField = "source-ip"
)

// match is a rule's conditions in normal form. AWS keeps the order of neither
// conditions nor values, so every list is a sorted set.
type match struct {
	// hosts and paths are empty where the condition is absent or has expressions.
	hosts, paths         []string
	hostRegex, pathRegex expressions
	methods              []string
	headers              []Header
	query                []QueryMatch
	sources              []netip.Prefix
	family               Family
	// others names the conditions that a Spec cannot say. They only narrow a match.
	others []string
}

func (m match) byHost() bool { return len(m.hosts)+len(m.hostRegex.texts) > 0 }

// namesHost reports whether the match lists the host, or has an expression that may match it.
func (m match) namesHost(host string) bool {
	return slices.Contains(m.hosts, host) || len(m.hostRegex.texts) > 0 && m.hostRegex.mayMeet(expressions{}, []string{host})
}

func matchOf(r *Rule) match {
	m := match{
		hosts: setOf(textsOf(r.Hosts, strings.ToLower)), paths: setOf(r.Paths),
		hostRegex: expressionsOf(r.HostRegex, true), pathRegex: expressionsOf(r.PathRegex, false),
		methods: setOf(r.Methods), family: r.SourceFamily,
	}
	for _, h := range r.Headers {
		m.headers = append(m.headers, Header{textproto.CanonicalMIMEHeaderKey(h.Name), setOf(h.Values), setOf(h.Regex)})
	}
	for _, q := range r.Query {
		m.query = append(m.query, QueryMatch{setByText(q.AnyOf, QueryPair.text)})
	}
	for _, source := range r.SourceIPs {
		prefix, err := netip.ParsePrefix(source)
		if err != nil {
			m.sources, m.others = nil, []string{sourceField}
			break
		}
		m.sources = append(m.sources, prefix.Masked())
	}
	m.headers, m.query, m.sources = setByText(m.headers, Header.text), setByText(m.query, QueryMatch.text), setByText(m.sources, netip.Prefix.String)
	return m
}

func setOf(values []string) []string { return slices.Compact(slices.Sorted(slices.Values(values))) }

func setByText[T any](values []T, text func(T) string) []T {
	sorted := slices.SortedFunc(slices.Values(values), func(a, b T) int { return strings.Compare(text(a), text(b)) })
	return slices.CompactFunc(sorted, func(a, b T) bool { return text(a) == text(b) })
}

func textsOf[T any](values []T, text func(T) string) (texts []string) {
	for _, value := range values {
		texts = append(texts, text(value))
	}
	return texts
}

func (h Header) text() string {
	if len(h.Regex) > 0 {
		return fmt.Sprintf("%s matches %#q", h.Name, h.Regex)
	}
	return fmt.Sprintf("%s is %q", h.Name, h.Values)
}

func (p QueryPair) text() string  { return fmt.Sprintf("%q=%q", p.Key, p.Value) }
func (q QueryMatch) text() string { return strings.Join(textsOf(q.AnyOf, QueryPair.text), " or ") }

// readMatch takes values from both places in which AWS returns them.
func readMatch(conditions []types.RuleCondition) match {
	var r Rule
	var others []string
	for _, c := range conditions {
		switch field := aws.ToString(c.Field); field {
		case hostField:
			config := valueOr(c.HostHeaderConfig, types.HostHeaderConditionConfig{})
			r.Hosts, r.HostRegex = slices.Concat(c.Values, config.Values), slices.Concat(c.RegexValues, config.RegexValues)
		case pathField:
			config := valueOr(c.PathPatternConfig, types.PathPatternConditionConfig{})
			r.Paths, r.PathRegex = slices.Concat(c.Values, config.Values), slices.Concat(c.RegexValues, config.RegexValues)
		case methodField:
			r.Methods = valueOr(c.HttpRequestMethodConfig, types.HttpRequestMethodConditionConfig{}).Values
		case headerField:
			config := valueOr(c.HttpHeaderConfig, types.HttpHeaderConditionConfig{})
			r.Headers = append(r.Headers, Header{aws.ToString(config.HttpHeaderName), config.Values, slices.Concat(c.RegexValues, config.RegexValues)})
		case queryField:
			var q QueryMatch
			for _, pair := range valueOr(c.QueryStringConfig, types.QueryStringConditionConfig{}).Values {
				q.AnyOf = append(q.AnyOf, QueryPair{aws.ToString(pair.Key), aws.ToString(pair.Value)})
			}
			r.Query = append(r.Query, q)
		case sourceField:
			config := valueOr(c.SourceIpConfig, types.SourceIpConditionConfig{})
			r.SourceIPs, r.SourceFamily = config.Values, Family(config.IpAddressType)
		default:
			others = append(others, field)
		}
	}
	m := matchOf(&r)
	m.others = setOf(append(others, m.others...))
	return m
}

func (m match) wire() []types.RuleCondition {
	var conditions []types.RuleCondition
	add := func(field string, c types.RuleCondition) {
		c.Field = &field
		conditions = append(conditions, c)
	}
	if m.byHost() {
		add(hostField, types.RuleCondition{HostHeaderConfig: &types.HostHeaderConditionConfig{Values: m.hosts, RegexValues: m.hostRegex.texts}})
	}
	if len(m.paths)+len(m.pathRegex.texts) > 0 {
		add(pathField, types.RuleCondition{PathPatternConfig: &types.PathPatternConditionConfig{Values: m.paths, RegexValues: m.pathRegex.texts}})
	}
	if len(m.methods) > 0 {
		add(methodField, types.RuleCondition{HttpRequestMethodConfig: &types.HttpRequestMethodConditionConfig{Values: m.methods}})
	}
	for _, h := range m.headers {
		add(headerField, types.RuleCondition{HttpHeaderConfig: &types.HttpHeaderConditionConfig{HttpHeaderName: &h.Name, Values: h.Values, RegexValues: h.Regex}})
	}
	for _, q := range m.query {
		add(queryField, types.RuleCondition{QueryStringConfig: q.wire()})
	}
	if len(m.sources) > 0 || m.family != "" {
		add(sourceField, types.RuleCondition{SourceIpConfig: &types.SourceIpConditionConfig{
			Values: textsOf(m.sources, netip.Prefix.String), IpAddressType: types.SourceIpAddressTypeEnum(m.family),
		}})
	}
	return conditions
}

func (q QueryMatch) wire() *types.QueryStringConditionConfig {
	config := &types.QueryStringConditionConfig{Values: make([]types.QueryStringKeyValuePair, len(q.AnyOf))}
	for i, pair := range q.AnyOf {
		if config.Values[i].Value = &pair.Value; pair.Key != "" {
			config.Values[i].Key = &pair.Key
		}
	}
	return config
}

func (m match) equal(other match) bool { return len(m.diffs(other)) == 0 }

func (m match) diffs(to match) []provider.Diff {
	return slices.Concat(
		listDiff("Hosts", m.hosts, to.hosts),
		listDiff("HostRegex", m.hostRegex.texts, to.hostRegex.texts),
		listDiff("Paths", m.paths, to.paths),
		listDiff("PathRegex", m.pathRegex.texts, to.pathRegex.texts),
		listDiff("Methods", m.methods, to.methods),
		listDiff("Headers", textsOf(m.headers, Header.text), textsOf(to.headers, Header.text)),
		listDiff("Query", textsOf(m.query, QueryMatch.text), textsOf(to.query, QueryMatch.text)),
		listDiff("SourceIPs", textsOf(m.sources, netip.Prefix.String), textsOf(to.sources, netip.Prefix.String)),
		textDiff("SourceFamily", string(m.family), string(to.family)),
		listDiff("Other conditions", m.others, to.others),
	)
}
