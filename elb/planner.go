package elb

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/interlock/interlock/graph"
	"github.com/interlock/interlock/internal/tagging"
	"github.com/interlock/interlock/provider"
)

// limitName is a quota's name in DescribeAccountLimits.
type limitName string

const (
	balancerLimit limitName = "application-load-balancers"
	groupLimit    limitName = "target-groups"
	// These are counted for each balancer.
	listenerLimit      limitName = "listeners-per-application-load-balancer"
	ruleLimit          limitName = "rules-per-application-load-balancer"
	attachedGroupLimit limitName = "target-groups-per-application-load-balancer"
	targetLimit        limitName = "targets-per-application-load-balancer"
	certificateLimit   limitName = "certificates-per-application-load-balancer"
)

// of names the same quota for another type of balancer.
func (n limitName) of(kind BalancerType) limitName {
	return limitName(strings.Replace(string(n), string(Application), string(kind), 1))
}

// usualCertificateLimit holds if AWS does not give the account's own. Default certificates do not count.
const usualCertificateLimit = 25

// The conditions that order this provider's objects.

func exists(id graph.ID) graph.Condition { return graph.Condition(id + " exists") }

// available ends before a retiring group does: at the moment its drain begins.
func available(id graph.ID) graph.Condition { return graph.Condition(id + " can be forwarded to") }
func healthy(id graph.ID) graph.Condition   { return graph.Condition(id + " has healthy targets") }

// checked is given by whatever forwards to a group. Without it the group's targets are
// never checked, and lose the health that they had.
func checked(id graph.ID) graph.Condition  { return graph.Condition(id + " is on a listener or rule") }
func finished(id graph.ID) graph.Condition { return graph.Condition(id + " is as declared") }

// planner turns a Spec and an observation into objects with steps. It does no I/O.
//
// A step reads the ARNs of other objects from their handles when it runs. The
// facts order it after the step that fills them in.
type planner struct {
	provider.Planning
	client  *client
	options Options
	stack   string
	spec    *Spec
	account *account

	lineages     map[graph.Key]*graph.Lineage
	fates        map[string]fate // by ARN, for generations that do not survive
	balancers    []*balancer
	groups       []*group
	certificates []*certificate
	limits       map[graph.Quota]int
	index        nameIndex
	digests      map[string]bool
	problems     provider.Problems

	balancerByName, balancerByARN map[string]*balancer
	groupByName, groupByARN       map[string]*group
	certificateByName             map[string]*certificate
}

type fate struct {
	lineage *graph.Lineage
	retiree *graph.Retiree
}

func newPlanner(planning provider.Planning, p *Provider, stack string, spec *Spec, account *account) *planner {
	pl := &planner{
		Planning: planning, client: p.client, options: p.options, stack: stack, spec: spec, account: account,
		lineages: map[graph.Key]*graph.Lineage{}, fates: map[string]fate{}, limits: map[graph.Quota]int{}, digests: map[string]bool{},
		balancerByName: map[string]*balancer{}, balancerByARN: map[string]*balancer{},
		groupByName: map[string]*group{}, groupByARN: map[string]*group{}, certificateByName: map[string]*certificate{},
	}
	for _, l := range planning.Lineages() {
		pl.lineages[l.Key] = l
		for _, r := range l.Retiring {
			pl.fates[r.ID] = fate{l, r}
		}
	}
	return pl
}

// describe works from the inside out: listeners and rules decide which groups must
// be healthy, and a balancer is ready when all of its parts are.
func (p *planner) describe() (*provider.Description, error) {
	p.findCertificates()
	p.findIndex()
	p.findBalancers()
	p.findGroups()
	for _, b := range p.balancers {
		p.findListeners(b)
	}
	for _, b := range p.balancers {
		for _, l := range b.listeners {
			p.planRules(l)
			p.planCertificates(l)
		}
	}
	for _, b := range p.balancers {
		p.checkFronts(b)
		p.findDepartures(b)
		b.gateRedirects()
	}
	p.noteLastingUsers()
	p.placeWarmUps()

	var groups, parts, balancers []provider.Object
	for _, b := range p.balancers {
		var own []provider.Object
		for _, l := range b.listeners {
			own = append(own, p.describeListener(l)...)
		}
		parts = append(parts, p.outlastRedirects(b, own)...)
	}
	for _, g := range p.groups {
		groups = append(groups, p.describeGroup(g))
	}
	for _, b := range p.balancers {
		if b.Role == provider.Foreign {
			continue // a shared one is among the strangers
		}
		balancers = append(balancers, p.describeBalancer(b))
	}
	certificates, proofs := p.describeCertificates()
	objects := slices.Concat(certificates, groups, balancers, parts, p.describeStrangers(), []provider.Object{p.describeIndex()})
	return &provider.Description{Objects: objects, Limits: p.limits, Addresses: p.addresses(), Proofs: proofs}, p.problems.Err()
}

// displaced describes a generation that no wanted object stands for. Matching may have chosen
// it, and then the phrase says why it goes all the same.
func (p *planner) displaced(id, phrase string) provider.Object {
	if f, known := p.fates[id]; known {
		return p.Retiring(f.lineage, f.retiree)
	}
	at := slices.IndexFunc(p.Lineages(), func(l *graph.Lineage) bool { return l.Survivor != nil && l.Survivor.ID == id })
	lineage := p.Lineages()[at]
	return p.Retiring(lineage, &graph.Retiree{Generation: lineage.Survivor, Why: lineage.String() + " " + phrase})
}

// use counts against a quota of a balancer, or of the region if that is nil.
func (p *planner) use(limit limitName, on *balancer, amount int) []graph.Use {
	quota := graph.Quota(string(limit) + " of provider " + p.options.Name)
	if on != nil {
		limit = limit.of(on.kind())
		quota = graph.Quota(string(limit) + " of " + string(on.ID))
	}
	if most, known := p.account.limits[limit]; known {
		p.limits[quota] = most
	}
	return []graph.Use{{Quota: quota, Amount: amount}}
}

func (p *planner) useIfAttached(limit limitName, g *liveGroup, amount int) []graph.Use {
	if b := p.attachedTo(g); b != nil {
		return p.use(limit, b, amount)
	}
	return nil
}

// attachedTo returns the stack's balancer that names a group now, if any does.
func (p *planner) attachedTo(g *liveGroup) *balancer {
	if g == nil || len(g.LoadBalancerArns) == 0 {
		return nil
	}
	return p.balancerByARN[g.LoadBalancerArns[0]]
}

func (p *planner) retagStep(arn string, live, want tagging.Set, facts graph.Facts) []provider.Step {
	change := tagging.Compare(live, want)
	if len(change.Diffs) == 0 {
		return nil
	}
	return []provider.Step{{
		State: graph.State{Name: "tag", Facts: facts},
		Diffs: change.Diffs,
		Run:   func(ctx context.Context, _ provider.Env) error { return p.client.retag(ctx, arn, change) },
	}}
}

// renameStep keeps an old generation in its lineage once RenamedFrom has left the Spec.
func (p *planner) renameStep(r *resource, name string, facts graph.Facts) []provider.Step {
	if r.tags[tagging.NameKey] == name || r.tags[tagging.NameKey] == "" {
		return nil
	}
	want := maps.Clone(r.tags)
	want[tagging.NameKey] = name
	return p.retagStep(r.arn, r.tags, want, facts)
}
