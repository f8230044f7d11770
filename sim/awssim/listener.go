package awssim

import (
	"cmp"
	"slices"
	"strings"

	"github.com/interlock/interlock/sim"
)

type listener struct {
	resource
	frontend
	balancer *balancer
	fallback *rule    // the default rule
	rules    []*rule  // the others, by priority
	extras   []string // the SNI list, sorted; never changed in place
}

// A frontend is how a listener takes connections.
type frontend struct {
	port                int
	protocol            sim.Protocol
	certificate, policy string
}

const defaultPolicy = "ELBSecurityPolicy-2016-08"

// policies lists security policies without their common prefix.
var policies = strings.Fields(`
	2015-05 2016-08 TLS-1-0-2015-04 TLS-1-1-2017-01 TLS-1-2-2017-01 TLS-1-2-Ext-2018-06
	FS-2018-06 FS-1-1-2019-08 FS-1-2-2019-08 FS-1-2-Res-2019-08 FS-1-2-Res-2020-10
	TLS13-1-0-2021-06 TLS13-1-1-2021-06 TLS13-1-2-2021-06 TLS13-1-3-2021-06
	TLS13-1-2-Res-2021-06 TLS13-1-2-Ext1-2021-06 TLS13-1-2-Ext2-2021-06
	TLS13-1-0-FIPS-2023-04 TLS13-1-1-FIPS-2023-04 TLS13-1-2-FIPS-2023-04 TLS13-1-3-FIPS-2023-04
	TLS13-1-2-Res-FIPS-2023-04 TLS13-1-2-Ext0-FIPS-2023-04 TLS13-1-2-Ext1-FIPS-2023-04 TLS13-1-2-Ext2-FIPS-2023-04
	TLS13-1-0-PQ-2025-09 TLS13-1-2-PQ-2025-09 TLS13-1-3-PQ-2025-09
	TLS13-1-2-Res-PQ-2025-09 TLS13-1-2-Ext1-PQ-2025-09 TLS13-1-2-Ext2-PQ-2025-09`)

func (c *Cloud) findListener(arn string) (*listener, *failure) {
	return find(listenerKind, c.listeners, arn)
}

func (b *balancer) listenerOn(port int) *listener {
	if i := slices.IndexFunc(b.listeners, func(l *listener) bool { return l.port == port }); i >= 0 {
		return b.listeners[i]
	}
	return nil
}

type wireListenerSettings struct {
	Port                 *int
	Protocol             sim.Protocol
	SslPolicy            string
	Certificates         []wireCertificate
	AlpnPolicy           []none
	MutualAuthentication *mutualAuthentication
	DefaultActions       []wireAction
}

type wireCertificate struct {
	CertificateArn string
	IsDefault      *bool
}

type mutualAuthentication struct{ Mode string }

// parseFrontend returns fe with the fields that the request gives. It passes a
// certificate that is merely too new, which counts only if nothing else is wrong.
func (c *Cloud) parseFrontend(in wireListenerSettings, fe frontend) (frontend, *failure) {
	fe.port, fe.protocol = valueOr(in.Port, fe.port), cmp.Or(in.Protocol, fe.protocol)
	if f := cmp.Or(
		checkRange("Port", fe.port, 1, 65535),
		checkOneOf("Listener protocol", fe.protocol, sim.HTTP, sim.HTTPS),
	); f != nil {
		return fe, f
	}
	if fe.protocol == sim.HTTP {
		if len(in.Certificates) > 0 || in.SslPolicy != "" || in.MutualAuthentication != nil {
			return fe, invalid("A certificate, security policy or mutual authentication cannot be specified for HTTP listeners")
		}
		return frontend{port: fe.port, protocol: sim.HTTP}, nil
	}

	if len(in.Certificates) > 1 {
		return fe, refuse("TooManyCertificates", "Only one default certificate can be specified")
	}
	for _, cert := range in.Certificates {
		if f := c.checkCertificate(cert); f != nil && f.refusal == Rejected {
			return fe, f
		}
		fe.certificate = cert.CertificateArn
	}
	fe.policy = cmp.Or(in.SslPolicy, fe.policy)
	policy, prefixed := strings.CutPrefix(fe.policy, "ELBSecurityPolicy-")
	switch {
	case fe.certificate == "":
		return fe, invalid("A certificate must be specified for HTTPS listeners") // reported
	case fe.policy == "":
		return fe, invalid("A security policy must be specified when a listener changes to HTTPS")
	case !prefixed || !slices.Contains(policies, policy):
		return fe, refuse("SSLPolicyNotFound", "SSL policy '%s' not found", fe.policy)
	case in.MutualAuthentication != nil && in.MutualAuthentication.Mode != "off":
		return fe, notSimulated("mutual authentication")
	}
	return fe, nil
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
	fe, badFrontend := c.parseFrontend(in.wireListenerSettings, frontend{policy: defaultPolicy})
	tags, badTags := parseTags(in.Tags)
	act, badAction := c.parseActions(in.DefaultActions)
	if f := cmp.Or(badFrontend, badTags, badAction); f != nil {
		return nil, f
	}
	if old := b.listenerOn(fe.port); old != nil {
		if old.frontend != fe || !old.fallback.action.equal(act.Action) {
			return nil, refuse("DuplicateListener", // reported
				"A listener already exists on this port for this load balancer '%s'", b.arn)
		}
		return c.listenerList("", old), c.createAgain(&old.resource, tags)
	}
	if f := cmp.Or(c.checkLimit(LimitListenersPerBalancer, len(b.listeners)+1), c.admit(b, fe, act, nil), c.checkCertificates(in.Certificates)); f != nil {
		return nil, f
	}

	l := &listener{frontend: fe, balancer: b}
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
	fe, f := c.parseFrontend(in.wireListenerSettings, l.frontend)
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
	if f := cmp.Or(c.admit(l.balancer, fe, act, l.fallback), c.checkCertificates(in.Certificates)); f != nil {
		return nil, f
	}
	l.frontend, l.fallback.action = fe, act
	c.commit(l.balancer)
	return c.listenerList("", l), nil
}

func (c *Cloud) deleteListener(in struct{ ListenerArn string }) (*none, *failure) {
	l, f := c.findListener(in.ListenerArn)
	if f != nil {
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
			Port: new(l.port), Protocol: l.protocol, SslPolicy: l.policy, DefaultActions: c.wireActions(l.fallback.action),
		}
		if l.protocol == sim.HTTPS {
			w.Certificates = []wireCertificate{{CertificateArn: l.certificate}}
			w.MutualAuthentication = &mutualAuthentication{"off"}
		}
		return wireListener{w, l.arn, l.balancer.arn}
	}), next}
}
