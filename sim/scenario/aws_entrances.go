package scenario

import (
	"slices"

	"github.com/interlock/interlock/elb"
	"github.com/interlock/interlock/sim"
)

// An entrance is a port, and one protocol that clients speak to it.
type entrance struct {
	port     int
	protocol sim.Protocol
}

func (d entrance) secure() bool { return d.protocol == sim.HTTPS || d.protocol == sim.TLS }

// probes sends requests through the entrance, and a handshake for each of the server names.
// Where nothing reads paths, only the root is sent.
func (d entrance) probes(requests []sim.Request, anyCertificate bool, serverNames []string) (probes []sim.Request) {
	for _, probe := range requests {
		if d.protocol == sim.HTTP || d.protocol == sim.HTTPS || probe.Path == "/" {
			probe.Port, probe.Protocol, probe.AnyCertificate = d.port, d.protocol, anyCertificate && d.secure()
			probes = append(probes, probe)
		}
	}
	for _, name := range serverNames {
		if d.secure() && len(requests) > 0 {
			probes = append(probes, sim.Request{Protocol: d.protocol, Host: requests[0].Host, Port: d.port, Path: "/", ServerName: name})
		}
	}
	return probes
}

// spoken lists what the clients of a listener speak.
func spoken(b elb.LoadBalancer, l elb.Listener) []sim.Protocol {
	secure := !l.Certificate.IsZero()
	switch {
	case b.Type == elb.Gateway:
		return []sim.Protocol{sim.GENEVE}
	case b.Type != elb.Network && secure:
		return []sim.Protocol{sim.HTTPS}
	case b.Type != elb.Network:
		return []sim.Protocol{sim.HTTP}
	case secure:
		return []sim.Protocol{sim.TLS}
	case l.Protocol == elb.UDP || l.Protocol == elb.QUIC:
		return []sim.Protocol{sim.UDP}
	case l.Protocol == elb.TCPUDP || l.Protocol == elb.TCPQUIC:
		return []sim.Protocol{sim.TCP, sim.UDP}
	}
	return []sim.Protocol{sim.TCP}
}

// addSide notes the entrances and rules of one side. A listener whose target is another of the
// Spec's balancers is also probed as that balancer's listener would be.
func (s *site) addSide(spec elb.Spec, b elb.LoadBalancer) {
	open := func(port int, b elb.LoadBalancer, l elb.Listener) {
		s.rules = append(s.rules, l.Rules...)
		for _, protocol := range spoken(b, l) {
			if d := (entrance{port, protocol}); !slices.Contains(s.entrances, d) {
				s.entrances = append(s.entrances, d)
			}
		}
	}
	for _, l := range b.Listeners {
		open(l.Port, b, l)
		for _, inner := range spec.LoadBalancers {
			for _, behind := range inner.Listeners {
				if leadsTo(spec, l.Default, inner.Name, behind.Port) {
					s.behind = append(s.behind, inner.Name)
					open(l.Port, inner, behind)
				}
			}
		}
	}
}

func leadsTo(spec elb.Spec, a elb.Action, balancer string, port int) bool {
	return a.Forward != nil && slices.ContainsFunc(spec.TargetGroups, func(g elb.TargetGroup) bool {
		return g.Port == port && len(g.Targets) == 1 && g.Targets[0].Balancer == balancer &&
			slices.ContainsFunc(a.Forward.Groups, func(share elb.Share) bool { return share.Group == g.Name })
	})
}
