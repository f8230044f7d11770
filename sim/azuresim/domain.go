package azuresim

import (
	"net/http"
	"slices"
	"strings"
	"time"
)

const (
	managedCertificate  = "ManagedCertificate"
	customerCertificate = "CustomerCertificate"

	maxManagedHost = 64
	serviceZone    = ".azurefd.net"
)

func domainModel() *model {
	return &model{
		parent: profiles, typeName: "Microsoft.Cdn/profiles/customdomains", label: "AfdDomain",
		name: longName, total: LimitDomains,
		shape: shape{
			text("hostName").needed(),
			nested("tlsSettings",
				text("certificateType", customerCertificate, managedCertificate, "AzureFirstPartyManagedCertificate").needed(),
				text("minimumTlsVersion", "TLS10", "TLS12", "TLS13").or("TLS12"),
				text("cipherSuiteSetType", "Customized", "TLS10_2019", "TLS12_2022", "TLS12_2023").or("TLS12_2022"),
				nested("secret", text("id")),
			).or(document{"certificateType": managedCertificate}),
			reference("azureDnsZone"),
			reference("preValidatedCustomDomainResourceId"),
			nested("extendedProperties"),
			readOnly("domainValidationState"), readOnly("validationProperties"), readOnly("referencedRoutePaths"),
		},
		prepare:   (*Cloud).prepareDomain,
		mayDelete: (*Cloud).mayDeleteDomain,
		pace: func(c *Cloud, _ *object, next document) (time.Duration, bool) {
			if ownCertificate(next) {
				return c.timing.OwnCertificate, true
			}
			return c.writeOrDelete(c.timing.Domain, next), true
		},
		applied: (*Cloud).validate,
		show:    (*Cloud).showDomain,
		actions: map[string]func(*Cloud, *object, *request) (*reply, *failure){"refreshvalidationtoken": (*Cloud).refreshToken},
	}
}

func ownCertificate(domain document) bool {
	return domain.props().text("tlsSettings", "certificateType") == customerCertificate
}

func domainSecret(props document) []string { return []string{props.ref("tlsSettings", "secret")} }

// active reports whether a domain has a certificate, or is being given its own.
func active(domain *object) bool { return ownCertificate(domain.doc) || domain.validation.certified() }

func (c *Cloud) prepareDomain(o *object, next document) *failure {
	host := hostOf(next)
	switch {
	case !isCustomHost(host):
		return invented("The host name '%s' is not valid for a custom domain.", host)
	case o.doc == nil:
		if f := c.checkHostFree(o.profile, host); f != nil {
			return f
		}
	case host != hostOf(o.doc):
		return fixed("AfdDomain.HostName")
	case o.stuck && o.failed:
		return wrongState()
	case o.settled != nil && c.validating(o):
		return conflict("The custom domain '%s' cannot be updated until its validation has finished.", o.name)
	}
	return c.prepareTLS(o, host, next.props().at("tlsSettings"))
}

func isCustomHost(host string) bool {
	return len(host) <= 253 && hostName.MatchString(strings.TrimPrefix(host, "*.")) && !strings.HasSuffix(host, serviceZone)
}

func (c *Cloud) prepareTLS(o *object, host string, tls document) *failure {
	key := tls.ref("secret")
	if tls.text("certificateType") != customerCertificate {
		if own := o.validation.secret; key != "" && (own == nil || key != own.key) {
			return invented("A domain with a managed certificate cannot name a secret.")
		}
		if len(host) > maxManagedHost {
			return invented("A managed certificate takes a host name of up to %d characters.", maxManagedHost)
		}
		tls["secret"] = nil
		return nil
	}
	secret := c.usable(o, secrets, key)
	switch {
	case key == "" && ownCertificate(o.doc):
		// The status is the service's; the code and the text are made up.
		return refuse(http.StatusInternalServerError, "InternalServerError", "The TLS settings have no secret.")
	case key == "":
		return missing("AfdDomain.TlsSettings.Secret")
	case secret == nil:
		return unusable("secret", key)
	case secret.owner != nil:
		return managedSecret()
	}
	if !covers(secret.doc.props().at("parameters"), host) {
		return invented("The certificate in secret '%s' does not cover '%s'.", secret.name, host)
	}
	return nil
}

// covers reports whether the certificate that a secret describes is good for a host.
func covers(params document, host string) bool {
	names := params.texts("subjectAlternativeNames")
	return slices.Contains(names, host) || slices.Contains(names, wildcardOf(host))
}

// wildcardOf returns the one wildcard name that covers a host.
func wildcardOf(host string) string {
	_, parent, _ := strings.Cut(host, ".")
	return "*." + parent
}

// checkHostFree has the text of checkHostNameAvailability. That a write gets
// the same, and the text for one profile, are made up.
func (c *Cloud) checkHostFree(profile *object, host string) *failure {
	switch holders := c.byHost[strings.ToLower(host)]; {
	case len(holders) == 0:
		return nil
	case holders[0].profile == profile:
		return invented("The hostname '%s' is already used by custom domain '%s'.", host, holders[0].name)
	}
	return badRequest("The hostname '%s' is already owned by another profile.", host)
}

func (c *Cloud) mayDeleteDomain(o *object) *failure {
	if len(o.users(routes, routeDomains)) > 0 {
		return stillRouted()
	}
	if f := checkUnprotected(o); f != nil || !o.stuck {
		return f
	}
	return stillReferenced(o)
}

func (c *Cloud) showDomain(o *object, props document) {
	v, state := o.validation, c.validationState(o)
	props["referencedRoutePaths"], props["validationProperties"] = nil, nil
	switch {
	case ownCertificate(o.doc):
		props["validationProperties"] = document{"validationToken": nil, "expirationDate": "0001-01-01T00:00:00.0000000"}
	case state != submitting && !v.placeholder:
		props["validationProperties"] = document{
			"validationToken": v.token,
			"expirationDate":  v.expires.UTC().Format("2006-01-02T15:04:05.0000000-07:00"),
		}
		if v.secret != nil {
			props.at("tlsSettings")["secret"] = document{"id": v.secret.id}
		}
	}
	props["domainValidationState"] = state
	if state == approved && o.state() == "Succeeded" {
		props["deploymentStatus"] = "Succeeded"
	}
}

// markActive says of each reference to a domain or an endpoint if it is in service.
func (c *Cloud) markActive(refs []document) {
	for _, ref := range refs {
		o := c.objects[ref.ref()]
		ref["isActive"] = o != nil && (o.kind == endpoints || active(o))
	}
}
