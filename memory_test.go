package interlock_test

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/interlock/interlock/graph"
	"github.com/interlock/interlock/provider"
)

const thingKind graph.Kind = "thing"

// spec is the Spec of memory, a provider that uses the public contract alone.
type spec struct {
	Provider string  `json:"provider,omitempty"`
	Things   []thing `json:"things,omitempty"`
}

type thing struct {
	Name    string          `json:"name"`
	Size    string          `json:"size,omitempty"` // immutable
	Value   provider.Value  `json:"value,omitzero"`
	Port    string          `json:"port,omitempty"` // a serving slot
	Secret  provider.Secret `json:"secret,omitempty"`
	Owner   string          `json:"owner,omitempty"`
	Pinned  string          `json:"pinned,omitempty"`
	Hold    graph.Hold      `json:"hold,omitempty"`
	Slow    bool            `json:"slow,omitempty"` // usable only after a wait
	Protect bool            `json:"protect,omitempty"`
}

func things(things ...thing) spec { return spec{Things: things} }
func key(name string) graph.Key   { return graph.Key{Kind: thingKind, Name: name} }

func idOf(name string) provider.Value {
	return provider.Reference(provider.Ref{Provider: "mem", Kind: thingKind, Name: name, Output: "id"})
}

func (s spec) ProviderName() string { return cmp.Or(s.Provider, "mem") }

func (s spec) Declare() (all []provider.Declaration, problems provider.Problems) {
	for i, t := range s.Things {
		d := provider.Declaration{Path: fmt.Sprintf("Things[%d]", i), Protect: t.Protect, Outputs: []provider.Output{"id"}}
		d.Declared = graph.Declared{
			Key: key(t.Name), Fixed: []graph.Field{{Name: "Size", Value: t.Size}},
			Hold: t.Hold, Naming: graph.Naming{Pinned: t.Pinned, MaxLength: 32},
		}
		d.Values = map[string]provider.Value{d.Path + ".Value": t.Value}
		if t.Name == "" {
			problems.Add(d.Path+".Name", "it is empty", "name it")
		}
		if t.Owner != "" {
			d.Owner = key(t.Owner)
		}
		if t.Secret != "" {
			d.Secrets = map[string]provider.Secret{d.Path + ".Secret": t.Secret}
		}
		all = append(all, d)
	}
	return all, problems
}

// record is a thing as it exists.
type record struct {
	id, stack, name, physical, owner string
	size, value, port, secret        string
	ready, protected, failed         bool
}

type memory struct {
	name, scope string
	journal     *journal
	// These let a test disturb each stage.
	onObserve  func(context.Context) error
	onDescribe func(provider.Planning, *provider.Object)
	onStep     func(ctx context.Context, env provider.Env, step string) error

	mu      sync.Mutex
	records map[string]record
	serial  int
	nextIDs []string // handed out before any made-up ones
}

// journal lists the steps that took effect, in all providers.
type journal struct {
	mu    sync.Mutex
	steps []string
}

func (j *journal) add(step string) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.steps = append(j.steps, step)
}

// take returns the steps since the last call.
func (j *journal) take() []string {
	j.mu.Lock()
	defer j.mu.Unlock()
	steps := j.steps
	j.steps = nil
	return steps
}

func (m *memory) Name() string           { return m.name }
func (m *memory) NewSpec() provider.Spec { return &spec{Provider: m.name} }

func (m *memory) list() []record {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.SortedFunc(maps.Values(m.records), func(a, b record) int { return cmp.Compare(a.id, b.id) })
}

// find returns a generation of the name, or nothing.
func (m *memory) find(name string) record {
	for _, r := range m.list() {
		if r.name == name {
			return r
		}
	}
	return record{}
}

func (m *memory) edit(id string, change func(*record)) {
	m.mu.Lock()
	defer m.mu.Unlock()
	r := m.records[id]
	change(&r)
	if m.records[id] = r; r.id == "" {
		delete(m.records, id)
	}
}

func (m *memory) newID() string {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.serial++; m.serial <= len(m.nextIDs) {
		return m.nextIDs[m.serial-1]
	}
	return fmt.Sprintf("%s-%d", m.name, m.serial)
}

func (m *memory) Observe(ctx context.Context, stack string, s provider.Spec) (*provider.Snapshot, error) {
	if m.onObserve != nil {
		if err := m.onObserve(ctx); err != nil {
			return nil, err
		}
	}
	v := &view{memory: m, stack: stack, spec: s.(*spec), seen: map[string]record{}, ids: map[string]string{}}
	snapshot := &provider.Snapshot{Scope: m.scope, Objects: v.describe}
	for _, r := range m.list() {
		if r.stack != stack {
			continue
		}
		v.seen[r.id] = r
		snapshot.Live = append(snapshot.Live, provider.Live{
			Generation: graph.Generation{
				Key: key(r.name), ID: r.id, PhysicalName: r.physical, Owner: r.owner, Failed: r.failed,
				Fixed: []graph.Field{{Name: "Size", Value: r.size}},
			},
			Outputs: provider.Outputs{"id": r.id}, Protected: r.protected,
			Release: v.run("release", r.name, func(provider.Env) error {
				m.edit(r.id, func(r *record) { r.stack = "" })
				return nil
			}),
		})
	}
	return snapshot, ctx.Err()
}
