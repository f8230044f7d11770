package frontdoor

import (
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"github.com/interlock/interlock/graph"
	"github.com/interlock/interlock/provider"
)

const mostOriginsInGroup = 50

var (
	groupCodec  = codec[OriginGroup]{readOriginGroup, func(g OriginGroup, l links) json.Marshaler { return g.wire(l) }}
	originCodec = codec[Origin]{readOrigin, func(o Origin, l links) json.Marshaler { return o.wire(l) }}
)

func (spec *OriginGroup) describe(p *planner, n *node) {
	c := changeOf(p, n, groupCodec, func() OriginGroup { return spec.normal() })
	if n.wanted() && c.was != nil && spec.RestoreTime == nil {
		c.now.RestoreTime = c.was.RestoreTime
	}
	c.describe(p, func(OriginGroup) graph.Facts { return graph.Facts{} })
}

// usesGroup is what a route or rule needs of an origin group. One that is new to it
// waits for all of its origins, and not only the first.
func (s *site) usesGroup(label string, newly bool) (facts graph.Facts) {
	for _, group := range s.findAll(groupKind, label) {
		facts = needsOf((*node).exists, group).With(needsOf((*node).hasOrigin, group))
		if newly {
			facts = facts.With(needsOf((*node).finished, slices.DeleteFunc(slices.Clone(group.children), (*node).retiring)...))
		}
	}
	return facts
}

func (spec *Origin) describe(p *planner, n *node) {
	var host, header provider.Resolved
	c := changeOf(p, n, originCodec, func() Origin {
		host, header = p.Resolve(spec.Host), p.Resolve(spec.HostHeader)
		return spec.withHosts(host.Text, header.Text)
	})
	c.resolve = func(_ Origin, env provider.Env) (Origin, error) {
		host, err := env.Value(spec.Host)
		if err != nil {
			return Origin{}, err
		}
		header, err := env.Value(spec.HostHeader)
		return spec.withHosts(host, header), err
	}
	c.describe(p, func(o Origin) graph.Facts {
		facts := holds("the choice of private or public origins in "+string(n.parent.ID), "private: "+strconv.FormatBool(o.PrivateLink != nil))
		if facts.Uses = p.use(n.kind, n.parent, mostOriginsInGroup); !o.Disabled {
			facts.Gives = []graph.Condition{n.parent.hasOrigin()}
		}
		if o.PrivateLink != nil {
			facts = facts.With(n.site.onTier(Premium))
		}
		return facts
	})
	if n.live.in("Failed") || n.live.in("Deleting") {
		n.Live.Gives = slices.DeleteFunc(n.Live.Gives, func(c graph.Condition) bool { return c == n.parent.hasOrigin() })
	}
	if c.was != nil {
		// The edge goes on using the old host for a while.
		for _, need := range slices.Concat(p.NeedsOf(c.was.Host.String()), p.NeedsOf(c.was.HostHeader.String()), p.Resolves(c.was.Host.String())) {
			n.Live.Needs = append(n.Live.Needs, graph.Need{Condition: need.Condition, Linger: p.options.Propagation})
		}
	}
	if step := n.step(); step != nil && n.wanted() {
		step.Needs = slices.Concat(step.Needs, host.Needs, header.Needs, p.Resolves(host.Text))
		for i, diff := range step.Diffs {
			if diff.Field == "Host" && !host.Known {
				step.Diffs[i].To, step.Diffs[i].Kind = host.Text, provider.Unknown
			} else if diff.Field == "HostHeader" && !header.Known {
				step.Diffs[i].To, step.Diffs[i].Kind = header.Text, provider.Unknown
			}
		}
	}
}

func (o Origin) withHosts(host, header string) Origin {
	o.Host, o.HostHeader = provider.Literal(strings.ToLower(host)), provider.Literal(strings.ToLower(header))
	return o.normal()
}

// convertOrigins takes a group between public and private origins, which Azure never lets
// it mix: one enabled origin is converted, after the others have gone and before they return.
func (p *planner) convertOrigins(s *site) {
	for _, group := range s.all(groupKind) {
		var converted []*node
		keep := 0
		for _, n := range group.children {
			if !n.wanted() || n.live == nil {
				continue
			}
			was, err := readOrigin(n.live.document, s)
			if now := n.declared.settings.(*Origin); err == nil && (was.PrivateLink == nil) != (now.PrivateLink == nil) {
				if !was.Disabled && !now.Disabled {
					keep = len(converted)
				}
				converted = append(converted, n)
			}
		}
		for i, n := range converted {
			if i != keep {
				p.rebuild(n, n.Key.String()+" is made anew, because a group cannot mix private and public origins", false)
			}
		}
	}
	s.index()
}
