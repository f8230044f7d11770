package awssim

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/interlock/interlock/sim"
)

const (
	statusPending  = "PENDING_VALIDATION"
	statusIssued   = "ISSUED"
	statusFailed   = "FAILED"
	statusTimedOut = "VALIDATION_TIMED_OUT"
	statusRevoked  = "REVOKED"

	validationPeriod = 72 * time.Hour
)

var certificateStatuses = []string{statusPending, statusIssued, statusFailed, statusTimedOut, statusRevoked, "EXPIRED", "INACTIVE"}

// A validation is the proof of control over one name of a certificate.
type validation struct {
	domain      string
	name, value string    // of the CNAME, without final dots
	shown       bool      // DescribeCertificate has the CNAME
	since       time.Time // from when the CNAME has been in DNS; zero while it is not
	failed      bool
}

// statusOf reads the time-out off the clock. As a timer, it would keep the
// world from settling for three days.
func (c *Cloud) statusOf(cert *certificate) string {
	if cert.status == statusPending && c.engine.Now().Sub(cert.created) >= c.scaled(validationPeriod) {
		return statusTimedOut
	}
	return cert.status
}

func (c *Cloud) startValidation(cert *certificate) {
	cert.status, cert.issuance = statusPending, c.jitter(c.timing.Issuance)
	c.after(c.jitter(2*c.timing.ReadLag), func() { cert.detailed = true })
	for _, domain := range cert.domains {
		base := strings.TrimPrefix(domain, "*.")
		id := digest(64, "validation %s %s", c.opts.Account, base)
		v := &validation{domain: domain, name: "_" + id[:32] + "." + base, value: "_" + id[32:] + ".awssimzone.acm-validations.aws"}
		cert.validations = append(cert.validations, v)
		if !cert.byEmail {
			c.after(c.jitter(3*c.timing.ReadLag), func() { v.shown = true })
		}
	}
	if !cert.byEmail {
		c.pending = append(c.pending, cert)
		c.validate(cert)
	}
}

// validatePending follows every change to the world's DNS.
func (c *Cloud) validatePending() {
	c.pending = slices.DeleteFunc(c.pending, func(cert *certificate) bool { return cert.deleted || c.statusOf(cert) != statusPending })
	for _, cert := range c.pending {
		c.validate(cert)
	}
}

// validate keeps issuance running for just as long as every resolver gives
// every record.
func (c *Cloud) validate(cert *certificate) {
	complete := true
	for _, v := range cert.validations {
		if slices.ContainsFunc(c.engine.Lookup(v.name, sim.CNAME), func(answer []string) bool { return !slices.Equal(answer, []string{v.value}) }) {
			v.since, complete = time.Time{}, false
		} else if v.since.IsZero() {
			v.since = c.engine.Now()
		}
	}
	if !complete {
		cert.issuing.Stop()
		cert.issuing = nil
	} else if cert.issuing == nil {
		cert.issuing = c.after(cert.issuance, func() { c.issue(cert) })
	}
}

func (c *Cloud) issue(cert *certificate) {
	if c.statusOf(cert) != statusPending {
		return
	}
	for _, v := range cert.validations {
		if reason := c.doomed[v.domain]; reason != "" {
			cert.status, cert.reason, v.failed = statusFailed, reason, true
		}
	}
	if cert.status == statusPending {
		c.setStatus(cert, statusIssued)
	}
}

func (c *Cloud) setStatus(cert *certificate, status string) {
	cert.status, cert.reason, cert.revoked = status, "", time.Time{}
	switch {
	case status == statusFailed:
		cert.reason = "OTHER"
	case status == statusRevoked:
		cert.revoked = c.engine.Now()
	case status == statusIssued && cert.issued.IsZero():
		cert.issued = c.engine.Now()
		c.after(c.jitter(c.timing.ReadLag), func() { cert.attachable = true })
	}
	c.engine.Changed()
}

// validationStatus lets a name succeed halfway to issuance, so a certificate
// can be pending while all its names are validated.
func (c *Cloud) validationStatus(cert *certificate, v *validation) string {
	switch {
	case v.failed:
		return "FAILED"
	case !cert.issued.IsZero(), !v.since.IsZero() && c.engine.Now().Sub(v.since) >= c.scaled(cert.issuance/2):
		return "SUCCESS"
	case c.statusOf(cert) == statusTimedOut:
		return "FAILED"
	}
	return statusPending
}

// FailCertificates makes every certificate that has the domain among its names
// end FAILED, with a FailureReason such as CAA_ERROR, when it would have been
// issued. An empty reason ends that.
func (c *Cloud) FailCertificates(domain, reason string) {
	c.engine.Do(func() { c.doomed[strings.ToLower(domain)] = reason })
}

// SetCertificateStatus gives a certificate a status such as EXPIRED, REVOKED or
// VALIDATION_TIMED_OUT, with immediate effect on traffic. It panics if there is
// no such certificate or status, and on PENDING_VALIDATION.
func (c *Cloud) SetCertificateStatus(arn, status string) {
	if status == statusPending || !slices.Contains(certificateStatuses, status) {
		panic(fmt.Sprintf("awssim: a certificate cannot be made %q", status))
	}
	c.engine.Do(func() {
		cert := c.certificates[arn]
		if cert == nil || cert.deleted {
			panic(fmt.Sprintf("awssim: no certificate %q", arn))
		}
		cert.issuing.Stop()
		c.setStatus(cert, status)
	})
}
