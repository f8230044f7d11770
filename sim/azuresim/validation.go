package azuresim

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/interlock/interlock/sim"
)

const tokenLife = 7 * 24 * time.Hour

// The values of domainValidationState.
const (
	submitting          = "Submitting"
	pending             = "Pending"
	refreshing          = "RefreshingValidationToken"
	approved            = "Approved"
	rejected            = "Rejected"
	timedOut            = "TimedOut"
	internalError       = "InternalError"
	pendingRevalidation = "PendingRevalidation"
)

// validation is how far the certificate of a domain has come. While the domain is
// Pending, its timer runs exactly as long as every resolver has the token.
type validation struct {
	state   string // empty until there is a token
	token   string
	expires time.Time

	secret *object // the service's own; set once Approved
	own    string  // the key of the customer's secret, until a managed one takes over

	placeholder bool // the certificate for the service's zone covers it
}

// certified reports whether the domain has a certificate to serve with.
func (v validation) certified() bool { return v.secret != nil || v.own != "" || v.placeholder }

// validationState takes the token's expiry from the clock. As a timer, it would
// make the world take a week to settle.
func (c *Cloud) validationState(o *object) string {
	switch v := o.validation; {
	case ownCertificate(o.doc):
		return approved
	case v.state == "":
		return submitting
	case v.state == pending && !c.engine.Now().Before(v.expires):
		return timedOut
	default:
		return v.state
	}
}

func (c *Cloud) validating(o *object) bool {
	return slices.Contains([]string{submitting, pending, refreshing}, c.validationState(o))
}

// validate starts the validation of a managed certificate, or discards one that
// is no longer wanted.
func (c *Cloud) validate(o *object) {
	v := &o.validation
	switch {
	case o.doc == nil || ownCertificate(o.doc):
		if v.secret != nil {
			c.remove(v.secret)
		}
		o.stopTimer()
		*v = validation{own: domainSecret(o.doc.props())[0]}
	case v.state == "":
		c.issueToken(o)
	}
}

// issueToken never repeats a token, even for a domain that is made again.
func (c *Cloud) issueToken(o *object) {
	c.tokens[o.key]++
	v := &o.validation
	v.state, v.token, v.expires = pending, "_"+digest(31, o.key, c.tokens[o.key]), c.engine.Now().Add(tokenLife)
	o.stopTimer()
	c.lookForToken(o)
}

func (c *Cloud) lookForTokens() {
	for _, o := range c.root.all(domains) {
		c.lookForToken(o)
	}
}

func (c *Cloud) lookForToken(o *object) {
	if c.opts.NeverValidate || c.validationState(o) != pending {
		return
	}
	answers := c.engine.Lookup("_dnsauth."+strings.TrimPrefix(hostOf(o.doc), "*."), sim.TXT)
	switch {
	case slices.ContainsFunc(answers, func(values []string) bool { return !slices.Contains(values, o.validation.token) }):
		o.stopTimer()
	case o.timer == nil:
		o.timer = c.after(c.jitter(c.timing.Validation), func() { c.endValidation(o) })
	}
}

func (c *Cloud) endValidation(o *object) {
	switch v := &o.validation; {
	case c.validationState(o) != pending:
	case c.rejecting[hostOf(o.doc)]:
		v.state = rejected
	default:
		v.state, v.secret, v.own = approved, c.addManagedSecret(o), ""
		c.deploy(o)
	}
}

// refreshToken starts no operation, so a client has to watch the domain, which
// shows the old token meanwhile.
func (c *Cloud) refreshToken(o *object, _ *request) (*reply, *failure) {
	if f := c.checkIdle(o, false); f != nil {
		return nil, f
	}
	switch {
	case !o.provisioned() || o.stuck && o.failed || isPlaceholder(o.doc):
		return nil, wrongState()
	case o.validation.state == refreshing:
		return nil, conflict("The validation token of custom domain '%s' is being refreshed already.", o.name)
	case !ownCertificate(o.doc):
		o.stopTimer()
		o.validation.state = refreshing
		o.timer = c.after(c.jitter(c.timing.TokenRefresh), func() { c.issueToken(o) })
	}
	return &reply{status: http.StatusOK}, nil
}

// SetValidationState puts the domain for a host into the state "Rejected",
// "TimedOut", "InternalError" or "PendingRevalidation". Only a refreshed token,
// once it is in DNS, leads out of it. A certificate that the domain has keeps
// serving. SetValidationState panics on any other state, and unless the host has
// a domain with a managed certificate.
func (c *Cloud) SetValidationState(host, state string) {
	if !slices.Contains([]string{rejected, timedOut, internalError, pendingRevalidation}, state) {
		panic(fmt.Sprintf("azuresim: a domain cannot be put into the state %q", state))
	}
	c.engine.Do(func() {
		all := c.root.all(domains)
		at := slices.IndexFunc(all, func(o *object) bool { return hostOf(o.doc) == dnsName(host) && !ownCertificate(o.doc) })
		if at < 0 {
			panic(fmt.Sprintf("azuresim: there is no custom domain with a managed certificate for %q", host))
		}
		o := all[at]
		if o.validation.state == "" {
			c.issueToken(o)
		}
		o.stopTimer()
		o.validation.state = state
		if state == timedOut {
			o.validation.expires = c.engine.Now()
		}
	})
}

// RejectValidation makes every validation of a host end in Rejected once its
// token is found, or ends that. The domain need not exist yet.
func (c *Cloud) RejectValidation(host string, reject bool) {
	c.engine.Do(func() { c.rejecting[dnsName(host)] = reject })
}
