package classic

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/interlock/interlock/frontdoor/internal/val"
	"github.com/interlock/interlock/graph"
	"github.com/interlock/interlock/provider"
)

// comparePools shows a host that another object decides as the reference to it, so that what a plan
// approves reads the same before and after that object is made.
func (p *planner) comparePools(was *BackendPool, now BackendPool) []provider.Diff {
	references, unknown := map[string]provider.Value{}, map[string]bool{}
	for _, b := range now.Backends {
		for _, value := range []provider.Value{b.Host, b.HostHeader} {
			if _, isReference := value.Ref(); isReference {
				resolved := p.Resolve(value)
				references[strings.ToLower(resolved.Text)], unknown[value.String()] = value, !resolved.Known
			}
		}
	}
	shown := func(value provider.Value) provider.Value {
		return cmp.Or(references[strings.ToLower(p.Resolve(value).Text)], value)
	}
	var from settings
	if was != nil {
		from = was.withValues(shown)
	}
	diffs := now.withValues(shown).diff(from)
	for i := range diffs {
		if unknown[diffs[i].To] {
			diffs[i].Kind = provider.Unknown
		}
	}
	return diffs
}

// backendsWanted is what a pool needs of its hosts. Other items need nothing.
func (p *planner) backendsWanted(s settings) (facts graph.Facts) {
	for _, b := range val.OrZero(as[BackendPool](s)).Backends {
		host := p.Resolve(b.Host)
		facts.Needs = slices.Concat(facts.Needs, host.Needs, p.Resolve(b.HostHeader).Needs, p.Resolves(host.Text))
	}
	return facts
}

// backendsInUse is that for a live pool. The edge goes on using its old hosts for a while.
func (p *planner) backendsInUse(s settings) graph.Facts {
	facts := p.backendsWanted(s)
	for i := range facts.Needs {
		facts.Needs[i].Linger = p.options.Propagation
	}
	return facts
}

// resolved returns an item as it is to be sent.
func resolved(e entry, env provider.Env) (_ entry, err error) {
	if pool := as[BackendPool](e.settings); pool != nil {
		e.settings = pool.withValues(func(value provider.Value) provider.Value {
			text, unknown := env.Value(value)
			err = errors.Join(err, unknown)
			return provider.Literal(text)
		})
	}
	return e, err
}
