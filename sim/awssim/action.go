package awssim

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"time"
	"unicode/utf8"
)

// ActionType is the type of an action, as the API names it.
type ActionType string

// The actions that are simulated.
const (
	ActionForward       ActionType = "forward"
	ActionRedirect      ActionType = "redirect"
	ActionFixedResponse ActionType = "fixed-response"
)

// An Action is what a rule does. Fields for other types are zero.
type Action struct {
	Type       ActionType
	Groups     []WeightedGroup // by name
	Stickiness time.Duration   // of the choice of group; zero if disabled
	Redirect   Redirect
	Response   FixedResponse
}

// A WeightedGroup is one destination of a forward.
type WeightedGroup struct {
	Name   string
	Weight int
}

// A FixedResponse is an answer that the balancer gives by itself.
type FixedResponse struct {
	Status            int
	ContentType, Body string
}

func (a Action) equal(b Action) bool {
	return a.Type == b.Type && slices.Equal(a.Groups, b.Groups) &&
		a.Stickiness == b.Stickiness && a.Redirect == b.Redirect && a.Response == b.Response
}

// An action never changes once it is parsed.
type action struct {
	Action
	groups        []*group // in the order of Groups
	order         *int
	staleDuration *int // sent although stickiness is disabled
}

func (a *action) names(g *group) bool { return slices.Contains(a.groups, g) }

// splitsSessions reports whether a client can be sent to a different group
// each time, which would defeat a sticky group.
func (a *action) splitsSessions() bool { return len(a.groups) > 1 && a.Stickiness == 0 }

type wireAction struct {
	Type                ActionType
	Order               *int
	TargetGroupArn      string
	ForwardConfig       *wireForward
	RedirectConfig      *wireRedirect
	FixedResponseConfig *wireFixedResponse
}

type wireForward struct {
	TargetGroups                []wireWeightedGroup
	TargetGroupStickinessConfig wireStickiness
}

type wireWeightedGroup struct {
	TargetGroupArn string
	Weight         *int
}

type wireStickiness struct {
	Enabled         bool
	DurationSeconds *int
}

type wireFixedResponse struct{ StatusCode, ContentType, MessageBody string }

// parseActions checks all that does not depend on where the action is put.
func (c *Cloud) parseActions(list []wireAction) (*action, *failure) {
	for _, in := range list {
		if slices.Contains([]ActionType{"authenticate-oidc", "authenticate-cognito", "jwt-validation"}, in.Type) {
			return nil, notSimulated("actions of type '%s'", in.Type)
		}
	}
	if len(list) != 1 {
		return nil, invalid("Exactly one forward, redirect or fixed-response action must be specified")
	}
	in := list[0]
	f := cmp.Or(
		checkOneOf("Action type", in.Type, ActionForward, ActionRedirect, ActionFixedResponse),
		checkRange("Action order", valueOr(in.Order, 1), 1, 50000),
	)
	if f != nil {
		return nil, f
	}
	if (in.Type == ActionForward) != (in.TargetGroupArn != "" || in.ForwardConfig != nil) ||
		(in.Type == ActionRedirect) != (in.RedirectConfig != nil) ||
		(in.Type == ActionFixedResponse) != (in.FixedResponseConfig != nil) {
		return nil, invalid("An action of type '%s' must have the configuration of that type and no other", in.Type)
	}
	a := &action{Action: Action{Type: in.Type}, order: in.Order}
	switch in.Type {
	case ActionForward:
		f = c.parseForward(in, a)
	case ActionRedirect:
		a.Redirect, f = parseRedirect(*in.RedirectConfig)
	case ActionFixedResponse:
		a.Response, f = parseFixedResponse(*in.FixedResponseConfig)
	}
	return a, f
}

func (c *Cloud) parseForward(in wireAction, a *action) *failure {
	config := valueOr(in.ForwardConfig, wireForward{TargetGroups: []wireWeightedGroup{{TargetGroupArn: in.TargetGroupArn}}})
	list := config.TargetGroups
	if len(list) == 0 {
		return invalid("A forward action must have at least one target group")
	}
	if in.TargetGroupArn != "" && (len(list) > 1 || list[0].TargetGroupArn != in.TargetGroupArn) {
		return invalid("TargetGroupArn can accompany ForwardConfig only if both name the same single target group")
	}
	if f := c.checkLimit(LimitGroupsPerAction, len(list)); f != nil {
		return f
	}

	if s := config.TargetGroupStickinessConfig; s.Enabled || s.DurationSeconds != nil {
		duration := valueOr(s.DurationSeconds, 0)
		if duration < 1 || duration > 604800 {
			return invalid("Target group stickiness duration must be between 1 and 604800 seconds") // reported
		}
		if s.Enabled {
			a.Stickiness = time.Duration(duration) * time.Second
		} else {
			a.staleDuration = &duration
		}
	}

	weights := map[string]int{}
	for _, w := range list {
		if _, ok := weights[w.TargetGroupArn]; ok {
			return invalid("You cannot specify the same target group multiple times in the target group list") // reported
		}
		if w.Weight == nil && len(list) > 1 {
			return invalid("Each target group must have a weight when there are several")
		}
		weights[w.TargetGroupArn] = valueOr(w.Weight, 1)
		if f := checkRange("Target group weight", weights[w.TargetGroupArn], 0, 999); f != nil {
			return f
		}
	}
	for _, w := range list {
		g, f := c.findGroup(w.TargetGroupArn)
		if f != nil {
			return f
		}
		a.groups = append(a.groups, g)
	}
	slices.SortFunc(a.groups, func(x, y *group) int { return cmp.Compare(x.Name, y.Name) })
	a.Groups = mapped(a.groups, func(g *group) WeightedGroup { return WeightedGroup{g.Name, weights[g.arn]} })
	return nil
}

var fixedStatus = regexp.MustCompile(`^[245]\d\d$`)

func parseFixedResponse(in wireFixedResponse) (FixedResponse, *failure) {
	status, err := strconv.Atoi(in.StatusCode)
	r := FixedResponse{status, in.ContentType, in.MessageBody}
	switch {
	case err != nil || !fixedStatus.MatchString(in.StatusCode):
		return r, invalid("The status code '%s' of a fixed response must be 2XX, 4XX or 5XX", in.StatusCode)
	case utf8.RuneCountInString(r.Body) > 1024:
		return r, invalid("The body of a fixed response can have at most 1024 characters")
	}
	return r, checkOneOf("Content type", cmp.Or(r.ContentType, "text/plain"),
		"text/plain", "text/css", "text/html", "application/javascript", "application/json")
}

func (c *Cloud) wireActions(a *action) []wireAction {
	w := wireAction{Type: a.Type, Order: a.order}
	switch a.Type {
	case ActionForward:
		groups := make([]wireWeightedGroup, len(a.groups))
		for i, g := range a.groups {
			groups[i] = wireWeightedGroup{g.arn, &a.Groups[i].Weight}
		}
		if len(groups) == 1 {
			w.TargetGroupArn = groups[0].TargetGroupArn
		}
		stickiness := wireStickiness{DurationSeconds: a.staleDuration}
		if a.Stickiness > 0 {
			stickiness = wireStickiness{true, new(seconds(a.Stickiness))}
		} else if a.staleDuration == nil && !c.opts.NoShuffle && c.rand.IntN(2) == 0 {
			stickiness.DurationSeconds = new(3600) // as some real replies have it
		}
		w.ForwardConfig = &wireForward{shuffled(c, groups), stickiness}
	case ActionRedirect:
		w.RedirectConfig = a.Redirect.wire()
	case ActionFixedResponse:
		w.FixedResponseConfig = &wireFixedResponse{strconv.Itoa(a.Response.Status), a.Response.ContentType, a.Response.Body}
	}
	return []wireAction{w}
}
