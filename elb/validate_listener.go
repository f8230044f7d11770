package elb

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
)

const maxVerifyingListeners = 2

var listenerProtocols = map[BalancerType][]Protocol{
	Application: {HTTP, HTTPS},
	Network:     {TCP, TLS, UDP, TCPUDP, QUIC, TCPQUIC},
	Gateway:     {GENEVE},
}

// listenerScope is what a listener's actions must suit. Protocol and port are zero
// where they are not known, as on another owner's listener.
type listenerScope struct {
	path     string
	balancer *balancerScope
	protocol Protocol
	port     int
	// first and last bound its rules' priorities.
	first, last int
}

func (v *validator) listener(path string, b *balancerScope, l *Listener) {
	scope := listenerScope{path: path, balancer: b, port: l.Port, first: 1, last: maxPriority}
	if b.kind == Gateway {
		v.without(path, "the listener of "+b.kind.title(), optional{"Port", l.Port != 0})
	} else if v.port(path+".Port", l.Port) {
		v.unique(path+".Port", b.path, strconv.Itoa(l.Port), "give each listener of a balancer its own port")
	}
	if allowed := listenerProtocols[b.kind]; l.Protocol == "" || slices.Contains(allowed, l.Protocol) {
		scope.protocol = l.Protocol
		v.listenerCertificates(path, b, l)
	} else {
		v.problems.Add(path+".Protocol", fmt.Sprintf("%s does not listen on %q", b.kind.title(), l.Protocol), fmt.Sprintf("use one of %q, or change the balancer's Type", allowed))
	}
	if scope.protocol != "" {
		v.listenerSettings(path, b, l)
	}
	v.action(path+".Default", scope, l.Default)
	v.attributes(path, listenerKind, b.kind, l.Attributes)
	v.tags(path, l.Tags)
	switch {
	case len(l.Rules) == 0:
	case b.kind == Gateway:
		v.without(path, b.kind.title(), optional{"Rules", true})
	case b.kind == Network && b.spec.addressing() == IPv4Only:
		v.problems.Add(path+".Rules", "a Network Load Balancer has rules only if it takes both versions of IP", "set its Addressing to DualStack, or take the rules out")
	default:
		v.rules(scope, l.Rules)
	}
}

func (v *validator) listenerCertificates(path string, b *balancerScope, l *Listener) {
	const name = "set it with elb.ManagedCertificate or elb.ExistingCertificate"
	plain, listener := l.Protocol != "" && !l.Protocol.secure(), fmt.Sprintf("a listener on %s", l.Protocol)
	switch {
	case l.Protocol == "":
		v.problems.Add(path+".Certificate", "without one, port 443 would serve plain HTTP", name+", or set Protocol to HTTP if you mean that")
	case !plain && l.Certificate.IsZero():
		v.problems.Add(path+".Certificate", listener+" needs a certificate", name)
	case plain && !l.Certificate.IsZero():
		v.problems.Add(path+".Certificate", listener+" takes no certificate", "leave Protocol unset, or take the certificate out")
	case plain && l.TLSPolicy != "":
		v.problems.Add(path+".TLSPolicy", listener+" takes no TLS policy", "add a certificate, or take the policy out")
	case !plain:
		v.certificateValue(path+".Certificate", l.Certificate)
		v.coverage(path, b, l)
	}
	if plain && len(l.ExtraCertificates) > 0 {
		v.problems.Add(path+".ExtraCertificates", listener+" takes no certificates", "set Certificate too, or take these out")
	}
	v.extraCertificates(path, l.ExtraCertificates)
}

func (v *validator) listenerSettings(path string, b *balancerScope, l *Listener) {
	idles := l.Protocol.hasIdleTimeout()
	v.without(path, fmt.Sprintf("a listener on %s", l.Protocol), optional{"ALPN", l.ALPN != "" && l.Protocol != TLS},
		optional{"MutualTLS", l.MutualTLS != nil && l.Protocol != HTTPS}, optional{"IdleTimeout", l.IdleTimeout != 0 && !idles})
	oneOf(v, path+".ALPN", l.ALPN, HTTP1Only, HTTP2Only, HTTP2Optional, HTTP2Preferred)
	if idles && l.IdleTimeout != 0 {
		v.seconds(path+".IdleTimeout", l.IdleTimeout, time.Minute, 6000*time.Second)
	}
	if l.MutualTLS != nil && l.Protocol == HTTPS {
		v.mutualTLS(path+".MutualTLS", b, l.MutualTLS)
	}
}

func (v *validator) mutualTLS(path string, b *balancerScope, m *MutualTLS) {
	if m.TrustStoreARN == "" {
		v.without(path, "mutual TLS without a trust store", optional{"AllowExpired", m.AllowExpired}, optional{"AdvertiseAuthorities", m.AdvertiseAuthorities})
		return
	}
	v.arn(path+".TrustStoreARN", m.TrustStoreARN, trustStoreARNs)
	if b.verifying++; b.verifying > maxVerifyingListeners {
		v.problems.Add(path+".TrustStoreARN", fmt.Sprintf("AWS lets %d listeners of a balancer verify clients", maxVerifyingListeners),
			"move the listener to another balancer, or let its targets check the certificates")
	}
}

func (v *validator) sharedListener(path string, l *SharedListener) {
	b := &balancerScope{path: path, name: l.ARN, kind: Application}
	if v.arn(path+".ARN", l.ARN, listenerARNs) {
		v.unique(path+".ARN", "shared listeners", l.ARN, "list each listener once, with all of its rules")
		b.name = strings.Replace(l.ARN[:strings.LastIndexByte(l.ARN, '/')], ":listener/", ":loadbalancer/", 1)
	}
	if v.shared[b.name] == nil {
		v.shared[b.name] = b
	}
	scope := listenerScope{path: path, balancer: v.shared[b.name], first: 1, last: maxPriority}
	if !v.between(path+".FirstPriority", l.FirstPriority, 1, maxPriority) {
		v.between(path+".LastPriority", l.LastPriority, 1, maxPriority)
	} else if v.between(path+".LastPriority", l.LastPriority, l.FirstPriority, maxPriority) {
		scope.first, scope.last = l.FirstPriority, l.LastPriority
	}
	if room := scope.last - scope.first + 1; len(l.Rules) > room {
		v.problems.Add(path+".Rules", fmt.Sprintf("there are %d rules, and the range has room for %d", len(l.Rules), room),
			"widen the range, and leave some spare for rules that are built beside old ones")
	}
	v.rules(scope, l.Rules)
	for i, value := range l.ExtraCertificates {
		at := fmt.Sprintf("%s.ExtraCertificates[%d]", path, i)
		if _, own := v.spec.ownCertificate(value); !own {
			v.problems.Add(at, "on another owner's listener, the stack can tell only its own certificates from the others", "declare it in Certificates, and name it with elb.ManagedCertificate")
			continue
		}
		v.certificateValue(at, value)
		v.unique(at, path+" certificates", v.spec.entryLabel(value), "list it once")
	}
}
