package elb

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2/types"

	"github.com/interlock/interlock/graph"
	"github.com/interlock/interlock/internal/tagging"
	"github.com/interlock/interlock/provider"
)

func (a Action) hasDeployer() bool { return a.Forward != nil && a.Forward.ExternalWeights }

// offerTags records the groups that a deployer has been given. It may take one out of the forward,
// so only the record tells that from one that is new.
func (a Action) offerTags(want tagging.Set) {
	if !a.hasDeployer() {
		return
	}
	var digests []string
	for _, s := range a.Forward.Groups {
		digests = append(digests, tagging.Digest(s.Group))
	}
	want[offeredTag] = strings.Join(setOf(digests), "")
}

// deployersShares returns the shares that the object, or the one that it replaces, has now. Groups
// that are not declared go, and newly declared ones join at weight 0.
func (p *planner) deployersShares(declared forward, l *listener, key graph.Key) forward {
	lineage := p.lineages[key]
	live := p.account.routers[valueOr(lineage.Survivor, graph.Generation{}).ID]
	// A listener that is still being set up forwards nothing yet.
	if len(forwardsOf(live.actions)) == 0 && len(lineage.Retiring) > 0 {
		live = p.account.routers[lineage.Retiring[0].ID]
	}
	kept, total := forward{stickiness: declared.stickiness}, 0
	for _, s := range readAction(live.actions, p.groupAt).shares {
		if !slices.ContainsFunc(declared.shares, func(d share) bool { return d.group.Key == s.group.Key }) {
			continue
		}
		g := p.groupFor(s.group.Key.Name, l.balancer)
		if at := slices.IndexFunc(kept.shares, func(other share) bool { return other.group == g }); at >= 0 {
			kept.shares[at].weight += s.weight // of two generations
		} else {
			kept.shares = append(kept.shares, share{g, s.weight})
		}
		total += s.weight
	}
	if total == 0 {
		return declared
	}
	offered := func(name string) bool {
		return slices.Contains(tagging.Digests(live.tags[offeredTag]), tagging.Digest(name))
	}
	for _, s := range declared.shares {
		g := p.groupByName[s.group.Key.Name]
		known := offered(g.spec.Name) || offered(g.spec.RenamedFrom) || live.adopted && g.live != nil
		if !kept.names(s.group) && !known {
			kept.shares = append(kept.shares, share{s.group, 0})
		}
	}
	return kept.normal()
}

// offers reports whether the last write gives a deployer's forward a group that it lacks.
func (x *router) offers() bool {
	return x.declared.hasDeployer() && x.tags != nil && slices.ContainsFunc(x.now.shares, func(s share) bool { return !x.was.names(s.group) })
}

// notingOffer records the groups only once they are in the forward.
func (p *planner) notingOffer(x *router, write provider.Run) provider.Run {
	want := tagging.Set{}
	if x.declared.offerTags(want); !x.offers() || want[offeredTag] == x.tags[offeredTag] {
		return write
	}
	return func(ctx context.Context, env provider.Env) error {
		if err := write(ctx, env); err != nil {
			return err
		}
		return p.client.retag(ctx, *x.arn, tagging.Change{Set: want})
	}
}

// wireAction is for a write. That would undo a deployment since the plan, so it looks for one first.
func (p *planner) wireAction(ctx context.Context, env provider.Env, x *router, a action) ([]types.Action, error) {
	actions := a.wire(env)
	planned, live := p.account.routers[*x.arn]
	if !x.declared.hasDeployer() || !live {
		return actions, nil
	}
	rules, err := p.client.rulesWithDefault(ctx, x.listener.arn)
	at := slices.IndexFunc(rules, func(r types.Rule) bool {
		return aws.ToString(r.RuleArn) == *x.arn || aws.ToBool(r.IsDefault) && x.listener.arn == *x.arn
	})
	if at < 0 {
		return actions, err
	}
	// A read that lags may show any of the run's own writes.
	known, weights := append([]map[string]int{forwardsOf(planned.actions)}, x.written...), forwardsOf(rules[at].Actions)
	if !slices.ContainsFunc(known, func(other map[string]int) bool { return maps.Equal(other, weights) }) {
		return nil, fmt.Errorf("%w: a deployer has changed its weights since the plan; plan again", provider.ErrPending)
	}
	x.written = append(x.written, forwardsOf(actions))
	return actions, nil
}

// pausing refuses the 503 in between for a deployer's forward, since a stop there would lose its weights.
func (x *router) pausing(m match, a action, facts graph.Facts) provider.Step {
	step := pauseStep(x.id, m, a, facts, x.writing(a))
	if x.declared.hasDeployer() {
		step.Refusal = &provider.Problem{
			Path: string(x.id), Rule: "one of its groups must be deleted before the next is built, and the deployer's weights would be lost meanwhile",
			Fix: "give the group's successor another PhysicalName, or make room in the quota",
		}
	}
	return step
}
