package frontdoor

import (
	"errors"
	"slices"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/cdn/armcdn/v2"

	"github.com/interlock/interlock/frontdoor/internal/naming"
	"github.com/interlock/interlock/frontdoor/internal/val"
	"github.com/interlock/interlock/internal/hostname"
)

// errServiceOwned is for a secret that is not a customer's certificate. Azure refuses writes
// to those of its managed certificates.
var errServiceOwned = errors.New("the secret is not a customer certificate")

// name returns the declared name, or the one that follows from the host.
func (d Domain) name() string {
	if d.Name != "" {
		return d.Name
	}
	return naming.OfHost(d.Host)
}

// domainIndex has the domains that stay in a profile.
type domainIndex struct {
	names []string // in lower case
	// positions has where in names each name and each host leads.
	positions map[string][]int
}

func (p *Profile) domainIndex() domainIndex {
	index := domainIndex{positions: map[string][]int{}}
	for _, d := range p.Domains {
		if d.Adoption == AdoptAndDelete {
			continue
		}
		name := strings.ToLower(d.name())
		for _, text := range []string{name, hostname.Normal(d.Host)} {
			index.positions[text] = append(index.positions[text], len(index.names))
		}
		index.names = append(index.names, name)
	}
	return index
}

// resolve turns names and hosts into names, in the order of the profile's domains.
func (x domainIndex) resolve(listed []string, all bool) (names []string) {
	if all {
		return slices.Clone(x.names)
	}
	var positions []int
	for _, text := range listed {
		positions = append(positions, x.positions[hostname.Normal(text)]...)
	}
	slices.Sort(positions)
	for _, at := range slices.Compact(positions) {
		names = append(names, x.names[at])
	}
	return names
}

func (d Domain) normal() Domain {
	return Domain{Host: hostname.Normal(d.Host), Secret: strings.ToLower(d.Secret), AllowTLS10: d.AllowTLS10, DNSZoneID: strings.ToLower(d.DNSZoneID)}
}

func (d Domain) wire(l links) armcdn.AFDDomain {
	return armcdn.AFDDomain{Properties: &armcdn.AFDDomainProperties{
		HostName:     new(d.Host),
		AzureDNSZone: wireReference(d.DNSZoneID),
		TLSSettings: &armcdn.AFDDomainHTTPSParameters{
			CertificateType:   val.EnumIf(d.Secret == "", armcdn.AfdCertificateTypeManagedCertificate, armcdn.AfdCertificateTypeCustomerCertificate),
			MinimumTLSVersion: val.EnumIf(d.AllowTLS10, armcdn.AfdMinimumTLSVersionTLS10, armcdn.AfdMinimumTLSVersionTLS12),
			Secret:            wireLink(l, secretKind, d.Secret),
		},
	}}
}

func readDomain(document []byte, l links) (Domain, error) {
	model, err := decodeModel[armcdn.AFDDomain](domainKind, document)
	if err != nil {
		return Domain{}, err
	}
	p := val.OrZero(model.Properties)
	tls := val.OrZero(p.TLSSettings)
	d := Domain{Host: val.OrZero(p.HostName), AllowTLS10: val.EnumIs(tls.MinimumTLSVersion, armcdn.AfdMinimumTLSVersionTLS10), DNSZoneID: readReference(p.AzureDNSZone)}
	// A managed certificate comes to show a secret too, which is the service's.
	if val.EnumIs(tls.CertificateType, armcdn.AfdCertificateTypeCustomerCertificate) {
		d.Secret = readLink(l, secretKind, tls.Secret)
	}
	return d.normal(), nil
}

func (s Secret) normal() Secret {
	return Secret{KeyVaultSecretID: strings.ToLower(s.KeyVaultSecretID), Version: strings.ToLower(s.Version)}
}

func (s Secret) wire(links) armcdn.Secret {
	return armcdn.Secret{Properties: &armcdn.SecretProperties{Parameters: &armcdn.CustomerCertificateParameters{
		Type:             new(armcdn.SecretTypeCustomerCertificate),
		SecretSource:     wireReference(s.KeyVaultSecretID),
		SecretVersion:    val.OrNull(s.Version),
		UseLatestVersion: new(s.Version == ""),
	}}}
}

func readSecret(document []byte, _ links) (Secret, error) {
	model, err := decodeModel[armcdn.Secret](secretKind, document)
	if err != nil {
		return Secret{}, err
	}
	p, ok := val.OrZero(model.Properties).Parameters.(*armcdn.CustomerCertificateParameters)
	if !ok {
		return Secret{}, errServiceOwned
	}
	s := Secret{KeyVaultSecretID: readReference(p.SecretSource)}
	// One that follows the latest version also shows which that is.
	if !val.OrZero(p.UseLatestVersion) {
		s.Version = val.OrZero(p.SecretVersion)
	}
	return s.normal(), nil
}
