package scenario

import (
	"slices"
	"strings"

	"github.com/interlock/interlock/provider"
)

// Together joins the Specs of several providers, as a Before, an After or the argument of
// [Env.Apply]. A stack itself takes them one by one.
func Together(specs ...provider.Spec) provider.Spec { return together(slices.Clone(specs)) }

type together []provider.Spec

func (t together) ProviderName() string { return strings.Join(providerNames(t), "+") }

func (t together) Declare() (all []provider.Declaration, problems provider.Problems) {
	for _, spec := range apart(t) {
		declarations, found := spec.Declare()
		all, problems = append(all, declarations...), append(problems, found...)
	}
	return all, problems
}

// apart undoes [Together], and leaves out nil.
func apart(specs ...provider.Spec) (flat []provider.Spec) {
	for _, spec := range specs {
		if joined, ok := spec.(together); ok {
			flat = append(flat, apart(joined...)...)
		} else if spec != nil {
			flat = append(flat, spec)
		}
	}
	return flat
}

func providerNames(specs ...provider.Spec) (names []string) {
	for _, spec := range apart(specs...) {
		names = append(names, spec.ProviderName())
	}
	return distinct(names)
}

// specsOf finds the Specs of one type, by the names of their providers.
func specsOf[S provider.Spec](specs ...provider.Spec) map[string]S {
	found := map[string]S{}
	for _, spec := range apart(specs...) {
		switch s := any(spec).(type) {
		case S:
			found[s.ProviderName()] = s
		case *S:
			found[spec.ProviderName()] = *s
		}
	}
	return found
}
