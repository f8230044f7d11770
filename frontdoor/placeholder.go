package frontdoor

import (
	"fmt"
	"slices"
	"strings"

	"github.com/interlock/interlock/frontdoor/internal/operation"
	"github.com/interlock/interlock/frontdoor/internal/val"
	"github.com/interlock/interlock/graph"
	"github.com/interlock/interlock/internal/arm"
	"github.com/interlock/interlock/internal/hostname"
	"github.com/interlock/interlock/internal/tagging"
	"github.com/interlock/interlock/provider"
)

// isPlaceholder reports whether a host is that of a classic front door. Its migration leaves a
// domain for it, which nobody can make again or change, and other hosts' CNAMEs lead through it.
func isPlaceholder(host string) bool { return strings.HasSuffix(hostname.Normal(host), ".azurefd.net") }

func (n *node) placeholder() bool { return n.kind == domainKind && isPlaceholder(n.host()) }

// migrating reports whether a profile is from a migration that has not handed it over. It may have
// inherited the classic front door's tags, among which is one that no profile has.
func (r *resource) migrating() bool {
	return r.kind == profileKind && (operation.Migrating(r.Properties.ResourceState) || r.Tags[tagging.NameKey] != "")
}

// classicPointers lists the hosts whose DNS leads to the front door that the profile was.
func (p *planner) classicPointers(s *site) (pointers []provider.Pointer) {
	for _, n := range s.nodes {
		if n.placeholder() {
			pointers = append(pointers, p.Pointers(n.host())...)
		}
	}
	if id := val.OrZero(s.spec).KeepRecordsAt; id != "" {
		pointers = append(pointers, p.Pointers(arm.ID(id).Key())...)
	}
	return pointers
}

// keepsRecord reports whether a host's record is to go on pointing at the classic front door.
func (s *site) keepsRecord(host string) bool {
	return s.spec.KeepRecordsAt != "" && s.pointed[host].classic
}

func (p *planner) describePlaceholder(n *node, facts func(Domain) graph.Facts) {
	s := n.site
	if n.live == nil {
		p.problems.Add(n.declared.Path+".Host", fmt.Sprintf("the profile has no domain %q for %s, and only a migration makes one", n.declared.name, n.host()),
			"keep the Name that the migration gave it, or take it out")
		return
	}
	was, _ := readDomain(n.live.document, s) // the listing has decoded it
	if n.Live = p.standing(n).With(facts(Domain{Host: was.Host})); !n.retiring() {
		return
	}
	step := p.deletion(n)
	hosts := []string{n.host()}
	for _, found := range p.classicPointers(s) {
		if step.Needs = append(step.Needs, found.Settled...); !found.Ours {
			hosts = append(hosts, found.Host)
		}
	}
	for _, domain := range s.all(domainKind) {
		// An alias at an apex leads through it too, under the classic front door's ID.
		step.Needs = append(step.Needs, p.Followed(domain.host())...)
		_, seen := s.pointed[domain.host()]
		if domain.wanted() && domain.live != nil && !seen && (!p.HasZone(domain.host()) || domain.declared.settings.(*Domain).Records.External) {
			hosts = append(hosts, domain.host())
		}
	}
	step.Hazards = append(step.Hazards, graph.Hazard{
		Kind: graph.AddressLoss, Objects: []graph.ID{n.ID}, Hosts: val.Set(hosts),
		Reason: "the classic host name goes for good, and each other host named here fails unless its record has moved to the endpoint",
	})
	if s.spec != nil {
		path := p.declared[s.profile.Key].Path
		asks := func(d Domain) bool { return d.Adoption == AdoptAndDelete && d.normal().Host == n.host() }
		if !slices.ContainsFunc(s.spec.Domains, asks) {
			p.problems.Add(path+".Domains", fmt.Sprintf("%s, the host of the classic front door, is not declared, and is never deleted unasked", n.host()),
				fmt.Sprintf("declare it with the Name %q; to delete it, also set its Adoption to AdoptAndDelete", n.live.Name))
		} else if s.spec.KeepRecordsAt != "" {
			p.problems.Add(path+".KeepRecordsAt", "the records would lead through "+n.host()+", which is to be deleted", "unset it, so that they move to the endpoint first")
		}
	}
	n.Paths = [][]provider.Step{{step}}
}
