package azuresim

import (
	"fmt"
	"slices"
	"strings"
)

const (
	vaultID   = subscriptionID + "/resourceGroups/" + ResourceGroup + "/providers/Microsoft.KeyVault/vaults/azuresim"
	farFuture = "2099-12-31T23:59:59+00:00"
)

// A certificate is one version of a Key Vault secret.
type certificate struct {
	version string
	hosts   []string
	expired bool
}

// AddKeyVaultSecret adds a certificate for the hosts, which may be wildcards,
// and returns its ID. That and its versions are the same in every Cloud. It
// panics if there is no host, or if the name is taken.
func (c *Cloud) AddKeyVaultSecret(name string, hosts ...string) (id string) {
	id = vaultID + "/secrets/" + name
	c.engine.Do(func() {
		key := strings.ToLower(id)
		if len(hosts) == 0 || c.vault[key] != nil {
			panic(fmt.Sprintf("azuresim: Key Vault secret %q needs a host and a new name", name))
		}
		c.vault[key] = []certificate{{version: digest(32, key, 0), hosts: slices.Clone(hosts)}}
	})
	return id
}

// RenewKeyVaultSecret adds a version to a secret, which must exist. Front Door
// secrets that use the latest version show it at once.
func (c *Cloud) RenewKeyVaultSecret(id string) (version string) { return c.addVersion(id, false) }

// AddExpiredKeyVaultVersion adds a version whose certificate has run out to a
// secret, which must exist. It becomes the latest, for new Front Door secrets.
func (c *Cloud) AddExpiredKeyVaultVersion(id string) (version string) { return c.addVersion(id, true) }

// KeyVaultVersions returns the versions of a secret, oldest first.
func (c *Cloud) KeyVaultVersions(id string) []string {
	var versions []string
	c.engine.Do(func() {
		for _, cert := range c.vault[strings.ToLower(id)] {
			versions = append(versions, cert.version)
		}
	})
	return versions
}

func (c *Cloud) addVersion(id string, expired bool) string {
	key := strings.ToLower(id)
	var cert certificate
	c.engine.Do(func() {
		versions := c.vault[key]
		if versions == nil {
			panic(fmt.Sprintf("azuresim: there is no Key Vault secret %q", id))
		}
		cert = certificate{digest(32, key, len(versions)), versions[0].hosts, expired}
		c.vault[key] = append(versions, cert)
		for _, secret := range c.root.all(secrets) {
			next := secret.doc.clone()
			if params := next.props().at("parameters"); !expired && params.ref("secretSource") == key && params["useLatestVersion"] == true {
				cert.describe(params)
				secret.doc, secret.settled = next, next
			}
		}
	})
	return cert.version
}

// findCertificate returns the version that a Front Door secret asks for.
func (c *Cloud) findCertificate(params document) (certificate, bool) {
	for _, cert := range slices.Backward(c.vault[params.ref("secretSource")]) {
		if params["useLatestVersion"] == true || strings.EqualFold(cert.version, params.text("secretVersion")) {
			return cert, true
		}
	}
	return certificate{}, false
}

// describe fills in what the service reads from a current certificate.
func (cert certificate) describe(params document) {
	names := make([]any, len(cert.hosts))
	for i, host := range cert.hosts {
		names[i] = strings.ToLower(host)
	}
	params["secretVersion"] = cert.version
	params["subject"] = names[0]
	params["subjectAlternativeNames"] = names
	params["certificateAuthority"] = "CN=azuresim"
	params["thumbprint"] = strings.ToUpper(digest(40, cert.version))
	params["expirationDate"] = farFuture
}
