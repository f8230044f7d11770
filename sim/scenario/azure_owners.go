package scenario

import (
	"cmp"
	"encoding/json"
	"path"
	"regexp"
	"strings"

	"github.com/interlock/interlock/frontdoor"
	"github.com/interlock/interlock/internal/hostname"
	"github.com/interlock/interlock/sim/azuresim"
)

// stackMark ends the names of StackName's objects on a shared profile. It is a stored
// format, so it is spelled out here and not taken from the provider.
const stackMark = "il0a7374cb3"

const azureTagPrefix = "interlock-"

var (
	anyMark = regexp.MustCompile(`il0[0-9a-f]{8}$`)
	// suffixes matches those of a successor and of the stack, at the end of any name in an ID.
	suffixes = regexp.MustCompile(`(il1[0-9a-f]{8})?(` + stackMark + `)?(/|$)`)
)

func withoutSuffixes(id string) string { return suffixes.ReplaceAllString(id, "$3") }

// resource is an object of the subscription.
type resource struct {
	azuresim.Resource
	kind   string    // its collection, in lower case
	parent *resource // nil for a profile or a firewall
	doc    document
	ours   bool
}

// resources holds objects by their IDs, in lower case.
type resources map[string]*resource

func (c *azureCloud) inventory() resources {
	all, adopted := resources{}, adoptions(c.after)
	noteClassic(c.env.scenario, adopted)
	for _, item := range c.env.Azure.Inventory() { // parents come first
		collection := path.Dir(item.ID)
		r := &resource{Resource: item, kind: path.Base(collection), parent: all[path.Dir(collection)]}
		if err := json.Unmarshal([]byte(item.Document), &r.doc); err != nil {
			panic(err) // the simulator encoded it
		}
		if r.kind == classicKind {
			keyItems(r.properties())
		}
		r.ours = r.owned(adopted)
		all[r.ID] = r
	}
	return all
}

func (r *resource) owned(adopted map[string]bool) bool {
	_, address, _ := strings.Cut(r.ID, "/providers/")
	_, address, _ = strings.Cut(address, "/")
	mark, stack := anyMark.FindString(r.ID), r.doc.at("tags").text(azureTagPrefix+"stack")
	switch {
	case mark != "":
		return mark == stackMark
	case stack != "":
		return stack == StackName
	case adopted[address]:
		return true
	case r.parent == nil:
		return false
	case r.kind == "rulesengines":
		return adopted[withoutSuffixes(address)]
	case r.kind == "routes":
		// On a shared profile, anybody may have put a route on the stack's endpoint.
		return r.parent.ours && r.parent.parent.ours
	}
	return r.parent.ours
}

// adoptions lists what a Spec takes over, by the part of the ID after the namespace.
func adoptions(spec frontdoor.Spec) map[string]bool {
	adopted := map[string]bool{}
	for _, f := range spec.Firewalls {
		adopted["frontdoorwebapplicationfirewallpolicies/"+strings.ToLower(f.Name)] = f.Adopt
	}
	for _, p := range spec.Profiles {
		profile := "profiles/" + strings.ToLower(p.Name)
		adopted[profile] = p.Adopt
		note := func(adoption frontdoor.Adoption, parts ...string) {
			if adoption == frontdoor.Adopt || adoption == frontdoor.AdoptAndDelete {
				adopted[profile+"/"+strings.ToLower(strings.Join(parts, "/"))] = true
			}
		}
		for _, e := range p.Endpoints {
			note(e.Adoption, "afdendpoints", e.Name)
			for _, r := range e.Routes {
				note(r.Adoption, "afdendpoints", e.Name, "routes", r.Name)
			}
		}
		for _, g := range p.OriginGroups {
			note(g.Adoption, "origingroups", g.Name)
		}
		for _, s := range p.RuleSets {
			note(s.Adoption, "rulesets", s.Name)
		}
		for _, d := range p.Domains {
			note(d.Adoption, "customdomains", domainName(d))
		}
		for _, s := range p.Secrets {
			note(s.Adoption, "secrets", s.Name)
		}
		for _, s := range p.SecurityPolicies {
			note(s.Adoption, "securitypolicies", s.Name)
		}
	}
	return adopted
}

func domainName(d frontdoor.Domain) string {
	return cmp.Or(d.Name, strings.NewReplacer(".", "-", "*", "wildcard").Replace(hostname.Normal(d.Host)))
}
