package awssim

import (
	"cmp"
	"math"
	"regexp"
	"slices"
	"strconv"
	"time"
	"unicode/utf8"
)

// ActionType is the type of an action, as the API names it.
type ActionType string

// The actions that route a request.
const (
	ActionForward       ActionType = "forward"
	ActionRedirect      ActionType = "redirect"
	ActionFixedResponse ActionType = "fixed-response"
)

// Untimed is the [Action.Stickiness] of a Network Load Balancer's forward that
// is sticky and names no duration.
const Untimed time.Duration = math.MaxInt64

// An Action is all that a rule does. Fields for other types are zero.
type Action struct {
	Type       ActionType      // of the action that routes
	Groups     []WeightedGroup // by name
	Stickiness time.Duration   // of the choice of group; zero if disabled
	Redirect   Redirect
	Response   FixedResponse
	Auth       Auth       // zero if the rule has none
	Transforms Transforms // likewise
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
		a.Stickiness == b.Stickiness && a.Redirect == b.Redirect && a.Response == b.Response &&
		a.Auth == b.Auth && a.Transforms == b.Transforms
}

// An action never changes once it is parsed.
type action struct {
	Action
	groups        []*group // in the order of Groups
	order         *int
	staleDuration *int   // sent although stickiness is disabled
	guard         *guard // nil without Auth
	rewriters     rewriters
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

	AuthenticateOidcConfig    *wireOIDC
	AuthenticateCognitoConfig *wireCognito
	JwtValidationConfig       *wireJWT
}

type wireForward struct {
	TargetGroups                []wireWeightedGroup
	TargetGroupStickinessConfig *wireStickiness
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

// check refuses what is wrong with an action of any type.
func (in wireAction) check() *failure {
	if f := cmp.Or(
		checkOneOf("Action type", in.Type, ActionForward, ActionRedirect, ActionFixedResponse, ActionOIDC, ActionCognito, ActionJWT),
		checkRange("Action order", valueOr(in.Order, 1), 1, 50000),
	); f != nil {
		return f
	}
	if (in.Type == ActionForward) != (in.TargetGroupArn != "" || in.ForwardConfig != nil) ||
		(in.Type == ActionRedirect) != (in.RedirectConfig != nil) ||
		(in.Type == ActionFixedResponse) != (in.FixedResponseConfig != nil) ||
		(in.Type == ActionOIDC) != (in.AuthenticateOidcConfig != nil) ||
		(in.Type == ActionCognito) != (in.AuthenticateCognitoConfig != nil) ||
		(in.Type == ActionJWT) != (in.JwtValidationConfig != nil) {
		return invalid("An action of type '%s' must have the configuration of that type and no other", in.Type)
	}
	return nil
}

// parseActions checks all that does not depend on where the actions are put.
// Order decides which comes first, and their place in the list does not.
func (c *Cloud) parseActions(list []wireAction) (*action, *failure) {
	if f := cmp.Or(mapped(list, wireAction.check)...); f != nil {
		return nil, f
	}
	routing := slices.DeleteFunc(slices.Clone(list), wireAction.authenticates)
	switch {
	case len(routing) != 1:
		return nil, invalid("Exactly one forward, redirect or fixed-response action must be specified")
	case len(list) == 1:
		return c.parseRouting(routing[0])
	case len(list) > 2:
		return nil, invalid("At most one authentication action can be specified")
	}
	first, last := list[slices.IndexFunc(list, wireAction.authenticates)], routing[0]
	switch {
	case first.Order == nil || last.Order == nil:
		return nil, invalid("Each action must have an order when there are several")
	case *first.Order >= *last.Order:
		return nil, invalid("The '%s' action must have a higher order than the '%s' action", last.Type, first.Type)
	}
	g, badAuth := parseGuard(first)
	a, badRouting := c.parseRouting(last)
	if f := gravest(badAuth, badRouting); f != nil {
		return nil, f
	}
	for _, to := range a.groups {
		if to.needsHTTP2() {
			return nil, unfitAction("Target group '%s' has the protocol version '%s', which supports only forward actions", to.arn, to.ProtocolVersion)
		}
	}
	a.Auth, a.guard = g.Auth, g
	return a, nil
}

func unfitAction(format string, args ...any) *failure {
	return refuse("InvalidLoadBalancerAction", format, args...)
}

func (c *Cloud) parseRouting(in wireAction) (a *action, f *failure) {
	a = &action{Action: Action{Type: in.Type}, order: in.Order}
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

	stickiness := valueOr(config.TargetGroupStickinessConfig, wireStickiness{})
	if d := valueOr(stickiness.DurationSeconds, 1); d < 1 || d > 604800 {
		return badStickiness()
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
	if f := c.checkLimit(LimitGroupsPerAction, len(list)); f != nil && a.forwardsRequests() {
		return f
	}
	switch {
	case !stickiness.Enabled:
		a.staleDuration = stickiness.DurationSeconds
	case stickiness.DurationSeconds != nil:
		a.Stickiness = time.Duration(*stickiness.DurationSeconds) * time.Second
	case a.forwardsRequests():
		return badStickiness()
	default:
		a.Stickiness = Untimed
	}
	return nil
}

func badStickiness() *failure {
	return invalid("Target group stickiness duration must be between 1 and 604800 seconds") // reported
}

// forwardsRequests tells a forward of an Application Load Balancer from one
// that passes connections or packets on.
func (a *action) forwardsRequests() bool { return a.groups[0].family() == alb }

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
		w.ForwardConfig = c.wireForward(a)
		if len(a.groups) == 1 {
			w.TargetGroupArn = a.groups[0].arn
		}
	case ActionRedirect:
		w.RedirectConfig = a.Redirect.wire()
	case ActionFixedResponse:
		w.FixedResponseConfig = &wireFixedResponse{strconv.Itoa(a.Response.Status), a.Response.ContentType, a.Response.Body}
	}
	if a.guard != nil {
		return shuffled(c, []wireAction{c.wireGuard(a.guard), w})
	}
	return []wireAction{w}
}

// wireForward follows recorded replies: only an Application Load Balancer gives
// a lone group a weight, and a Gateway Load Balancer says nothing of stickiness.
func (c *Cloud) wireForward(a *action) *wireForward {
	groups := make([]wireWeightedGroup, len(a.groups))
	for i, g := range a.groups {
		groups[i].TargetGroupArn = g.arn
		if len(groups) > 1 || a.forwardsRequests() {
			groups[i].Weight = &a.Groups[i].Weight
		}
	}
	stickiness := &wireStickiness{a.Stickiness > 0, a.staleDuration}
	switch {
	case a.groups[0].family() == gwlb:
		stickiness = nil
	case a.Stickiness > 0 && a.Stickiness != Untimed:
		stickiness.DurationSeconds = new(seconds(a.Stickiness))
	case a.forwardsRequests() && a.staleDuration == nil && !c.opts.NoShuffle && c.rand.IntN(2) == 0:
		stickiness.DurationSeconds = new(3600) // as some real replies have it
	}
	return &wireForward{shuffled(c, groups), stickiness}
}
