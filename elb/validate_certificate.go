package elb

import (
	"fmt"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws/arn"

	"github.com/interlock/interlock/internal/hostname"
	"github.com/interlock/interlock/provider"
)

const (
	maxCertificateHosts = 100
	maxMainName         = 64
)

// hosts checks a list of host names, none of which may be in the scope twice.
func (v *validator) hosts(path, scope string, hosts []string, fix string) {
	for i, host := range hosts {
		at := fmt.Sprintf("%s.Hosts[%d]", path, i)
		if name, err := hostname.Parse(host); err != nil {
			v.problems.Add(at, err.Error(), `use a name such as "www.example.com" or "*.example.com", with no scheme or port`)
		} else {
			v.unique(at, scope, name, fix)
		}
	}
}

func (v *validator) certificate(path string, c *Certificate) {
	v.names(path, "certificates", c.Name, c.RenamedFrom)
	v.hosts(path, path+" hosts", c.Hosts, "list it once")
	if len(c.Hosts) == 0 || len(c.Hosts) > maxCertificateHosts {
		v.problems.Add(path+".Hosts", fmt.Sprintf("there are %d hosts", len(c.Hosts)), fmt.Sprintf("list 1 to %d", maxCertificateHosts))
	} else if !slices.ContainsFunc(hostSet(c.Hosts), func(host string) bool { return len(host) <= maxMainName }) {
		v.problems.Add(path+".Hosts", fmt.Sprintf("ACM needs one name of at most %d characters", maxMainName), "add a shorter name, such as a parent domain")
	}
	oneOf(v, path+".Key", c.Key, RSA2048, P256, P384)
	v.tags(path, c.Tags)
	if c.Adopt == "" {
		return
	}
	if !inACM(c.Adopt) {
		v.problems.Add(path+".Adopt", fmt.Sprintf("%q is not the ARN of a certificate in ACM", c.Adopt), "copy the ARN from ACM")
	} else {
		v.unique(path+".Adopt", "certificates in AWS", c.Adopt, "let only one object have it")
	}
}

// certificateValue checks what a listener names as a certificate.
func (v *validator) certificateValue(path string, value provider.Value) {
	name, own := v.spec.ownCertificate(value)
	switch ref, isRef := value.Ref(); {
	case !own && ref.Kind == certificateKind && ref.Output == arnOutput:
		v.problems.Add(path, fmt.Sprintf("the certificate is provider %s's, and a listener can use only those of its own account and region", ref.Provider),
			"declare one with the same Hosts in this Spec's Certificates")
	case own && v.certificates[name] == nil:
		v.problems.Add(path, fmt.Sprintf("no certificate is named %q", name), "add it to Certificates, or correct the name")
	case !isRef && !arn.IsARN(value.String()):
		v.problems.Add(path, fmt.Sprintf("%q is not an ARN", value), "copy the certificate's ARN from ACM or IAM")
	}
}

func (v *validator) extraCertificates(path string, values []provider.Value) {
	for i, value := range values {
		at := fmt.Sprintf("%s.ExtraCertificates[%d]", path, i)
		v.certificateValue(at, value)
		v.unique(at, path+" certificates", v.spec.entryLabel(value), "list it once")
	}
}

// coverage checks a balancer's hosts against a listener whose certificates are all the Spec's own.
func (v *validator) coverage(path string, b *balancerScope, l *Listener) {
	var names []string
	for _, value := range append([]provider.Value{l.Certificate}, l.ExtraCertificates...) {
		name, own := v.spec.ownCertificate(value)
		if !own || v.certificates[name] == nil {
			return
		}
		names = append(names, hostSet(v.certificates[name].Hosts)...)
	}
	for i, text := range b.spec.Hosts {
		if host, err := hostname.Parse(text); err == nil && !covered(host, names) {
			v.problems.Add(fmt.Sprintf("%s.Hosts[%d]", b.path, i), fmt.Sprintf("no certificate of %s covers %q", path, host),
				"add the host to one of them, or give the listener another in ExtraCertificates")
		}
	}
}
