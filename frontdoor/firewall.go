package frontdoor

import (
	"encoding/json"

	"github.com/interlock/interlock/graph"
	"github.com/interlock/interlock/internal/tagging"
)

var firewallCodec = codec[Firewall]{
	func(document []byte, _ links) (Firewall, error) { return readFirewall(document) },
	func(f Firewall, _ links) json.Marshaler { return f.wire() },
}

func (spec *Firewall) describe(p *planner, n *node) {
	c := changeOf(p, n, firewallCodec, func() Firewall {
		wanted := *spec
		wanted.Tier = p.spec.tierOf(spec)
		return wanted.normal()
	})
	if n.wanted() {
		c.tags = tagging.Wanted(p.stack, "", spec.Protect, spec.Tags)
	}
	c.describe(p, func(Firewall) graph.Facts { return graph.Facts{} })
}
