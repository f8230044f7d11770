package elb

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2/types"
)

// byBalancer stands for the stickiness of a Network Load Balancer, which has no length.
const byBalancer time.Duration = 1

// forward is the part of an action that names groups. It has no shares in any other action.
type forward struct {
	shares     []share
	stickiness time.Duration
}

type share struct {
	group  *group
	weight int
}

func wantedForward(f *Forwarding, resolve func(name string) *group) forward {
	out := forward{stickiness: time.Duration(f.Stickiness)}
	for _, s := range f.Groups {
		out.shares = append(out.shares, share{resolve(s.Group), valueOr(s.Weight, 1)})
	}
	return out.normal()
}

func readForward(a types.Action, byARN func(string) *group) (out forward) {
	weights := forwardsOf([]types.Action{a})
	for _, arn := range slices.Sorted(maps.Keys(weights)) {
		out.shares = append(out.shares, share{byARN(arn), weights[arn]})
	}
	// Stickiness that is off may still carry a duration.
	if sticky := valueOr(a.ForwardConfig, types.ForwardActionConfig{}).TargetGroupStickinessConfig; sticky != nil && aws.ToBool(sticky.Enabled) {
		out.stickiness = max(time.Duration(aws.ToInt32(sticky.DurationSeconds))*time.Second, byBalancer)
	}
	return out.normal()
}

// balancerType is the one that its groups are for.
func (f forward) balancerType() BalancerType {
	if len(f.shares) == 0 {
		return Application
	}
	return f.shares[0].group.protocol().balancerType()
}

// normal sorts the groups, and forgets a lone group's weight, which decides nothing.
func (f forward) normal() forward {
	f.shares = slices.SortedFunc(slices.Values(f.shares), func(x, y share) int { return cmp.Compare(x.group.label, y.group.label) })
	if len(f.shares) == 1 {
		f.shares[0].weight = min(f.shares[0].weight, 1)
	}
	if f.balancerType() == Network {
		f.stickiness = min(f.stickiness, byBalancer)
	}
	return f
}

// forwardsOf maps the ARNs of groups to their weights. A forward to one group comes
// back as a bare ARN, as a list, or as both.
func forwardsOf(actions []types.Action) map[string]int {
	weights := map[string]int{}
	for _, a := range actions {
		if a.TargetGroupArn != nil {
			weights[*a.TargetGroupArn] = 1
		}
		for _, g := range valueOr(a.ForwardConfig, types.ForwardActionConfig{}).TargetGroups {
			weights[aws.ToString(g.TargetGroupArn)] = int(valueOr(g.Weight, 1))
		}
	}
	return weights
}

// wire reads the groups' ARNs, so it is for a running step.
func (f forward) wire() types.Action {
	config := &types.ForwardActionConfig{}
	if f.balancerType() != Gateway {
		config.TargetGroupStickinessConfig = &types.TargetGroupStickinessConfig{Enabled: new(f.stickiness > 0)}
	}
	if f.stickiness > byBalancer {
		config.TargetGroupStickinessConfig.DurationSeconds = new(int32(f.stickiness / time.Second))
	}
	for _, s := range f.shares {
		tuple := types.TargetGroupTuple{TargetGroupArn: new(s.group.arn)}
		// The other types have refused a weight for a lone group.
		if len(f.shares) > 1 || f.balancerType() == Application {
			tuple.Weight = new(int32(s.weight))
		}
		config.TargetGroups = append(config.TargetGroups, tuple)
	}
	return types.Action{Type: types.ActionTypeEnumForward, ForwardConfig: config}
}

// partOf is the fraction of the requests that a group gets.
func (f forward) partOf(g *group) float64 {
	own, total := 0, 0
	for _, s := range f.shares {
		if total += s.weight; s.group == g {
			own = s.weight
		}
	}
	return float64(own) / float64(max(total, 1))
}

func (f forward) String() string { return strings.Join(f.text(), ", ") }

func (f forward) text() (parts []string) {
	for i, s := range f.shares {
		text := s.group.label
		if len(f.shares) > 1 || s.weight == 0 {
			text += fmt.Sprintf(" (weight %d)", s.weight)
		}
		if i == 0 {
			text = "forward to " + text
		}
		parts = append(parts, text)
	}
	if f.stickiness == byBalancer {
		parts = append(parts, "sticky")
	} else if f.stickiness > 0 {
		parts = append(parts, "sticky for "+f.stickiness.String())
	}
	return parts
}
