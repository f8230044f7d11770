package elb

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2/types"
)

// What AWS fills into the parts of a redirect that stay as in the request.
const (
	sameProtocol = "#{protocol}"
	sameHost     = "#{host}"
	samePort     = "#{port}"
	samePath     = "/#{path}"
	sameQuery    = "#{query}"
)

// These answers stand in while a listener has too few rules to route correctly, and
// while a group whose name is pinned is deleted and made again.
var (
	underConstruction = action{response: &Response{Status: 503, ContentType: PlainText, Body: "This listener is being set up."}}
	outOfService      = action{response: &Response{Status: 503, ContentType: PlainText, Body: "This service is being replaced."}}
)

// action is what a listener or rule does, in normal form: two are the same exactly
// if their texts are.
type action struct {
	shares     []share
	stickiness time.Duration
	redirect   *location
	response   *Response
	// others names the parts that a Spec cannot say.
	others []string
}

type share struct {
	group  *group
	weight int
}

type location struct {
	protocol, host, port, path, query string
	status                            types.RedirectActionStatusCodeEnum
}

func (r *Redirect) withDefaults() location {
	to := location{cmp.Or(string(r.Protocol), sameProtocol), cmp.Or(r.Host, sameHost), samePort, cmp.Or(r.Path, samePath), valueOr(r.Query, sameQuery), types.RedirectActionStatusCodeEnumHttp302}
	if r.Port != 0 {
		to.port = strconv.Itoa(r.Port)
	}
	if r.Permanent {
		to.status = types.RedirectActionStatusCodeEnumHttp301
	}
	return to
}

// wantedAction resolves the names of groups as they stand on one balancer.
func wantedAction(a Action, resolve func(name string) *group) action {
	var out action
	switch {
	case a.Forward != nil:
		out.stickiness = time.Duration(a.Forward.Stickiness)
		for _, s := range a.Forward.Groups {
			out.shares = append(out.shares, share{resolve(s.Group), valueOr(s.Weight, 1)})
		}
	case a.Redirect != nil:
		out.redirect = new(a.Redirect.withDefaults())
	default:
		out.response = &Response{Status: a.Response.Status, ContentType: cmp.Or(a.Response.ContentType, PlainText), Body: a.Response.Body}
	}
	return out.normal()
}

// normal sorts the groups, and forgets a lone group's weight, which decides nothing.
func (a action) normal() action {
	slices.SortFunc(a.shares, func(x, y share) int { return cmp.Compare(x.group.label, y.group.label) })
	if len(a.shares) == 1 {
		a.shares[0].weight = min(a.shares[0].weight, 1)
	}
	return a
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

func readAction(actions []types.Action, byARN func(string) *group) action {
	var out action
	weights := forwardsOf(actions)
	for _, arn := range slices.Sorted(maps.Keys(weights)) {
		out.shares = append(out.shares, share{byARN(arn), weights[arn]})
	}
	for _, a := range actions {
		switch {
		case a.Type == types.ActionTypeEnumForward:
			// Stickiness that is off may still carry a duration.
			if sticky := valueOr(a.ForwardConfig, types.ForwardActionConfig{}).TargetGroupStickinessConfig; sticky != nil && aws.ToBool(sticky.Enabled) {
				out.stickiness = time.Duration(aws.ToInt32(sticky.DurationSeconds)) * time.Second
			}
		case a.Type == types.ActionTypeEnumRedirect && a.RedirectConfig != nil:
			r := a.RedirectConfig
			out.redirect = &location{valueOr(r.Protocol, sameProtocol), valueOr(r.Host, sameHost), valueOr(r.Port, samePort), valueOr(r.Path, samePath), valueOr(r.Query, sameQuery), r.StatusCode}
		case a.Type == types.ActionTypeEnumFixedResponse && a.FixedResponseConfig != nil:
			r := a.FixedResponseConfig
			status, _ := strconv.Atoi(aws.ToString(r.StatusCode)) // anything else reads as 0, and so differs
			out.response = &Response{Status: status, ContentType: cmp.Or(ContentType(aws.ToString(r.ContentType)), PlainText), Body: aws.ToString(r.MessageBody)}
		default:
			out.others = append(out.others, string(a.Type))
		}
	}
	slices.Sort(out.others)
	return out.normal()
}

// wire reads the groups' ARNs, so it is for a running step.
func (a action) wire() []types.Action {
	switch {
	case a.redirect != nil:
		r := *a.redirect
		config := &types.RedirectActionConfig{Protocol: &r.protocol, Host: &r.host, Port: &r.port, Path: &r.path, Query: &r.query, StatusCode: r.status}
		return []types.Action{{Type: types.ActionTypeEnumRedirect, RedirectConfig: config}}
	case a.response != nil:
		config := &types.FixedResponseActionConfig{StatusCode: new(strconv.Itoa(a.response.Status)), ContentType: new(string(a.response.ContentType))}
		if a.response.Body != "" {
			config.MessageBody = &a.response.Body
		}
		return []types.Action{{Type: types.ActionTypeEnumFixedResponse, FixedResponseConfig: config}}
	}
	config := &types.ForwardActionConfig{TargetGroupStickinessConfig: &types.TargetGroupStickinessConfig{Enabled: new(a.stickiness > 0)}}
	if a.stickiness > 0 {
		config.TargetGroupStickinessConfig.DurationSeconds = new(int32(a.stickiness / time.Second))
	}
	for _, s := range a.shares {
		config.TargetGroups = append(config.TargetGroups, types.TargetGroupTuple{TargetGroupArn: new(s.group.arn), Weight: new(int32(s.weight))})
	}
	return []types.Action{{Type: types.ActionTypeEnumForward, ForwardConfig: config}}
}

func (a action) equal(other action) bool { return a.String() == other.String() }

// partOf is the fraction of the requests that a group gets.
func (a action) partOf(g *group) float64 {
	own, total := 0, 0
	for _, s := range a.shares {
		if total += s.weight; s.group == g {
			own = s.weight
		}
	}
	return float64(own) / float64(max(total, 1))
}

func (a action) String() string {
	parts := slices.Clone(a.others)
	if r := a.redirect; r != nil {
		parts = append(parts, fmt.Sprintf("redirect %s to %s://%s:%s%s?%s", strings.TrimPrefix(string(r.status), "HTTP_"), r.protocol, r.host, r.port, r.path, r.query))
	}
	if r := a.response; r != nil {
		parts = append(parts, fmt.Sprintf("respond %d %s %q", r.Status, r.ContentType, r.Body))
	}
	for i, s := range a.shares {
		text := s.group.label
		if len(a.shares) > 1 || s.weight == 0 {
			text += fmt.Sprintf(" (weight %d)", s.weight)
		}
		if i == 0 {
			text = "forward to " + text
		}
		parts = append(parts, text)
	}
	if a.stickiness > 0 {
		parts = append(parts, "sticky for "+a.stickiness.String())
	}
	return strings.Join(parts, ", ")
}
