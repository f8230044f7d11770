package awssim

import (
	"cmp"
	"reflect"
	"slices"
)

type listener struct {
	resource
	frontend
	balancer *balancer
	fallback *rule    // the default rule
	rules    []*rule  // the others, by priority
	extras   []string // the SNI list, sorted; never changed in place

	attributes map[string]string
}

func (c *Cloud) findListener(arn string) (*listener, *failure) {
	return find(listenerKind, c.listeners, arn)
}

func (b *balancer) listenerOn(port int) *listener {
	if i := slices.IndexFunc(b.listeners, func(l *listener) bool { return l.port == port }); i >= 0 {
		return b.listeners[i]
	}
	return nil
}

type createListenerInput struct {
	wireListenerSettings
	LoadBalancerArn string
	Tags            []pair
}

func (c *Cloud) createListener(in createListenerInput) (*listenerList, *failure) {
	b, f := c.findBalancer(in.LoadBalancerArn)
	if f != nil {
		return nil, f
	}
	fe, badFrontend := c.parseFrontend(b, in.wireListenerSettings, frontend{policy: defaultPolicy})
	tags, badTags := c.parseTagsFor(b.family, in.Tags)
	act, badAction := c.parseActions(in.DefaultActions)
	if f := cmp.Or(badFrontend, badTags, badAction); f != nil {
		return nil, f
	}
	if old := b.listenerOn(fe.port); old != nil {
		if !reflect.DeepEqual(old.frontend, fe) || !old.fallback.action.equal(act.Action) {
			return nil, refuse("DuplicateListener", // reported
				"A listener already exists on this port for this load balancer '%s'", b.arn)
		}
		return c.listenerList("", old), c.createAgain(&old.resource, tags)
	}
	if b.family != gwlb { // whose one listener holds the only port there is
		f = c.checkLimit(b.family.listeners, len(b.listeners)+1)
	}
	if f := gravest(f, b.checkVerifiers(fe, nil), c.admitAction(b, fe, act, nil, nil), c.checkCertificates(in.Certificates)); f != nil {
		return nil, f
	}

	l := &listener{frontend: fe, balancer: b, attributes: listenerAttributes[fe.protocol].defaults()}
	c.create(&l.resource, listenerKind, b.path(), tags)
	l.fallback = &rule{listener: l, action: act}
	c.create(&l.fallback.resource, ruleKind, l.path(), map[string]string{})
	c.listeners[l.arn], c.rules[l.fallback.arn] = l, l.fallback
	b.listeners = append(b.listeners, l)
	c.commit(b)
	return c.listenerList("", l), nil
}

type describeListenersInput struct {
	paging
	LoadBalancerArn string
	ListenerArns    []string
}

func (c *Cloud) describeListeners(in describeListenersInput) (*listenerList, *failure) {
	if (in.LoadBalancerArn == "") == (len(in.ListenerArns) == 0) {
		return nil, invalid("You must specify either listener ARNs or a load balancer ARN")
	}
	if in.LoadBalancerArn == "" {
		found, f := batch(c, in.ListenerArns, c.findListener)
		return c.listenerList("", found...), f
	}
	b, f := c.findBalancer(in.LoadBalancerArn)
	if f != nil {
		return nil, f
	}
	found, next, f := listing(c, in.paging, b.listeners)
	return c.listenerList(next, found...), f
}

type modifyListenerInput struct {
	wireListenerSettings
	ListenerArn string
}

func (c *Cloud) modifyListener(in modifyListenerInput) (*listenerList, *failure) {
	l, f := c.findListener(in.ListenerArn)
	if f != nil {
		return nil, f
	}
	fe, f := c.parseFrontend(l.balancer, in.wireListenerSettings, l.frontend)
	if f != nil {
		return nil, f
	}
	if other := l.balancer.listenerOn(fe.port); other != nil && other != l {
		return nil, invalid("Listener port '%d' is already in use", fe.port) // reported
	}
	for _, r := range l.rules {
		if f := r.action.checkFrontend(fe); f != nil {
			return nil, f
		}
	}
	act := l.fallback.action
	if len(in.DefaultActions) > 0 {
		if act, f = c.parseActions(in.DefaultActions); f != nil {
			return nil, f
		}
	}
	if fe.port != l.port {
		f = l.checkUnused()
	}
	admission := c.admitAction(l.balancer, fe, act, l.namedGroups(l.fallback), l.fallback)
	if f := gravest(f, l.balancer.checkVerifiers(fe, l), admission, c.checkCertificates(in.Certificates)); f != nil {
		return nil, f
	}
	l.attributes = listenerAttributes[fe.protocol].carryOver(l.attributes)
	l.frontend, l.fallback.action = fe, act
	c.commit(l.balancer)
	return c.listenerList("", l), nil
}

func (c *Cloud) deleteListener(in struct{ ListenerArn string }) (*none, *failure) {
	l, f := c.findListener(in.ListenerArn)
	if f != nil {
		return nil, f
	}
	if f := l.checkUnused(); f != nil {
		return nil, f
	}
	c.removeListener(l)
	c.commit(l.balancer)
	return &none{}, nil
}

func (c *Cloud) removeListener(l *listener) {
	for _, r := range l.allRules() {
		delete(c.rules, r.arn)
	}
	delete(c.listeners, l.arn)
	l.balancer.listeners = without(l.balancer.listeners, l)
}

type wireListener struct {
	wireListenerSettings
	ListenerArn, LoadBalancerArn string
}

type listenerList struct {
	Listeners  []wireListener
	NextMarker string
}

func (c *Cloud) listenerList(next string, listeners ...*listener) *listenerList {
	return &listenerList{mapped(listeners, func(l *listener) wireListener {
		w := wireListenerSettings{
			Port: unlessZero(l.port), Protocol: l.protocol, SslPolicy: l.policy, DefaultActions: c.wireActions(l.fallback.action),
			MutualAuthentication: c.wireMutualTLS(l.frontend),
		}
		if l.alpn != "" {
			w.AlpnPolicy = []string{l.alpn}
		}
		if endsTLS(l.protocol) {
			w.Certificates = []wireCertificate{{CertificateArn: l.certificate}}
		}
		return wireListener{w, l.arn, l.balancer.arn}
	}), next}
}
