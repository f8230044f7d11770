package azuresim

import (
	"net/http"
	"slices"
	"strings"

	"github.com/interlock/interlock/sim"
)

const (
	validateDomainAction = "validatecustomdomain"
	verifyPrefix         = "afdverify."
)

// mapped reports whether DNS leads a host to a classic front door: by a CNAME, or by
// one for afdverify. An alias keeps a frontend, and adds none. While resolvers disagree, a host that has a
// frontend counts as mapped and any other does not, so it can neither go nor come.
func (c *Cloud) mapped(o *object, host string) bool {
	target, anyResolver := defaultHost(o.name), frontendFor(o.settled.props(), host) != nil
	return c.leadsTo(host, sim.CNAME, target, anyResolver) || anyResolver && c.leadsTo(host, sim.A, target, anyResolver) ||
		c.leadsTo(verifyPrefix+strings.TrimPrefix(host, "*."), sim.CNAME, verifyPrefix+target, anyResolver)
}

// leadsTo reports whether every resolver, or else any, has the target for a name.
func (c *Cloud) leadsTo(name string, typ sim.RecordType, target string, anyResolver bool) bool {
	for _, values := range c.engine.Lookup(name, typ) {
		if slices.Contains(values, target) == anyResolver {
			return anyResolver
		}
	}
	return !anyResolver
}

func notMapped(o *object, host string) *failure {
	return badRequest("We couldn't find a DNS record for custom domain %s that points to Front Door %s."+
		"To map a domain to this Front Door, create a CNAME record with your DNS provider for custom domain that points to Front Door.",
		host, defaultHost(o.name))
}

func stillMapped(o *object, host string) *failure {
	return refuse(http.StatusConflict, "Conflict", `Cannot delete frontend endpoint "%s" because it is still directly or indirectly `+
		`(using "afdverify" prefix) CNAMEd to front door "%s". Please remove the DNS CNAME records and try again.`, host, defaultHost(o.name))
}

func (c *Cloud) validateCustomDomain(o *object, r *request) (*reply, *failure) {
	body, f := shape{text("hostName").needed()}.parse(r.call.Body, "ValidateCustomDomainInput")
	if f != nil {
		return nil, f
	}
	answer := document{"customDomainValidated": true, "reason": nil, "message": nil}
	if host := dnsName(body.text("hostName")); !c.mapped(o, host) {
		answer = document{"customDomainValidated": false, "reason": "IncorrectMapping", "message": notMapped(o, host).message}
	}
	return &reply{status: http.StatusOK, body: answer}, nil
}
