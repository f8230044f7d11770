package frontdoor

import (
	"cmp"
	"encoding/json"
	"fmt"

	"github.com/interlock/interlock/graph"
	"github.com/interlock/interlock/internal/tagging"
)

var endpointCodec = codec[Endpoint]{readEndpoint, func(e Endpoint, l links) json.Marshaler { return e.wire(l) }}

func (spec *Endpoint) describe(p *planner, n *node) {
	c := changeOf(p, n, endpointCodec, func() Endpoint { return spec.normal() })
	if n.wanted() {
		c.tags = tagging.Wanted(p.stack, "", spec.Protect, spec.Tags)
	}
	if n.wanted() && c.was != nil {
		// Azure leaves the scope out when it is the default.
		if live := cmp.Or(c.was.NameReuse, TenantReuse); cmp.Or(spec.NameReuse, live) != live {
			p.problems.Add(n.declared.Path+".NameReuse", fmt.Sprintf("it is %s, and cannot change without a new host name", live), "keep it, or declare a second endpoint")
		}
		c.now.NameReuse = c.was.NameReuse
	}
	c.describe(p, func(Endpoint) graph.Facts { return graph.Facts{} })
	if n.retiring() {
		n.step().Hazards = append(n.step().Hazards, p.dangling(n)...)
		p.guardContents(n)
	}
}
