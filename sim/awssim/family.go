package awssim

import "github.com/interlock/interlock/sim"

// Protocols that listeners and groups have, but no request.
const (
	tcpUDP  sim.Protocol = "TCP_UDP"
	quic    sim.Protocol = "QUIC"
	tcpQUIC sim.Protocol = "TCP_QUIC"
)

// A family is a type of load balancer.
type family struct {
	name, inARN  string
	protocols    []sim.Protocol // of its groups and, but for a gateway, of its listeners
	addressTypes []string
	attributes   attributeSet

	balancers, listeners, certificates, targetsPerZone Limit
}

var (
	alb = &family{
		name: "application", inARN: "app", attributes: applicationAttributes,
		protocols:    []sim.Protocol{sim.HTTP, sim.HTTPS},
		addressTypes: []string{"ipv4", "dualstack", "dualstack-without-public-ipv4"},
		balancers:    LimitBalancers, listeners: LimitListenersPerBalancer, certificates: LimitCertificatesPerBalancer,
	}
	nlb = &family{
		name: "network", inARN: "net", attributes: networkAttributes,
		protocols:    []sim.Protocol{sim.TCP, sim.TLS, sim.UDP, tcpUDP, quic, tcpQUIC},
		addressTypes: []string{"ipv4", "dualstack"},
		balancers:    LimitNetworkBalancers, listeners: LimitListenersPerNetworkBalancer,
		certificates: LimitCertificatesPerNetworkBalancer, targetsPerZone: LimitTargetsPerNetworkZone,
	}
	gwlb = &family{
		name: "gateway", inARN: "gwy", attributes: gatewayAttributes,
		protocols:    []sim.Protocol{sim.GENEVE},
		addressTypes: []string{"ipv4", "dualstack"},
		balancers:    LimitGatewayBalancers, targetsPerZone: LimitTargetsPerGatewayZone,
	}

	families = map[string]*family{alb.name: alb, nlb.name: nlb, gwlb.name: gwlb}
)

// noProtocol is that of a gateway's listener, and of a group of functions.
const noProtocol sim.Protocol = ""

var streams = []sim.Protocol{sim.TCP, sim.TLS, sim.HTTP, sim.HTTPS}

// listenerProtocols says what each kind of listener takes from clients, and which
// groups it can forward to.
var listenerProtocols = map[sim.Protocol]struct{ requests, groups []sim.Protocol }{
	sim.HTTP:   {[]sim.Protocol{sim.HTTP}, []sim.Protocol{sim.HTTP, sim.HTTPS, noProtocol}},
	sim.HTTPS:  {[]sim.Protocol{sim.HTTPS}, []sim.Protocol{sim.HTTP, sim.HTTPS, noProtocol}},
	sim.TCP:    {streams, []sim.Protocol{sim.TCP, tcpUDP}},
	sim.TLS:    {[]sim.Protocol{sim.TLS, sim.HTTPS}, []sim.Protocol{sim.TCP, sim.TLS}},
	sim.UDP:    {[]sim.Protocol{sim.UDP}, []sim.Protocol{sim.UDP, tcpUDP}},
	tcpUDP:     {append([]sim.Protocol{sim.UDP}, streams...), []sim.Protocol{tcpUDP}},
	quic:       {[]sim.Protocol{sim.UDP}, []sim.Protocol{quic}},
	tcpQUIC:    {append([]sim.Protocol{sim.UDP}, streams...), []sim.Protocol{tcpQUIC}},
	noProtocol: {[]sim.Protocol{sim.GENEVE}, []sim.Protocol{sim.GENEVE}},
}

// endsTLS reports whether a listener with this protocol has certificates.
func endsTLS(p sim.Protocol) bool { return p == sim.HTTPS || p == sim.TLS }

// parseTagsFor takes the tags of a call that creates a balancer, listener or group.
func (c *Cloud) parseTagsFor(of *family, list []pair) (map[string]string, *failure) {
	if of == gwlb && c.opts.RefuseGatewayTags && len(list) > 0 {
		return nil, invalid("You cannot specify tags on creation of a GENEVE resource") // reported, in part
	}
	return parseTags(list)
}
