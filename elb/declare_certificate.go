package elb

import (
	"slices"
	"strings"

	"github.com/interlock/interlock/provider"
)

// ownCertificate returns the name in a reference to one of the Spec's certificates. A listener
// can use no other region's, so here [ManagedCertificate] needs no provider's name.
func (s *Spec) ownCertificate(value provider.Value) (name string, own bool) {
	ref, _ := value.Ref()
	return ref.Name, ref.Kind == certificateKind && (ref.Provider == DefaultName || ref.Provider == s.ProviderName())
}

func (s *Spec) local(value provider.Value) provider.Value {
	if _, own := s.ownCertificate(value); own {
		return value.In(s.ProviderName())
	}
	return value
}

// entryLabel tells the entries of a list apart. Only those of the Spec's own certificates have no colon.
func (s *Spec) entryLabel(value provider.Value) string {
	if name, own := s.ownCertificate(value); own {
		return name
	}
	if ref, ok := value.Ref(); ok {
		return strings.Join([]string{ref.Provider, string(ref.Kind), ref.Name, string(ref.Output)}, ":")
	}
	service, arn := "iam:", value.String()
	if inACM(arn) {
		service = "acm:"
	}
	return service + strings.ReplaceAll(unnamed(&arn).name, "@", "%40")
}

// inputs leaves out a reference to an undeclared certificate, which validation reports.
func (s *Spec) inputs(path string, certificate provider.Value) map[string]provider.Value {
	if name, own := s.ownCertificate(certificate); own && !slices.ContainsFunc(s.Certificates, func(c Certificate) bool { return c.Name == name }) {
		return nil
	}
	return map[string]provider.Value{path: s.local(certificate)}
}
