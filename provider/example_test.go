package provider_test

import (
	"context"
	"fmt"
	"log"
	"sync"

	"github.com/interlock/interlock"
	"github.com/interlock/interlock/graph"
	"github.com/interlock/interlock/provider"
)

// Queues is a Spec: the names of the queues that should exist.
type Queues []string

func (Queues) ProviderName() string { return "broker" }

func (q Queues) Declare() (all []provider.Declaration, problems provider.Problems) {
	for _, name := range q {
		all = append(all, provider.Declaration{Declared: graph.Declared{Key: graph.Key{Kind: "queue", Name: name}}})
	}
	return all, problems
}

// Broker is a provider. Its cloud is a map from each queue to the stack that owns it.
type Broker struct{ owners sync.Map }

func (*Broker) Name() string           { return "broker" }
func (*Broker) NewSpec() provider.Spec { return new(Queues) }

func (b *Broker) Observe(_ context.Context, stack string, _ provider.Spec) (*provider.Snapshot, error) {
	snapshot := &provider.Snapshot{Objects: func(p provider.Planning) (*provider.Description, error) { return b.describe(p, stack), nil }}
	for key, owner := range b.owners.Range {
		if name := key.(string); owner == stack {
			queue := graph.Generation{Key: graph.Key{Kind: "queue", Name: name}, ID: name, PhysicalName: name}
			snapshot.Live = append(snapshot.Live, provider.Live{Generation: queue})
		}
	}
	return snapshot, nil
}

func (b *Broker) describe(p provider.Planning, stack string) *provider.Description {
	only := func(verb string, write func()) [][]provider.Step {
		return [][]provider.Step{{{State: graph.State{Name: verb}, Run: func(context.Context, provider.Env) error {
			write()
			return nil
		}}}}
	}
	var d provider.Description
	for _, l := range p.Lineages() {
		if l.Declared != nil {
			o := p.Wanted(l)
			if l.Survivor == nil {
				o.Paths = only("create", func() { b.owners.Store(l.PhysicalName, stack) })
			}
			d.Objects = append(d.Objects, o)
		}
		for _, r := range l.Retiring {
			o := p.Retiring(l, r)
			o.Paths = only("delete", func() { b.owners.Delete(r.ID) })
			d.Objects = append(d.Objects, o)
		}
	}
	return &d
}

// This is the least that a provider needs. The stack does the matching, the
// approval and the running.
func Example() {
	ctx := context.Background()
	stack, err := interlock.New(interlock.Config{Name: "shop", Providers: []provider.Provider{new(Broker)}})
	if err != nil {
		log.Fatal(err)
	}
	for _, spec := range []Queues{{"orders"}, {"orders"}, {"invoices"}} {
		plan, err := stack.Plan(ctx, spec)
		if err != nil {
			log.Fatal(err)
		}
		result, err := stack.Apply(ctx, plan, nil)
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(spec, result.Status)
		for _, step := range result.Steps {
			fmt.Println(" ", step.ID)
		}
	}
	// Output:
	// [orders] converged
	//   create broker/queue/orders
	// [orders] converged
	// [invoices] converged
	//   create broker/queue/invoices
	//   delete broker/queue/orders@orders
}
