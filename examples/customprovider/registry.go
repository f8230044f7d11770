package main

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/interlock/interlock/graph"
	"github.com/interlock/interlock/provider"
)

const (
	registryName            = "registry"
	entryKind    graph.Kind = "entry"
)

// registrySpec declares the entries of a service registry: where clients find each service.
type registrySpec struct {
	Hosts map[string]provider.Value
}

func (registrySpec) ProviderName() string { return registryName }

func (s registrySpec) Declare() (declarations []provider.Declaration, problems provider.Problems) {
	for _, service := range slices.Sorted(maps.Keys(s.Hosts)) {
		path := fmt.Sprintf("Hosts[%q]", service)
		if s.Hosts[service].IsZero() {
			problems.Add(path, "the entry has no host", "give it a literal or a reference")
		}
		declarations = append(declarations, provider.Declaration{
			Declared: graph.Declared{Key: graph.Key{Kind: entryKind, Name: service}},
			Path:     path, Values: map[string]provider.Value{path: s.Hosts[service]},
		})
	}
	return declarations, problems
}

// registry is a provider, and stands in for the system that it would manage.
type registry struct {
	// cacheTime is how long clients go on using an entry after it has changed.
	cacheTime time.Duration
	onChange  func(service, host string)

	mu      sync.Mutex
	entries map[string]map[string]string // stack, service, host
}

func (*registry) Name() string           { return registryName }
func (*registry) NewSpec() provider.Spec { return &registrySpec{} }

func (r *registry) Observe(_ context.Context, stack string, spec provider.Spec) (*provider.Snapshot, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	live := maps.Clone(r.entries[stack])
	snapshot := &provider.Snapshot{Objects: func(p provider.Planning) (*provider.Description, error) {
		return r.describe(p, stack, spec.(*registrySpec), live), nil
	}}
	for _, service := range slices.Sorted(maps.Keys(live)) {
		snapshot.Live = append(snapshot.Live, provider.Live{
			Generation: graph.Generation{Key: graph.Key{Kind: entryKind, Name: service}, ID: service, PhysicalName: service},
		})
	}
	return snapshot, nil
}

// describe says what each entry needs now and what it will need. It never mentions a
// balancer: the order among all objects follows from those needs.
func (r *registry) describe(p provider.Planning, stack string, spec *registrySpec, live map[string]string) *provider.Description {
	var description provider.Description
	for _, lineage := range p.Lineages() {
		service := lineage.Name
		var entry provider.Object
		if lineage.Declared == nil {
			entry = p.Retiring(lineage, lineage.Retiring[0])
			entry.Paths = [][]provider.Step{{{State: graph.State{Name: "remove"}, Run: r.write(stack, service, provider.Value{})}}}
		} else {
			entry = p.Wanted(lineage)
			host := p.Resolve(spec.Hosts[service])
			if diffs := host.Diff("Host", live[service]); len(diffs) > 0 {
				state := graph.State{Name: "publish", Facts: graph.Facts{Needs: host.Needs}}
				entry.Paths = [][]provider.Step{{{State: state, Diffs: diffs, Run: r.write(stack, service, spec.Hosts[service])}}}
			}
		}
		for _, need := range p.NeedsOf(live[service]) {
			need.Linger = r.cacheTime
			entry.Live.Needs = append(entry.Live.Needs, need)
		}
		description.Objects = append(description.Objects, entry)
	}
	return &description
}

// write sets an entry, or removes it if the value is empty.
func (r *registry) write(stack, service string, value provider.Value) provider.Run {
	return func(_ context.Context, env provider.Env) error {
		host, err := env.Value(value)
		if err != nil {
			return err
		}
		r.mu.Lock()
		defer r.mu.Unlock()
		if r.entries[stack] == nil {
			r.entries[stack] = map[string]string{}
		}
		if r.entries[stack][service] = host; host == "" {
			delete(r.entries[stack], service)
		}
		r.onChange(service, host)
		return nil
	}
}
