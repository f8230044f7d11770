package frontdoor

import (
	"cmp"

	"github.com/interlock/interlock/provider"
)

// DefaultName is the name of a provider whose options give none.
const DefaultName = "frontdoor"

// Spec is all that a stack wants of Front Door in one subscription. Names and hosts
// compare without case.
type Spec struct {
	// Provider names the provider that takes the Spec. The default is [DefaultName].
	Provider  string     `json:"provider,omitempty"`
	Profiles  []Profile  `json:"profiles,omitempty"`
	Firewalls []Firewall `json:"firewalls,omitempty"`
}

// ProviderName implements [provider.Spec].
func (s Spec) ProviderName() string { return cmp.Or(s.Provider, DefaultName) }

// Duration is a time.Duration that reads as "30s" in JSON.
type Duration = provider.Duration

// Tier is a profile's or a firewall's SKU.
type Tier string

// The tiers. A profile can go up, and never down.
const (
	Standard Tier = "Standard"
	Premium  Tier = "Premium"
)

// Profile is a Front Door with all that is in it.
type Profile struct {
	// Name is its name in Azure, and is unique in the Spec.
	Name string `json:"name"`
	// ResourceGroup is the provider's by default. It cannot change.
	ResourceGroup string `json:"resourceGroup,omitempty"`
	// Shared says that the profile exists and is not the stack's. The stack then owns
	// only the objects that it declares in it, and ends their names with its mark. The
	// provider's options must list it. Its Tier must be the real one, and Identity, ResponseTimeout,
	// ScrubLogs, Tags, Adopt, Protect and KeepRecordsAt stay unset.
	Shared bool `json:"shared,omitempty"`
	// Tier is Standard by default. Going to Premium upgrades the profile in place.
	Tier Tier `json:"tier,omitempty"`

	Identity Identity `json:"identity,omitzero"`
	// ResponseTimeout is how long origins get, from 16 to 240 seconds. The default is 60.
	ResponseTimeout Duration `json:"responseTimeout,omitempty"`
	// ScrubLogs lists what is masked in access logs.
	ScrubLogs []LogField        `json:"scrubLogs,omitempty"`
	Tags      map[string]string `json:"tags,omitempty"`
	// Adopt takes over the existing profile of this name, and with it all that is inside:
	// what the Spec does not declare there is deleted, unless another stack has marked it.
	Adopt bool `json:"adopt,omitempty"`
	// Protect refuses any plan that would delete it.
	Protect bool `json:"protect,omitempty"`
	// KeepRecordsAt is the ARM ID of the classic front door that the profile was. While it is set,
	// the DNS records that point there stay. Unset it, and they move to the endpoint.
	KeepRecordsAt string `json:"keepRecordsAt,omitempty"`

	Endpoints        []Endpoint       `json:"endpoints,omitempty"`
	OriginGroups     []OriginGroup    `json:"originGroups,omitempty"`
	RuleSets         []RuleSet        `json:"ruleSets,omitempty"`
	Domains          []Domain         `json:"domains,omitempty"`
	Secrets          []Secret         `json:"secrets,omitempty"`
	SecurityPolicies []SecurityPolicy `json:"securityPolicies,omitempty"`
}

// Identity is how a profile signs in to Key Vault. The zero value is none.
type Identity struct {
	System bool `json:"system,omitempty"`
	// Users lists the IDs of user-assigned identities.
	Users []string `json:"users,omitempty"`
}

// LogField is a part of a request that can be masked in logs.
type LogField string

// The fields that can be masked.
const (
	ClientAddress  LogField = "RequestIPAddress"
	RequestURI     LogField = "RequestUri"
	QueryArguments LogField = "QueryStringArgNames"
)

// Adoption says what becomes of an existing object without the stack's mark, in a
// shared profile. Such objects cannot be tagged, so only the Spec says that they are
// the stack's: one that leaves the Spec is left as it is.
type Adoption string

const (
	// Adopt manages the object of exactly this name, for as long as it is declared.
	Adopt Adoption = "adopt"
	// AdoptAndDelete deletes the object of exactly this name. Its other fields are ignored.
	AdoptAndDelete Adoption = "delete"
	// Borrow is for an endpoint only. It stays as it is, and the stack's routes go on it.
	Borrow Adoption = "borrow"
)

// Endpoint is a host name under azurefd.net, with routes.
type Endpoint struct {
	Name     string `json:"name"`
	Disabled bool   `json:"disabled,omitempty"`
	// NameReuse is the scope in which an endpoint of this name gets the same host name.
	// It is left to Azure when empty, and cannot change.
	NameReuse NameReuse         `json:"nameReuse,omitempty"`
	Tags      map[string]string `json:"tags,omitempty"`
	Routes    []Route           `json:"routes,omitempty"`
	Adoption  Adoption          `json:"adoption,omitempty"`
	// Protect refuses any plan that would delete it.
	Protect bool `json:"protect,omitempty"`
}

// NameReuse is the scope of an endpoint's generated host name.
type NameReuse string

// The scopes of a generated host name.
const (
	TenantReuse        NameReuse = "TenantReuse"
	SubscriptionReuse  NameReuse = "SubscriptionReuse"
	ResourceGroupReuse NameReuse = "ResourceGroupReuse"
	NoReuse            NameReuse = "NoReuse"
)

// RecordOptions adjusts the DNS records of a host.
type RecordOptions = provider.RecordOptions

// Domain is a custom host name. If one of the stack's zones holds it, the stack publishes its
// validation token, and points it at its endpoint once it is approved and on a route.
//
// A migrated profile has a domain for the classic host, NAME.azurefd.net. It stays as Azure
// made it, and is deleted only when its Adoption is AdoptAndDelete, or with its profile.
type Domain struct {
	// Host may be a wildcard, an apex or an internationalised name.
	Host string `json:"host"`
	// Name is Host by default, with hyphens for its dots and "wildcard" for its star.
	Name string `json:"name,omitempty"`
	// Secret names the secret with its certificate. With none, Azure manages the certificate.
	Secret string `json:"secret,omitempty"`
	// AllowTLS10 lowers the minimum version of TLS from 1.2.
	AllowTLS10 bool `json:"allowTls10,omitempty"`
	// Background lets a stack converge while the managed certificate is still to be approved, as
	// when somebody else controls the host's DNS. Each run reports its [DomainState] and records.
	Background bool          `json:"background,omitempty"`
	Records    RecordOptions `json:"records,omitzero"`
	// DNSZoneID tells Azure which of its zones holds the host. It has no effect on the stack's records.
	DNSZoneID string   `json:"dnsZoneId,omitempty"`
	Adoption  Adoption `json:"adoption,omitempty"`
}

// Secret is what Front Door calls a certificate in Key Vault, and holds nothing confidential. A
// change makes a new secret, moves the domains to it and deletes the old one.
type Secret struct {
	Name string `json:"name"`
	// KeyVaultSecretID is the ARM ID of the secret in its vault.
	KeyVaultSecretID string `json:"keyVaultSecretId"`
	// Version pins one version. With none, Front Door follows the latest.
	Version  string   `json:"version,omitempty"`
	Adoption Adoption `json:"adoption,omitempty"`
}

// SecurityPolicy puts hosts behind a firewall. A host is in one policy at most.
type SecurityPolicy struct {
	Name string `json:"name"`
	// Firewall names one of the Spec's firewalls. FirewallID is an existing one instead.
	Firewall   string `json:"firewall,omitempty"`
	FirewallID string `json:"firewallId,omitempty"`
	// Domains lists custom domains by name or by host. AllDomains stands for all that the profile declares.
	Domains    []string `json:"domains,omitempty"`
	AllDomains bool     `json:"allDomains,omitempty"`
	// Endpoints lists the endpoints whose own host names are covered.
	Endpoints []string `json:"endpoints,omitempty"`
	Adoption  Adoption `json:"adoption,omitempty"`
}
