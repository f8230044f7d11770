package interlock

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/interlock/interlock/graph"
	"github.com/interlock/interlock/provider"
)

// namedSpec is a Spec that the stack made itself for a known provider.
type namedSpec struct {
	provider.Spec
	provider string
}

func (s namedSpec) ProviderName() string { return s.provider }

// binding is a provider with its Spec, and what planning learns about both.
type binding struct {
	provider provider.Provider
	name     string
	// spec was decoded from encoded, so the caller cannot change it, and a saved
	// plan sees exactly what a fresh one does.
	spec         provider.Spec
	encoded      json.RawMessage
	declarations []provider.Declaration
	declared     map[graph.Key]*provider.Declaration

	snapshot *provider.Snapshot
	live     map[string]*provider.Live // by the cloud's ID
	lineages []*graph.Lineage
	lineage  map[graph.Key]*graph.Lineage
}

type bindings []*binding

func (bs bindings) named(name string) *binding {
	if at := slices.IndexFunc(bs, func(b *binding) bool { return b.name == name }); at >= 0 {
		return bs[at]
	}
	return nil
}

// bind gives each provider its Spec, and validates all of them at once.
func (s *Stack) bind(specs []provider.Spec) (bindings, error) {
	var bound bindings
	for _, p := range s.config.Providers {
		bound = append(bound, &binding{provider: p, name: p.Name()})
	}
	var problems provider.Problems
	given := map[*binding]bool{}
	for i, spec := range specs {
		path := fmt.Sprintf("specs[%d]", i)
		if isNil(spec) {
			problems.Add(path, "the Spec is nil", "pass a Spec, or take the argument out")
			continue
		}
		b := bound.named(spec.ProviderName())
		switch {
		case b == nil:
			problems.Add(path, fmt.Sprintf("no provider is named %q", spec.ProviderName()), "add it to Config.Providers, or correct the Spec's provider name")
		case given[b]:
			problems.Add(path, fmt.Sprintf("provider %q already has a Spec", b.name), "merge the two, or name another provider in one")
		default:
			given[b] = true
			problems = append(problems, b.attribute(b.load(path, spec))...)
		}
	}
	for _, b := range bound {
		if !given[b] {
			problems.Add("specs", fmt.Sprintf("provider %q has no Spec", b.name), "pass one; an empty Spec deletes what the provider owns, and PlanDestroy the whole stack")
		}
		for i := range b.declarations {
			problems = append(problems, b.attribute(s.checkInputs(bound, &b.declarations[i]))...)
		}
	}
	return bound, problems.Err()
}

func (b *binding) attribute(problems provider.Problems) provider.Problems {
	problems = slices.Clone(problems)
	for i := range problems {
		problems[i].Provider = b.name
	}
	return problems
}

func (b *binding) load(path string, spec provider.Spec) (problems provider.Problems) {
	if named, ok := spec.(namedSpec); ok {
		spec = named.Spec
	}
	if want := b.provider.NewSpec(); reflect.Indirect(reflect.ValueOf(spec)).Type() != reflect.Indirect(reflect.ValueOf(want)).Type() {
		problems.Add(path, fmt.Sprintf("the Spec is a %T, and the provider takes a %T", spec, want), "name the right provider in the Spec")
		return problems
	}
	var err error
	if b.encoded, err = json.Marshal(spec); err == nil {
		if problems = checkSize(path, b.encoded); problems != nil {
			return problems
		}
		b.spec, err = decodeSpec(b.provider, b.encoded)
	}
	// The caller's own value is validated, since JSON would mend text that is not UTF-8.
	b.declarations, problems = spec.Declare()
	b.declared = make(map[graph.Key]*provider.Declaration, len(b.declarations))
	var ambiguous provider.Problems
	for i := range b.declarations {
		d := &b.declarations[i]
		if b.declared[d.Key] = d; len(problems) == 0 && strings.Contains(d.Name, "@") {
			ambiguous.Add(b.pathOf(d.Key), fmt.Sprintf(`the name %q has "@", which in an ID starts the suffix of a generation`, d.Name), "choose a name without it")
		}
	}
	problems = append(problems, ambiguous...)
	if err != nil {
		problems.Add(path, fmt.Sprintf("the Spec does not survive JSON: %v", err), "keep it to plain data")
	}
	return problems
}

func decodeSpec(p provider.Provider, encoded json.RawMessage) (provider.Spec, error) {
	spec := p.NewSpec()
	decoder := json.NewDecoder(bytes.NewReader(encoded))
	decoder.DisallowUnknownFields()
	return spec, decoder.Decode(spec)
}

// checkInputs checks that a declaration's references and secrets can be resolved.
func (s *Stack) checkInputs(bound bindings, d *provider.Declaration) (problems provider.Problems) {
	for _, path := range slices.Sorted(maps.Keys(d.Values)) {
		ref, ok := d.Values[path].Ref()
		if !ok {
			continue
		}
		source := bound.named(ref.Provider)
		if source == nil {
			problems.Add(path, fmt.Sprintf("no provider is named %q", ref.Provider), "name the right one with the value's In method")
		} else if target := source.declared[ref.Key()]; target == nil {
			problems.Add(path, fmt.Sprintf("provider %q declares no %s", ref.Provider, ref.Key()), "declare it, or correct the name")
		} else if !slices.Contains(target.Outputs, ref.Output) {
			problems.Add(path, fmt.Sprintf("%s has no output %q", ref.Key(), ref.Output), fmt.Sprintf("use one of %q", target.Outputs))
		}
	}
	if s.config.Secrets == nil {
		for _, path := range slices.Sorted(maps.Keys(d.Secrets)) {
			problems.Add(path, fmt.Sprintf("nothing resolves the secret %q", d.Secrets[path]), "set Config.Secrets")
		}
	}
	return problems
}
