package frontdoor

import (
	"strings"

	"github.com/interlock/interlock/graph"
	"github.com/interlock/interlock/provider"
)

const (
	idOutput          provider.Output = "id"
	hostOutput        provider.Output = "hostName"
	frontDoorIDOutput provider.Output = "frontDoorId"
	stateOutput       provider.Output = "validationState"
)

// keyOf names an object by its parents' names and its own.
func keyOf(kind graph.Kind, names ...string) graph.Key {
	return graph.Key{Kind: kind, Name: strings.ToLower(strings.Join(names, "/"))}
}

func output(key graph.Key, name provider.Output) provider.Value {
	return provider.Reference(provider.Ref{Provider: DefaultName, Kind: key.Kind, Name: key.Name, Output: name})
}

// EndpointHost refers to an endpoint's host name, which is what custom domains point at. Like
// the other references, it works in another provider's Spec and with Result.Output. For a
// provider that does not have the default name, add .In(name).
func EndpointHost(profile, endpoint string) provider.Value {
	return output(keyOf(endpointKind, profile, endpoint), hostOutput)
}

// ProfileID refers to the ARM ID of a profile that the stack owns.
func ProfileID(profile string) provider.Value { return output(keyOf(profileKind, profile), idOutput) }

// FrontDoorID refers to what such a profile sends its origins in the X-Azure-FDID header.
func FrontDoorID(profile string) provider.Value {
	return output(keyOf(profileKind, profile), frontDoorIDOutput)
}

// DomainState is for Result.Output, and gives a domain's validation state as Azure spells it:
// "Approved", "Pending", "Rejected" and so on. Name the domain by its Name, or by its host if it has none.
func DomainState(profile, domain string) provider.Value {
	return output(keyOf(domainKind, profile, Domain{Host: domain}.name()), stateOutput)
}

func (r *resource) outputs() provider.Outputs {
	switch r.kind {
	case profileKind:
		return provider.Outputs{idOutput: string(r.id), frontDoorIDOutput: r.Properties.FrontDoorID}
	case endpointKind:
		return provider.Outputs{hostOutput: r.Properties.HostName, idOutput: string(r.id)}
	case domainKind:
		return provider.Outputs{stateOutput: string(r.Properties.DomainValidationState)}
	}
	return nil
}
