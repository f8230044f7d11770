package awssim

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/interlock/interlock/sim"
)

const defaultKey = "RSA_2048"

type certificate struct {
	resource
	domains  []string // the main name first
	key      string
	logging  string // the preference for certificate transparency
	imported bool
	created  time.Time

	status      string // see statusOf
	reason      string // for failing
	validations []*validation
	byEmail     bool
	issuance    time.Duration // how long it takes, once all records are there
	issuing     *sim.Timer
	issued      time.Time
	revoked     time.Time

	// These follow the truth late, like hidden.
	listed     bool
	detailed   bool // it shows its validations
	attachable bool // ELB knows that it is issued

	deleted bool
	users   map[*balancer]*sim.Timer // with the end of the lingering, or nil while on a listener
}

// covers takes a name in lower case. A wildcard stands for exactly one label.
func (cert *certificate) covers(name string) bool {
	_, above, _ := strings.Cut(name, ".")
	return slices.Contains(cert.domains, name) || slices.Contains(cert.domains, "*."+above)
}

// newCertificate takes the kind apart from the names, so that imports and
// requests have no effect on each other's ARNs.
func (c *Cloud) newCertificate(kind string, domains []string) *certificate {
	id := c.newID(kind+" "+strings.Join(domains, " "), 32)
	cert := &certificate{domains: domains, key: defaultKey, created: c.engine.Now(), users: map[*balancer]*sim.Timer{}}
	cert.arn = c.arn("acm", "certificate/"+strings.Join([]string{id[:8], id[8:12], id[12:16], id[16:20], id[20:]}, "-"))
	c.certificates[cert.arn] = cert
	return cert
}

// AddCertificate adds an imported certificate, which is issued and can be used
// at once. Listeners refuse one that has no domain as unsupported.
func (c *Cloud) AddCertificate(domains ...string) (arn string) {
	c.engine.Do(func() {
		cert := c.newCertificate("certificate", mapped(domains, strings.ToLower))
		cert.tags, cert.logging, cert.status, cert.issued = map[string]string{}, "DISABLED", statusIssued, cert.created
		cert.imported, cert.listed, cert.detailed, cert.attachable = true, true, true, true
		arn = cert.arn
	})
	return arn
}

var certificateARN = regexp.MustCompile(`^arn:[\w-]+:acm:[\w-]*:[0-9]+:[\w+=,.@-]+(/[\w+=,.@-]+)*$`)

// readCertificate looks up an ARN for a read, which may still find a deleted one.
func (c *Cloud) readCertificate(arn string) (*certificate, *failure) {
	cert := c.certificates[arn]
	switch {
	case !certificateARN.MatchString(arn):
		return nil, invalid("'%s' is not a valid certificate ARN", arn)
	case cert == nil || cert.hidden:
		return nil, c.noCertificate(arn).transientIf(cert != nil && !cert.deleted)
	}
	return cert, nil
}

// findCertificate looks up an ARN for a write.
func (c *Cloud) findCertificate(arn string) (*certificate, *failure) {
	cert, f := c.readCertificate(arn)
	if f == nil && cert.deleted {
		return nil, c.noCertificate(arn)
	}
	return cert, f
}

func (c *Cloud) noCertificate(arn string) *failure {
	return refuse("ResourceNotFoundException", "Could not find certificate %s in account %s.", arn, c.opts.Account)
}

type certificateRef struct{ CertificateArn string }

type certificateOptions struct{ CertificateTransparencyLoggingPreference, Export string }

type requestCertificateInput struct {
	DomainName, ValidationMethod, KeyAlgorithm string
	SubjectAlternativeNames                    []string
	IdempotencyToken                           *string
	Options                                    certificateOptions
	Tags                                       []pair
}

var (
	tokenPattern  = regexp.MustCompile(`^\w{1,32}$`)
	domainPattern = regexp.MustCompile(`^(\*\.)?([a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?\.)+[a-z0-9][a-z0-9-]{0,61}[a-z0-9]$`)
)

// parse returns the names, each once and the main one first.
func (in requestCertificateInput) parse() (domains []string, _ *failure) {
	for _, name := range append([]string{in.DomainName}, in.SubjectAlternativeNames...) {
		if name = strings.ToLower(name); len(name) > 253 || !domainPattern.MatchString(name) {
			return nil, invalid("'%s' is not a fully qualified domain name", name)
		}
		if !slices.Contains(domains, name) {
			domains = append(domains, name)
		}
	}
	slices.Sort(domains[1:])
	switch {
	case len(in.DomainName) > 64:
		return nil, refuse("InvalidDomainValidationOptionsException", "The first domain name can be no longer than 64 characters.")
	case !tokenPattern.MatchString(valueOr(in.IdempotencyToken, "absent")):
		return nil, invalid("The idempotency token must be 1 to 32 letters, digits and underscores")
	case in.SubjectAlternativeNames != nil && len(in.SubjectAlternativeNames) == 0, len(in.SubjectAlternativeNames) > 100:
		return nil, invalid("A list of subject alternative names must have 1 to 100 members")
	case in.ValidationMethod == "HTTP" || in.Options.Export == "ENABLED":
		return nil, notSimulated("validation over HTTP, or exportable certificates")
	}
	return domains, cmp.Or(
		checkOneOf("Validation method", cmp.Or(in.ValidationMethod, "EMAIL"), "EMAIL", "DNS"),
		checkOneOf("Key algorithm", cmp.Or(in.KeyAlgorithm, defaultKey), defaultKey, "EC_prime256v1", "EC_secp384r1"),
		checkOneOf("Logging preference", cmp.Or(in.Options.CertificateTransparencyLoggingPreference, "ENABLED"), "ENABLED", "DISABLED"),
		checkOneOf("Export", cmp.Or(in.Options.Export, "DISABLED"), "ENABLED", "DISABLED"),
	)
}

func (c *Cloud) requestCertificate(in requestCertificateInput) (*certificateRef, *failure) {
	domains, f := in.parse()
	tags, badTags := parseCertificateTags(in.Tags)
	if f := cmp.Or(f, badTags, c.checkLimit(LimitNamesPerCertificate, len(domains))); f != nil {
		return nil, f
	}
	token := valueOr(in.IdempotencyToken, "")
	if old := c.requests[token]; old != nil && c.engine.Now().Sub(old.created) < c.scaled(time.Hour) {
		return &certificateRef{old.arn}, nil
	}
	existing := slices.DeleteFunc(slices.Collect(maps.Values(c.certificates)), func(cert *certificate) bool { return cert.deleted })
	if f := c.checkLimit(LimitCertificates, len(existing)+1); f != nil {
		return nil, f
	}

	cert := c.newCertificate("requested certificate", domains)
	cert.tags, cert.key, cert.byEmail = tags, cmp.Or(in.KeyAlgorithm, defaultKey), in.ValidationMethod != "DNS"
	cert.logging = cmp.Or(in.Options.CertificateTransparencyLoggingPreference, "ENABLED")
	if token != "" {
		c.requests[token] = cert
	}
	cert.hidden = true
	c.showExistence(cert)
	c.startValidation(cert)
	return &certificateRef{cert.arn}, nil
}

// showExistence lets reads and listings, each in its own time, catch up with a
// certificate's creation or deletion.
func (c *Cloud) showExistence(cert *certificate) {
	c.after(c.jitter(c.timing.ReadLag), func() { cert.hidden = cert.deleted })
	c.after(c.jitter(c.timing.ReadLag), func() { cert.listed = !cert.deleted })
}

func (c *Cloud) deleteCertificate(in certificateRef) (*none, *failure) {
	cert, f := c.findCertificate(in.CertificateArn)
	if f != nil {
		return nil, f
	}
	if len(cert.users) > 0 {
		attached := slices.Contains(slices.Collect(maps.Values(cert.users)), nil)
		return nil, refuse("ResourceInUseException", // reported
			"Certificate %s in account %s is in use.", cert.arn, c.opts.Account).transientIf(!attached)
	}
	cert.deleted = true
	cert.issuing.Stop()
	c.showExistence(cert)
	c.engine.Changed()
	return &none{}, nil
}
