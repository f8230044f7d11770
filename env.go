package interlock

import (
	"fmt"
	"maps"
	"sync"

	"github.com/interlock/interlock/internal/sealed"
	"github.com/interlock/interlock/provider"
)

// outputStore holds every object's outputs during a run.
type outputStore struct {
	mu       sync.Mutex
	byObject map[ObjectID]provider.Outputs
}

func (d *draft) liveOutputs() *outputStore {
	store := &outputStore{byObject: map[ObjectID]provider.Outputs{}}
	for _, o := range d.objects {
		if live := o.binding.live[o.LiveID]; live != nil && len(live.Outputs) > 0 {
			store.byObject[o.ID] = maps.Clone(live.Outputs)
		}
	}
	return store
}

// env is the provider.Env of one step.
type env struct {
	sealed.Mark
	draft     *draft
	object    ObjectID
	outputs   *outputStore
	report    func(status string)
	serialize func(key string)
}

func (e *env) Secret(name provider.Secret) string { return e.draft.secrets.values[name] }
func (e *env) Report(status string)               { e.report(status) }
func (e *env) Serialize(key string)               { e.serialize(key) }

func (e *env) Publish(outputs provider.Outputs) {
	e.outputs.mu.Lock()
	defer e.outputs.mu.Unlock()
	if e.outputs.byObject[e.object] == nil {
		e.outputs.byObject[e.object] = provider.Outputs{}
	}
	maps.Copy(e.outputs.byObject[e.object], outputs)
}

func (e *env) Value(value provider.Value) (string, error) {
	ref, ok := value.Ref()
	if !ok {
		return value.String(), nil
	}
	id, _ := e.draft.target(ref)
	e.outputs.mu.Lock()
	defer e.outputs.mu.Unlock()
	if text := e.outputs.byObject[id][ref.Output]; text != "" {
		return text, nil
	}
	return "", fmt.Errorf("the %s is not known: its provider has not published it, or this step lacks the value's needs", ref)
}
