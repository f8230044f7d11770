package check

import (
	"fmt"
	"regexp"

	"github.com/interlock/interlock/internal/hostname"
)

var secretVersionForm = regexp.MustCompile(`^[A-Za-z0-9]*$`)

// Host checks a custom host name.
func (v *Checker) Host(path, host string) bool {
	_, err := hostname.Parse(host)
	if err != nil {
		v.Add(path, err.Error(), `use a DNS name such as "www.example.com" or "*.example.com", with no scheme or port`)
	}
	return err == nil
}

// KeyVaultSecret checks where a certificate is kept.
func (v *Checker) KeyVaultSecret(path, id, version string) {
	v.ResourceID(path+".KeyVaultSecretID", id, "Microsoft.KeyVault/vaults/secrets")
	if !secretVersionForm.MatchString(version) {
		v.Add(path+".Version", fmt.Sprintf("%q is not a Key Vault version", version), "use the last segment of the secret's URL, or leave it unset for the latest")
	}
}

// FirewallID checks the ID of a firewall policy.
func (v *Checker) FirewallID(path, id string) {
	v.ResourceID(path, id, "Microsoft.Network/FrontDoorWebApplicationFirewallPolicies")
}
