package promise

import (
	"maps"
	"math/rand/v2"
	"regexp"
	"slices"

	"pgregory.net/rapid"

	"github.com/interlock/interlock/elb"
	"github.com/interlock/interlock/frontdoor"
	"github.com/interlock/interlock/provider"
	"github.com/interlock/interlock/sim/awssim"
	"github.com/interlock/interlock/sim/scenario"
)

func init() { families = append(families, cloudsFamily) }

var cloudsFamily = family{
	name:      "clouds",
	chain:     chainOf(cloudsFirst, cloudsMoves, cloudsModel.spec),
	neighbour: scenario.Together(doorFamily.neighbour, cloudsModel{Balancer: "web", Port: 8080}.balancer()),
	complete: func(s *scenario.Scenario) {
		s.Zones = []scenario.Zone{{Name: "example.com", In: scenario.AzureDNS}}
		if s.Azure.Seed%3 == 0 {
			s.Zones[0].In = scenario.Route53
		}
		s.Refusable, s.AWS.PageSize = nameStillNeeded, largePages
		s.Meddle = func(env *scenario.Env, random *rand.Rand) {
			[]func(*scenario.Env, *rand.Rand){doorMeddle, meddleWithELB}[random.IntN(2)](env, random)
		}
	},
}

// nameStillNeeded is the refusal to give a new balancer the pinned name of one that Front Door needs until then.
var nameStillNeeded = regexp.MustCompile(`(?s)no safe order \(cycle\).*must first release the balancer name shop-(blue|green)`)

// The origin groups of a cloudsModel.
const (
	cloudsByName    = "byname" // the balancer's DNS name
	cloudsByHost    = "byhost" // one of its Hosts, whose certificate is checked
	cloudsElsewhere = "other"

	cloudsOriginHost = "origin.example.com"
)

// cloudsModel is a Front Door before one load balancer.
type cloudsModel struct {
	Balancer, RenamedFrom, PhysicalName string
	Port                                int
	Routes                              []frontdoor.Route
	// Front has the hosts of the Front Door, and Direct those that go straight to the balancer.
	Front, Direct []string
}

func (m cloudsModel) uses(group string) bool {
	return slices.ContainsFunc(m.Routes, func(r frontdoor.Route) bool { return r.OriginGroup == group })
}

func (m cloudsModel) balancer() elb.Spec {
	b := elb.LoadBalancer{
		Name: m.Balancer, RenamedFrom: m.RenamedFrom, PhysicalName: m.PhysicalName, Scheme: elb.InternetFacing, Subnets: awssim.Subnets(),
		Hosts: slices.Clone(m.Direct), Listeners: []elb.Listener{{Port: 80, Default: elb.Forward("app")}},
	}
	spec := elb.Spec{TargetGroups: []elb.TargetGroup{{Name: "app", VPC: awssim.VPC, Port: m.Port, Targets: elb.IPs("10.0.1.7")}}}
	if m.uses(cloudsByHost) {
		b.Hosts = append(b.Hosts, cloudsOriginHost)
		spec.Certificates = []elb.Certificate{{Name: "web", Hosts: b.Hosts}}
		b.Listeners = append(b.Listeners, elb.Listener{Port: 443, Certificate: elb.ManagedCertificate("web"), Default: elb.Forward("app")})
	}
	spec.LoadBalancers = []elb.LoadBalancer{b}
	return spec
}

func (m cloudsModel) spec() provider.Spec {
	p := frontdoor.Profile{Name: "shop", Endpoints: []frontdoor.Endpoint{{Name: "shop", Routes: slices.Clone(m.Routes)}}}
	for i, r := range m.Routes {
		if r.OriginGroup == cloudsByName {
			p.Endpoints[0].Routes[i].Forwarding = frontdoor.HTTPOnly
		}
	}
	origins := map[string]frontdoor.Origin{
		cloudsByName:    {Name: "web", Host: elb.DNSName(m.Balancer)},
		cloudsByHost:    {Name: "web", Host: frontdoor.Host(cloudsOriginHost), HostHeader: frontdoor.Host(cloudsOriginHost)},
		cloudsElsewhere: {Name: "web", Host: frontdoor.Host("other.example.net")},
	}
	for _, group := range slices.Sorted(maps.Keys(origins)) {
		if m.uses(group) {
			p.OriginGroups = append(p.OriginGroups, frontdoor.OriginGroup{Name: group, Origins: []frontdoor.Origin{origins[group]}})
		}
	}
	for _, host := range m.Front {
		p.Domains = append(p.Domains, frontdoor.Domain{Host: host})
	}
	return scenario.Together(m.balancer(), frontdoor.Spec{Profiles: []frontdoor.Profile{p}})
}

func cloudsGroup(t *rapid.T) string { return pick(t, cloudsByName, cloudsByHost, cloudsElsewhere) }

func cloudsFirst(t *rapid.T) cloudsModel {
	m := cloudsModel{Balancer: "web", Port: 8080, Routes: []frontdoor.Route{{Name: "r0", AllDomains: true, OriginGroup: pick(t, cloudsByName, cloudsByHost)}}}
	cloudsMoves[0].apply(t, &m)
	return m
}

var cloudsMoves = []move[cloudsModel]{
	{"add a host", func(t *rapid.T, m *cloudsModel) bool {
		host, side := pick(t, doorHosts[:2]...), pick(t, &m.Front, &m.Direct)
		fresh := !slices.Contains(slices.Concat(m.Front, m.Direct), host)
		*side = append(*side, host)
		return fresh
	}},
	{"remove a host", func(t *rapid.T, m *cloudsModel) bool { return without(t, pick(t, &m.Front, &m.Direct)) }},
	{"move a host to Front Door", func(_ *rapid.T, m *cloudsModel) bool { return cloudsMoveHost(&m.Direct, &m.Front) }},
	{"move a host to the balancer", func(_ *rapid.T, m *cloudsModel) bool { return cloudsMoveHost(&m.Front, &m.Direct) }},
	{"replace the balancer", func(t *rapid.T, m *cloudsModel) bool {
		m.PhysicalName = pick(t, "shop-blue", "shop-green")
		return true
	}},
	{"rename the balancer", func(t *rapid.T, m *cloudsModel) bool {
		to := pick(t, "web", "front")
		m.Balancer, m.RenamedFrom = to, m.Balancer
		return true
	}},
	{"declare another balancer", func(t *rapid.T, m *cloudsModel) bool {
		m.Balancer, m.RenamedFrom, m.PhysicalName = pick(t, "web", "front"), "", ""
		return true
	}},
	{"replace the target group", func(t *rapid.T, m *cloudsModel) bool {
		m.Port = pick(t, 8080, 9090)
		return true
	}},
	{"overlap routes", func(t *rapid.T, m *cloudsModel) bool {
		m.Routes = append(m.Routes, frontdoor.Route{Name: pick(t, "r0", "r1"), AllDomains: true, Paths: []string{"/x/*"}, OriginGroup: cloudsGroup(t)})
		return true
	}},
	{"remove a route", func(t *rapid.T, m *cloudsModel) bool { return without(t, &m.Routes) && len(m.Routes) > 0 }},
	{"repoint a route", func(t *rapid.T, m *cloudsModel) bool {
		return with(t, m.Routes, func(r *frontdoor.Route) { r.OriginGroup = cloudsGroup(t) })
	}},
}

func cloudsMoveHost(from, to *[]string) bool {
	if len(*from) == 0 {
		return false
	}
	*from, *to = (*from)[1:], append(*to, (*from)[0])
	return true
}
