package classic

import (
	"slices"
	"strings"

	"github.com/interlock/interlock/frontdoor/internal/check"
	"github.com/interlock/interlock/frontdoor/internal/val"
	"github.com/interlock/interlock/graph"
	"github.com/interlock/interlock/provider"
)

const (
	idOutput          provider.Output = "id"
	hostOutput        provider.Output = "hostName"
	frontDoorIDOutput provider.Output = "frontDoorId"
)

func doorKey(name string) graph.Key { return graph.Key{Kind: doorKind, Name: strings.ToLower(name)} }

// in is the key under which an item of a front door is declared.
func (k itemKey) in(door string) graph.Key {
	return graph.Key{Kind: k.kind, Name: strings.ToLower(door + "/" + k.label)}
}

func output(door string, name provider.Output) provider.Value {
	return provider.Reference(provider.Ref{Provider: DefaultName, Kind: doorKind, Name: doorKey(door).Name, Output: name})
}

// DefaultHost refers to a front door's own host name, which is what custom hosts point at. It
// works in another provider's Spec and with Result.Output. For a provider that does not have
// the default name, add .In(name).
func DefaultHost(frontDoor string) provider.Value { return output(frontDoor, hostOutput) }

// FrontDoorID refers to what a front door sends its backends in the X-Azure-FDID header.
func FrontDoorID(frontDoor string) provider.Value { return output(frontDoor, frontDoorIDOutput) }

// Declare implements [provider.Spec].
func (s Spec) Declare() (all []provider.Declaration, problems provider.Problems) {
	check.Each("FrontDoors", s.FrontDoors, func(path string, f FrontDoor) {
		all = append(all, provider.Declaration{
			Declared: graph.Declared{Key: doorKey(f.Name)}, Path: path, Protect: f.Protect,
			Outputs: []provider.Output{idOutput, hostOutput, frontDoorIDOutput},
		})
		values := map[itemKey]map[string]provider.Value{}
		check.Each(path+".BackendPools", f.BackendPools, func(at string, p BackendPool) {
			taken := map[string]provider.Value{}
			check.Each(at+".Backends", p.Backends, func(at string, b Backend) { taken[at+".Host"], taken[at+".HostHeader"] = b.Host, b.HostHeader })
			values[itemKey{poolKind, strings.ToLower(p.Name)}] = taken
		})
		engines := val.Map(f.RulesEngines, func(e RulesEngine) itemKey { return itemKey{engineKind, e.Name} })
		for _, key := range append(f.normal("").keys(), engines...) {
			all = append(all, provider.Declaration{Declared: graph.Declared{Key: key.in(f.Name), Owner: doorKey(f.Name)}, Path: path, Values: values[key]})
		}
	})
	return all, s.problems()
}

// door returns the front door of that name with its field path, or nil.
func (s *Spec) door(name string) (*FrontDoor, string) {
	at := slices.IndexFunc(s.FrontDoors, func(f FrontDoor) bool { return strings.EqualFold(f.Name, name) })
	if at < 0 {
		return nil, ""
	}
	return &s.FrontDoors[at], check.Index("FrontDoors", at)
}

// engine returns nil if the front door, which may be nil, declares none of that name.
func (f *FrontDoor) engine(name string) *RulesEngine {
	for _, e := range val.OrZero(f).RulesEngines {
		if strings.EqualFold(e.Name, name) {
			return &e
		}
	}
	return nil
}
