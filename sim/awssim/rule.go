package awssim

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
)

type rule struct {
	resource
	listener   *listener
	priority   int         // 0 for the default rule
	conditions []Condition // replaced on change, like action, so a plane may share them
	action     *action
}

func (r *rule) isDefault() bool { return r.priority == 0 }

// allRules is in the order of evaluation.
func (l *listener) allRules() []*rule { return append(slices.Clone(l.rules), l.fallback) }

func (l *listener) sortRules() {
	slices.SortFunc(l.rules, func(a, b *rule) int { return cmp.Compare(a.priority, b.priority) })
}

// rules yields the rules of all listeners, default ones included.
func (b *balancer) rules(yield func(*rule) bool) {
	for _, l := range b.listeners {
		for _, r := range l.allRules() {
			if !yield(r) {
				return
			}
		}
	}
}

func (c *Cloud) findRule(arn string) (*rule, *failure) {
	return find(ruleKind, c.rules, arn)
}

func (c *Cloud) findEditableRule(arn string) (*rule, *failure) {
	r, f := c.findRule(arn)
	if f == nil && r.isDefault() {
		f = refuse("OperationNotPermitted", "Default rule '%s' cannot be modified or deleted", arn)
	}
	return r, f
}

func (b *balancer) checkTakesRules() *failure {
	if b.family == gwlb || b.family == nlb && b.addressType == "ipv4" {
		return misconfigured("Rules need an Application Load Balancer or a dualstack Network Load Balancer")
	}
	return nil
}

// admitRule reports whether a listener can take an action in a new rule, or in
// place of an old rule's.
func (c *Cloud) admitRule(l *listener, a *action, replacing *rule) *failure {
	return cmp.Or(a.Auth.Type.checkProtocol(l.protocol), a.checkTransforms(l.balancer), c.admit(l.balancer, l.frontend, a, replacing))
}

func checkPriority(priority int) *failure { return checkRange("Priority", priority, 1, 50000) }

func priorityInUse(priority int) *failure {
	return refuse("PriorityInUse", "Priority '%d' is currently in use", priority) // reported
}

type wireRuleSettings struct {
	Conditions []wireCondition
	Actions    []wireAction
	Transforms []wireTransform
}

type createRuleInput struct {
	wireRuleSettings
	ListenerArn string
	Priority    int
	Tags        []pair
}

func (c *Cloud) createRule(in createRuleInput) (*ruleList, *failure) {
	l, f := c.findListener(in.ListenerArn)
	if f != nil {
		return nil, f
	}
	conditions, badConditions := c.parseConditions(l.balancer, in.Conditions)
	tags, badTags := parseTags(in.Tags)
	act, badAction := c.parseActions(in.Actions)
	transforms, badTransforms := parseTransforms(in.Transforms)
	if f := cmp.Or(l.balancer.checkTakesRules(), checkPriority(in.Priority), badConditions, badTags, badTransforms, badAction); f != nil {
		return nil, f
	}
	act = act.with(transforms)
	for _, old := range l.rules {
		if old.priority == in.Priority {
			// A client that resends a create cannot yet see that the first one worked.
			resent := old.hidden && maps.Equal(old.tags, tags) && old.action.equal(act.Action) &&
				slices.EqualFunc(old.conditions, conditions, Condition.equal)
			return nil, priorityInUse(in.Priority).transientIf(resent)
		}
	}
	b, count := l.balancer, 1
	for _, other := range b.listeners {
		count += len(other.rules)
	}
	if f := cmp.Or(c.checkLimit(LimitRulesPerBalancer, count), c.admitRule(l, act, nil)); f != nil {
		return nil, f
	}

	r := &rule{listener: l, priority: in.Priority, conditions: conditions, action: act}
	c.create(&r.resource, ruleKind, l.path(), tags)
	c.rules[r.arn] = r
	l.rules = append(l.rules, r)
	l.sortRules()
	c.commit(b)
	return c.ruleList("", r), nil
}

type describeRulesInput struct {
	paging
	ListenerArn string
	RuleArns    []string
}

func (c *Cloud) describeRules(in describeRulesInput) (*ruleList, *failure) {
	if (in.ListenerArn == "") == (len(in.RuleArns) == 0) {
		return nil, invalid("You must specify either rule ARNs or a listener ARN")
	}
	if in.ListenerArn == "" {
		found, f := batch(c, in.RuleArns, c.findRule)
		return c.ruleList("", found...), f
	}
	l, f := c.findListener(in.ListenerArn)
	if f != nil {
		return nil, f
	}
	found, next, f := listing(c, in.paging, l.allRules())
	return c.ruleList(next, found...), f
}

type modifyRuleInput struct {
	wireRuleSettings
	RuleArn         string
	ResetTransforms *bool
}

// modifyRule keeps what the request omits. An empty list counts as omitted.
func (c *Cloud) modifyRule(in modifyRuleInput) (*ruleList, *failure) {
	r, f := c.findEditableRule(in.RuleArn)
	if f != nil {
		return nil, f
	}
	conditions, act, transforms := r.conditions, r.action, r.action.Transforms
	switch {
	case in.ResetTransforms != nil && in.Transforms != nil:
		return nil, invalid("You cannot specify both Transforms and ResetTransforms")
	case valueOr(in.ResetTransforms, false), len(in.Transforms) > 0:
		if transforms, f = parseTransforms(in.Transforms); f != nil {
			return nil, f
		}
	}
	if len(in.Conditions) > 0 {
		if conditions, f = c.parseConditions(r.listener.balancer, in.Conditions); f != nil {
			return nil, f
		}
	}
	if len(in.Actions) > 0 {
		r.action.lendSecret(in.Actions)
		if act, f = c.parseActions(in.Actions); f != nil {
			return nil, f
		}
	}
	act = act.with(transforms)
	if f := c.admitRule(r.listener, act, r); f != nil {
		return nil, f
	}
	r.conditions, r.action = conditions, act
	c.commit(r.listener.balancer)
	return c.ruleList("", r), nil
}

type setRulePrioritiesInput struct {
	RulePriorities []struct {
		RuleArn  string
		Priority int
	}
}

// setRulePriorities judges only the resulting order, so one call can swap.
func (c *Cloud) setRulePriorities(in setRulePrioritiesInput) (*ruleList, *failure) {
	if len(in.RulePriorities) == 0 {
		return nil, invalid("At least one rule priority must be specified")
	}
	var moved []*rule
	taken := map[int]bool{}
	for _, p := range in.RulePriorities {
		r, f := c.findEditableRule(p.RuleArn)
		switch f = cmp.Or(checkPriority(p.Priority), f); {
		case f != nil:
			return nil, f
		case taken[p.Priority]:
			return nil, invalid("Priority '%d' was provided multiple times", p.Priority)
		case slices.Contains(moved, r):
			return nil, invalid("Rule '%s' was provided multiple times", r.arn)
		case len(moved) > 0 && r.listener != moved[0].listener:
			return nil, invalid("All rules must belong to the same listener")
		}
		moved, taken[p.Priority] = append(moved, r), true
	}
	l := moved[0].listener
	for _, r := range l.rules {
		if taken[r.priority] && !slices.Contains(moved, r) {
			return nil, priorityInUse(r.priority)
		}
	}
	for i, r := range moved {
		r.priority = in.RulePriorities[i].Priority
	}
	l.sortRules()
	c.commit(l.balancer)
	return c.ruleList("", shuffled(c, moved)...), nil
}

func (c *Cloud) deleteRule(in struct{ RuleArn string }) (*none, *failure) {
	r, f := c.findEditableRule(in.RuleArn)
	if f != nil {
		return nil, f
	}
	delete(c.rules, r.arn)
	r.listener.rules = without(r.listener.rules, r)
	c.commit(r.listener.balancer)
	return &none{}, nil
}

type wireRule struct {
	wireRuleSettings
	RuleArn, Priority string
	IsDefault         bool
}

type ruleList struct {
	Rules      []wireRule
	NextMarker string
}

func (c *Cloud) ruleList(next string, rules ...*rule) *ruleList {
	return &ruleList{mapped(rules, func(r *rule) wireRule {
		priority := "default"
		if !r.isDefault() {
			priority = strconv.Itoa(r.priority)
		}
		conditions := shuffled(c, mapped(r.conditions, c.wireCondition))
		return wireRule{wireRuleSettings{conditions, c.wireActions(r.action), c.wireTransforms(r.action.Transforms)}, r.arn, priority, r.isDefault()}
	}), next}
}
