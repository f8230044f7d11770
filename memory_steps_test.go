package interlock_test

import (
	"context"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/interlock/interlock/graph"
	"github.com/interlock/interlock/provider"
)

// view is what one Observe of a memory saw.
type view struct {
	*memory
	stack string
	spec  *spec
	seen  map[string]record

	idsMu sync.Mutex
	ids   map[string]string // of the wanted generations, by name
}

func (v *view) run(verb, name string, work func(provider.Env) error) provider.Run {
	return func(ctx context.Context, env provider.Env) error {
		step := verb + " " + name
		if v.onStep != nil {
			if err := v.onStep(ctx, env, step); err != nil {
				return err
			}
		}
		if err := work(env); err != nil {
			return err
		}
		v.journal.add(step)
		return nil
	}
}

// id returns the ID of a wanted generation, and hands one out if it has none.
func (v *view) id(name string) string {
	v.idsMu.Lock()
	defer v.idsMu.Unlock()
	if v.ids[name] == "" && name != "" {
		v.ids[name] = v.newID()
	}
	return v.ids[name]
}

func facts(id graph.ID, usable bool, port string, needs []graph.Need) graph.Facts {
	f := graph.Facts{Needs: needs}
	if usable {
		f.Gives = []graph.Condition{provider.Usable(id)}
	}
	if port != "" {
		f.Claims = []graph.Claim{{Slot: graph.Slot("port " + port), Owner: string(id), Serving: true}}
	}
	return f
}

func diff(field, from, to string) []provider.Diff {
	if from == to {
		return nil
	}
	return []provider.Diff{{Field: field, From: from, To: to}}
}

func (v *view) describe(p provider.Planning) (*provider.Description, error) {
	var objects []provider.Object
	for _, l := range p.Lineages() {
		if at := slices.IndexFunc(v.spec.Things, func(t thing) bool { return t.Name == l.Name }); at >= 0 {
			objects = append(objects, v.wanted(p, p.Wanted(l), v.spec.Things[at]))
		}
		for _, retiree := range l.Retiring {
			o, r := p.Retiring(l, retiree), v.seen[retiree.ID]
			if o.Live = facts(o.ID, r.ready, r.port, p.NeedsOf(r.value)); o.Role == provider.Retiring {
				o.Paths = [][]provider.Step{{{State: graph.State{Name: "delete"}, Run: v.run("delete", r.name, func(provider.Env) error {
					v.edit(r.id, func(r *record) { *r = record{} })
					return nil
				})}}}
			}
			objects = append(objects, o)
		}
	}
	for i := range objects {
		if v.onDescribe != nil {
			v.onDescribe(p, &objects[i])
		}
	}
	return &provider.Description{Objects: objects}, nil
}

func (v *view) wanted(p provider.Planning, o provider.Object, t thing) provider.Object {
	was, value, verb := v.seen[o.LiveID], p.Resolve(t.Value), "create"
	if o.LiveID != "" {
		verb, v.ids[t.Name] = "update", was.id
		o.Live = facts(o.ID, was.ready, was.port, p.NeedsOf(was.value))
	}
	ready := was.ready || !t.Slow
	write := provider.Step{
		State: graph.State{Name: verb, Facts: facts(o.ID, ready, t.Port, value.Needs)},
		Diffs: slices.Concat(diff("Size", was.size, t.Size), value.Diff("Value", was.value), diff("Port", was.port, t.Port),
			diff("Secret", was.secret, p.Secret(t.Secret)), diff("Protect", strconv.FormatBool(was.protected), strconv.FormatBool(t.Protect))),
		Run: v.run(verb, t.Name, func(env provider.Env) error {
			text, err := env.Value(t.Value)
			if err != nil {
				return err
			}
			now := record{
				id: v.id(t.Name), stack: v.stack, name: t.Name, physical: o.PhysicalName, owner: v.id(t.Owner),
				size: t.Size, value: text, port: t.Port, secret: env.Secret(t.Secret), ready: ready, protected: t.Protect,
			}
			v.edit(now.id, func(r *record) { *r = now })
			env.Publish(provider.Outputs{"id": now.id})
			return nil
		}),
		Undo: v.run("undo", t.Name, func(provider.Env) error {
			v.edit(was.id, func(r *record) { *r = was })
			return nil
		}),
	}
	var path []provider.Step
	if o.LiveID == "" || len(write.Diffs) > 0 {
		path = append(path, write)
	}
	if !ready {
		path = append(path, provider.Step{
			State: graph.State{Name: "await", Facts: facts(o.ID, true, t.Port, value.Needs)}, Wait: true, Deadline: time.Minute,
			Run: v.run("await", t.Name, func(provider.Env) error {
				v.edit(v.id(t.Name), func(r *record) { r.ready = true })
				return nil
			}),
		})
	}
	o.Paths = [][]provider.Step{path}
	return o
}
