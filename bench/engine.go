package main

import (
	"context"
	"fmt"
	"io"
	"strconv"
	"sync"

	"github.com/interlock/interlock"
	"github.com/interlock/interlock/graph"
	"github.com/interlock/interlock/provider"
)

const (
	// engineCommand makes this program a tool of its own, so that it is measured as a process.
	engineCommand = "engine"
	engineObjects = 5000
)

// data is to interlock what terraform_data is to OpenTofu: objects that hold a text, and call no cloud.
type data struct{ stored sync.Map }

type dataSpec struct{ Inputs []string }

func (dataSpec) ProviderName() string { return "data" }

func (s dataSpec) Declare() (declarations []provider.Declaration, _ provider.Problems) {
	for i := range s.Inputs {
		key := graph.Key{Kind: "item", Name: strconv.Itoa(i)}
		declarations = append(declarations, provider.Declaration{Declared: graph.Declared{Key: key}, Path: "Inputs[" + key.Name + "]"})
	}
	return declarations, nil
}

func (*data) Name() string           { return "data" }
func (*data) NewSpec() provider.Spec { return &dataSpec{} }

// Observe finds nothing, since each run is a process's first.
func (d *data) Observe(_ context.Context, _ string, spec provider.Spec) (*provider.Snapshot, error) {
	return &provider.Snapshot{Objects: func(p provider.Planning) (*provider.Description, error) {
		var description provider.Description
		for _, lineage := range p.Lineages() {
			i, err := strconv.Atoi(lineage.Name)
			if err != nil {
				return nil, err
			}
			item, input := p.Wanted(lineage), spec.(*dataSpec).Inputs[i]
			item.Paths = [][]provider.Step{{{
				State: graph.State{Name: "create"}, Diffs: []provider.Diff{{Field: "Input", To: input}},
				Run: func(_ context.Context, env provider.Env) error {
					d.stored.Store(i, input)
					env.Publish(provider.Outputs{"output": input})
					return nil
				},
			}}}
			description.Objects = append(description.Objects, item)
		}
		return &description, nil
	}}, nil
}

// runEngine plans so many objects, prints the plan, and applies it.
func runEngine(ctx context.Context, out io.Writer, objects int) error {
	items, spec := &data{}, dataSpec{}
	for i := range objects {
		spec.Inputs = append(spec.Inputs, fmt.Sprint("item ", i))
	}
	stack, err := interlock.New(interlock.Config{Name: "race", Providers: []provider.Provider{items}})
	if err != nil {
		return err
	}
	plan, err := stack.Plan(ctx, spec)
	if err != nil {
		return err
	}
	if _, err := fmt.Fprint(out, plan); err != nil {
		return err
	}
	if _, err := stack.Apply(ctx, plan, nil); err != nil {
		return err
	}
	for i, input := range spec.Inputs {
		if stored, _ := items.stored.Load(i); stored != input {
			return fmt.Errorf("item %d holds %v", i, stored)
		}
	}
	return nil
}

// engine is this program as a contender. It only applies.
type engine struct {
	sprinter
	*track
	program string
}

func (e engine) apply(ctx context.Context, _ int) error { return e.run(ctx, e.program, engineCommand) }
