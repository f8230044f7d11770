package awssim

import (
	"cmp"
	"fmt"
	"slices"
	"time"
)

func (w wireCertificate) check() *failure {
	if w.IsDefault != nil {
		return invalid("You cannot set the isDefault parameter for a certificate.") // reported
	}
	return nil
}

// checkCertificate reports whether a listener can take a certificate. Only one
// that is issued already is refused as Transient.
func (c *Cloud) checkCertificate(in wireCertificate) *failure {
	if f := in.check(); f != nil {
		return f
	}
	cert := c.certificates[in.CertificateArn]
	exists := cert != nil && !cert.deleted
	sound := exists && cert.status == statusIssued && len(cert.domains) > 0
	switch {
	case !exists || cert.hidden:
		return refuse("CertificateNotFound", "Certificate '%s' not found", in.CertificateArn).transientIf(sound)
	case !sound || !cert.attachable:
		return refuse("UnsupportedCertificate", "The certificate '%s' must have a fully-qualified domain name, "+
			"a supported signature, and a supported key size.", cert.arn).transientIf(sound) // reported
	}
	return nil
}

func (c *Cloud) checkCertificates(list []wireCertificate) *failure {
	return cmp.Or(mapped(list, c.checkCertificate)...)
}

// certificatesOn returns the default certificate, if there is one, and then the others.
func (c *Cloud) certificatesOn(l *listener) []*certificate {
	arns := without(append([]string{l.certificate}, l.extras...), "")
	return mapped(arns, func(arn string) *certificate { return c.certificates[arn] })
}

func (c *Cloud) rebindCertificates(b *balancer, linger time.Duration) {
	var named []*certificate
	for _, l := range b.listeners {
		named = append(named, c.certificatesOn(l)...)
	}
	for _, cert := range b.certificates {
		if !slices.Contains(named, cert) && cert.users[b] == nil {
			cert.users[b] = c.after(linger, func() { delete(cert.users, b) })
		}
	}
	for _, cert := range named {
		cert.users[b].Stop()
		cert.users[b] = nil
	}
	b.certificates = named
}

type listenerCertificatesInput struct {
	ListenerArn  string
	Certificates []wireCertificate
}

type listenerCertificates struct {
	Certificates []wireCertificate
	NextMarker   string
}

func (in listenerCertificatesInput) check() *failure {
	if len(in.Certificates) != 1 || in.Certificates[0].CertificateArn == "" {
		return invalid("Exactly one certificate can be specified at a time")
	}
	return in.Certificates[0].check()
}

// addListenerCertificates takes one that is in the list already, and the default one too.
func (c *Cloud) addListenerCertificates(in listenerCertificatesInput) (*listenerCertificates, *failure) {
	l, f := c.findListener(in.ListenerArn)
	if f := in.check(); f != nil {
		return nil, f
	}
	if l == nil { // one that is merely too new is judged below
		return nil, f
	}
	arn := in.Certificates[0].CertificateArn
	extras := sortedSet(append([]string{arn}, l.extras...))
	use := len(extras)
	for _, other := range without(l.balancer.listeners, l) {
		use += len(other.extras)
	}
	if !endsTLS(l.protocol) {
		return nil, invalid("A certificate cannot be specified for %s listeners", cmp.Or(l.protocol, "gateway"))
	}
	if f := gravest(f, c.checkCertificates(in.Certificates), c.checkLimit(l.balancer.family.certificates, use)); f != nil {
		return nil, f
	}
	l.extras = extras
	c.commit(l.balancer)
	return &listenerCertificates{Certificates: []wireCertificate{{arn, new(false)}}}, nil
}

// removeListenerCertificates takes one that is not in the list.
func (c *Cloud) removeListenerCertificates(in listenerCertificatesInput) (*none, *failure) {
	l, f := c.findListener(in.ListenerArn)
	if f := cmp.Or(in.check(), f); f != nil {
		return nil, f
	}
	arn := in.Certificates[0].CertificateArn
	if arn == l.certificate {
		return nil, refuse("OperationNotPermitted", "Default certificate cannot be removed") // reported
	}
	l.extras = sortedSet(without(l.extras, arn))
	c.commit(l.balancer)
	return &none{}, nil
}

type describeListenerCertificatesInput struct {
	paging
	ListenerArn string
}

// describeListenerCertificates shows the default one twice if it is also in the list.
func (c *Cloud) describeListenerCertificates(in describeListenerCertificatesInput) (*listenerCertificates, *failure) {
	l, f := c.findListener(in.ListenerArn)
	if f != nil {
		return nil, f
	}
	all := mapped(l.extras, func(arn string) wireCertificate { return wireCertificate{arn, new(false)} })
	if l.certificate != "" {
		all = append(all, wireCertificate{l.certificate, new(true)})
	}
	found, next, f := page(c, in.paging, all, func(w wireCertificate) string { return fmt.Sprint(w.CertificateArn, *w.IsDefault) })
	return &listenerCertificates{found, next}, f
}
