package elb

import (
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2/types"

	"github.com/interlock/interlock/provider"
)

const (
	hostField = "host-header"
	pathField = "path-pattern"
)

// match is a rule's conditions in normal form. AWS keeps the order of neither
// conditions nor values, so all three lists are sorted.
type match struct {
	hosts, paths []string
	// others names the conditions that a Spec cannot say. They only narrow a match.
	others []string
}

func matchOf(r *Rule) match { return match{hosts: r.Hosts, paths: r.Paths}.normal() }

func (m match) normal() match {
	hosts := make([]string, len(m.hosts))
	for i, host := range m.hosts {
		hosts[i] = strings.ToLower(host)
	}
	return match{setOf(hosts), setOf(m.paths), setOf(m.others)}
}

func setOf(values []string) []string { return slices.Compact(slices.Sorted(slices.Values(values))) }

// readMatch takes values from both places in which AWS returns them.
func readMatch(conditions []types.RuleCondition) match {
	var m match
	for _, c := range conditions {
		host, path := valueOr(c.HostHeaderConfig, types.HostHeaderConditionConfig{}), valueOr(c.PathPatternConfig, types.PathPatternConditionConfig{})
		switch field := aws.ToString(c.Field); {
		case len(c.RegexValues)+len(host.RegexValues)+len(path.RegexValues) > 0:
			m.others = append(m.others, field+" expression")
		case field == hostField:
			m.hosts = slices.Concat(c.Values, host.Values)
		case field == pathField:
			m.paths = slices.Concat(c.Values, path.Values)
		default:
			m.others = append(m.others, field)
		}
	}
	return m.normal()
}

func (m match) wire() []types.RuleCondition {
	var conditions []types.RuleCondition
	if len(m.hosts) > 0 {
		conditions = append(conditions, types.RuleCondition{Field: new(hostField), HostHeaderConfig: &types.HostHeaderConditionConfig{Values: m.hosts}})
	}
	if len(m.paths) > 0 {
		conditions = append(conditions, types.RuleCondition{Field: new(pathField), PathPatternConfig: &types.PathPatternConditionConfig{Values: m.paths}})
	}
	return conditions
}

func (m match) equal(other match) bool { return len(m.diffs(other)) == 0 }

func (m match) diffs(to match) []provider.Diff {
	return slices.Concat(listDiff("Hosts", m.hosts, to.hosts), listDiff("Paths", m.paths, to.paths), listDiff("Other conditions", m.others, to.others))
}

// overlaps reports whether some request could match both.
func (m match) overlaps(other match) bool {
	return anyIntersect(m.hosts, other.hosts) && anyIntersect(m.paths, other.paths)
}

// covers reports whether m surely matches every request that other does.
func (m match) covers(other match) bool {
	all := func(wide, narrow []string, everything string) bool {
		if len(narrow) == 0 {
			narrow = []string{everything}
		}
		return len(wide) == 0 || !slices.ContainsFunc(narrow, func(n string) bool {
			return !slices.ContainsFunc(wide, func(w string) bool {
				prefix, open := strings.CutSuffix(w, "*")
				return w == n || open && strings.HasPrefix(n, prefix)
			})
		})
	}
	return len(m.others) == 0 && all(m.hosts, other.hosts, "*") && all(m.paths, other.paths, "/*")
}

// anyIntersect treats an empty list as matching everything.
func anyIntersect(as, bs []string) bool {
	return len(as) == 0 || len(bs) == 0 || slices.ContainsFunc(as, func(a string) bool {
		return slices.ContainsFunc(bs, func(b string) bool { return intersect(a, b) })
	})
}

// intersect reports whether some text matches both wildcard patterns.
func intersect(a, b string) bool {
	// Most pairs differ before their first star.
	for a != "" && b != "" && a[0] != '*' && b[0] != '*' {
		if !compatible(a[0], b[0]) {
			return false
		}
		a, b = a[1:], b[1:]
	}
	// next[j] says whether a[i+1:] and b[j:] intersect, and row[j] the same for a[i:].
	next, row := make([]bool, len(b)+1), make([]bool, len(b)+1)
	for i := len(a); i >= 0; i-- {
		for j := len(b); j >= 0; j-- {
			moreA, moreB := i < len(a), j < len(b)
			switch {
			case moreA && a[i] == '*' || moreB && b[j] == '*':
				row[j] = moreA && next[j] || moreB && row[j+1]
			case moreA && moreB:
				row[j] = compatible(a[i], b[j]) && next[j+1]
			default:
				row[j] = !moreA && !moreB
			}
		}
		next, row = row, next
	}
	return next[0]
}

func compatible(a, b byte) bool { return a == b || a == '?' || b == '?' }
