package elb

import (
	"context"
	"slices"
	"strconv"
	"strings"

	elbv2 "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2"
	"github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2/types"

	"github.com/interlock/interlock/graph"
	"github.com/interlock/interlock/provider"
)

func (l *listener) renumbering(facts graph.Facts) graph.State {
	return graph.State{Name: "renumber", Facts: facts, Batch: "renumber " + string(l.ID)}
}

// renumberAll is the one call that moves all of a listener's priorities. AWS judges
// it by its result, so it can swap and rotate.
func (p *planner) renumberAll(l *listener, facts graph.Facts) []provider.Step {
	if !slices.ContainsFunc(l.rules, (*rule).moves) {
		return nil
	}
	step := provider.Step{State: l.renumbering(facts), Diffs: l.orderDiff()}
	step.After = l.after("create", "must be there when rules pass each other", bottomUp, func(r *rule) bool { return r.early })
	for _, r := range l.rules {
		if r.flipped {
			step.After = append(step.After, r.afterUncovering()...)
		}
		// For a rule that stays as it is, moving is what gives it requests.
		if r.spec != nil && r.live != nil && !r.edited() {
			step.Facts, step.Hazards = merge(step.Facts, r.entry.facts), append(step.Hazards, r.entry.hazards...)
		}
	}
	step.Run = func(ctx context.Context, _ provider.Env) error {
		var pairs []types.RulePriorityPair
		for _, r := range l.rules {
			if r.moves() {
				pairs = append(pairs, types.RulePriorityPair{RuleArn: &r.arn, Priority: new(int32(r.to))})
			}
		}
		return send(ctx, p.client, p.client.elb.SetRulePriorities, &elbv2.SetRulePrioritiesInput{RulePriorities: pairs})
	}
	return []provider.Step{step}
}

// renumber is a rule's share of that call.
func (p *planner) renumber(r *rule, doing graph.Facts) []provider.Step {
	if !r.moves() {
		return nil
	}
	step := provider.Step{State: r.listener.renumbering(merge(p.place(r, r.to), doing))}
	if r.spec != nil && r.live != nil {
		step.Diffs = r.priorityDiff()
	}
	return []provider.Step{step}
}

// orderDiff is what the caller approves of a renumbering. Which rules move to reach that
// order is the provider's own business, and may differ when a run resumes.
func (l *listener) orderDiff() []provider.Diff {
	var wanted, live []string
	for _, r := range slices.SortedFunc(slices.Values(l.rules), func(a, b *rule) int { return a.from - b.from }) {
		if r.spec != nil && r.live != nil {
			live = append(live, r.spec.Name)
		}
	}
	for _, r := range slices.SortedFunc(slices.Values(l.rules), topDown) {
		if r.spec != nil {
			wanted = append(wanted, r.spec.Name)
		}
	}
	diff := provider.Diff{Field: "Order of rules", From: strings.Join(live, ", "), To: strings.Join(wanted, ", "), Kind: provider.Joint}
	sameOrder := slices.Equal(live, slices.DeleteFunc(wanted, func(name string) bool { return !slices.Contains(live, name) }))
	// Explicit priorities are approved one by one.
	if l.spec.numbered() || sameOrder && !l.hasEarly() {
		diff.Kind = provider.Bookkeeping
	}
	return []provider.Diff{diff}
}

func (r *rule) priorityDiff() []provider.Diff {
	diff := provider.Diff{Field: "Priority", To: strconv.Itoa(r.to)}
	if r.live != nil {
		diff.From = strconv.Itoa(r.from)
	}
	if !r.listener.spec.numbered() {
		diff.Kind = provider.Bookkeeping
	}
	return []provider.Diff{diff}
}
