package frontdoor

import "github.com/interlock/interlock/provider"

// Protocol is what a client or a probe speaks.
type Protocol string

// The protocols of Front Door.
const (
	HTTP  Protocol = "HTTP"
	HTTPS Protocol = "HTTPS"
)

// Route sends the requests for some hosts and paths to an origin group. Of several
// routes for one host, the one with the most specific path wins.
type Route struct {
	Name string `json:"name"`
	// Domains lists custom domains by name or by host. AllDomains stands for all that the profile declares.
	Domains    []string `json:"domains,omitempty"`
	AllDomains bool     `json:"allDomains,omitempty"`
	// DefaultDomain says whether the route also serves its endpoint's own host name. By
	// default it does exactly when it has no custom domain.
	DefaultDomain Link `json:"defaultDomain,omitempty"`
	// Paths are exact, or end in "*". The default is "/*".
	Paths []string `json:"paths,omitempty"`
	// HTTP says what becomes of plain HTTP requests. By default they are redirected to HTTPS.
	HTTP PlainHTTP `json:"http,omitempty"`

	// OriginGroup may be left out only if a rule of the route redirects every request, and Azure may still ask for it.
	OriginGroup string `json:"originGroup"`
	// OriginPath replaces the part of the path that the pattern matched before its star.
	OriginPath string `json:"originPath,omitempty"`
	// Forwarding is HTTPSOnly by default.
	Forwarding ForwardingProtocol `json:"forwarding,omitempty"`
	// RuleSets run in this order.
	RuleSets []string `json:"ruleSets,omitempty"`
	// Cache turns caching on.
	Cache    *Cache   `json:"cache,omitempty"`
	Disabled bool     `json:"disabled,omitempty"`
	Adoption Adoption `json:"adoption,omitempty"`
}

// Link says whether a route serves its endpoint's own host name.
type Link string

// The choices beside the default.
const (
	Always Link = "always"
	Never  Link = "never"
)

// PlainHTTP says which protocols a route takes.
type PlainHTTP string

const (
	// RedirectHTTP takes both, and redirects HTTP to HTTPS.
	RedirectHTTP PlainHTTP = "redirect"
	// ServeHTTP serves both.
	ServeHTTP PlainHTTP = "serve"
	// IgnoreHTTP takes HTTPS only.
	IgnoreHTTP PlainHTTP = "ignore"
	// OnlyHTTP takes HTTP only.
	OnlyHTTP PlainHTTP = "only"
)

// ForwardingProtocol is the protocol towards origins.
type ForwardingProtocol string

// The choices of protocol towards origins.
const (
	HTTPSOnly    ForwardingProtocol = "HttpsOnly"
	HTTPOnly     ForwardingProtocol = "HttpOnly"
	MatchRequest ForwardingProtocol = "MatchRequest"
)

// Cache says how a route caches.
type Cache struct {
	// Query is UseQuery by default, so that different queries never share an answer.
	Query QueryCaching `json:"query,omitempty"`
	// Parameters is for IncludeParameters and IgnoreParameters.
	Parameters []string `json:"parameters,omitempty"`
	// Compress lists the content types to compress. With none, compression is off.
	Compress []string `json:"compress,omitempty"`
}

// QueryCaching says which part of a query goes into the cache key.
type QueryCaching string

// The ways to key a cache on the query.
const (
	UseQuery          QueryCaching = "UseQueryString"
	IgnoreQuery       QueryCaching = "IgnoreQueryString"
	IncludeParameters QueryCaching = "IncludeSpecifiedQueryStrings"
	IgnoreParameters  QueryCaching = "IgnoreSpecifiedQueryStrings"
)

// OriginGroup balances requests among origins.
type OriginGroup struct {
	Name    string   `json:"name"`
	Origins []Origin `json:"origins,omitempty"`
	// Probe turns health probes on. A group with several enabled origins needs it.
	Probe           *Probe    `json:"probe,omitempty"`
	Balancing       Balancing `json:"balancing,omitzero"`
	SessionAffinity bool      `json:"sessionAffinity,omitempty"`
	// RestoreTime, in whole minutes, spreads the shift to a new or healed origin. It is left to Azure when nil.
	RestoreTime *Duration `json:"restoreTime,omitempty"`
	Adoption    Adoption  `json:"adoption,omitempty"`
}

// Probe says how origins are checked.
type Probe struct {
	// Path is "/" by default, and Protocol HTTPS.
	Path     string   `json:"path,omitempty"`
	Protocol Protocol `json:"protocol,omitempty"`
	// Get probes with GET instead of HEAD.
	Get bool `json:"get,omitempty"`
	// Interval is from 1 to 255 seconds. The default is 100.
	Interval Duration `json:"interval,omitempty"`
}

// Balancing says which origins count as healthy and near.
type Balancing struct {
	// An origin is healthy when Successes of the last Samples probes passed: 3 of 4 by default.
	Samples   *int `json:"samples,omitempty"`
	Successes *int `json:"successes,omitempty"`
	// Latency is how much slower than the fastest an origin may be. The default is 50ms.
	Latency *Duration `json:"latency,omitempty"`
}

// Origin is a server behind Front Door.
type Origin struct {
	Name string `json:"name"`
	// Host is a literal, as from [Host], or a reference such as a load balancer's DNS name.
	Host provider.Value `json:"host"`
	// HostHeader is what the origin is asked for. With none, it is the request's own host.
	HostHeader provider.Value `json:"hostHeader,omitzero"`
	// HTTPPort is 80 by default, and HTTPSPort 443.
	HTTPPort  int `json:"httpPort,omitempty"`
	HTTPSPort int `json:"httpsPort,omitempty"`
	// Priority is from 1 (the default, and first) to 5.
	Priority int `json:"priority,omitempty"`
	// Weight is from 1 to 1000 (the default).
	Weight int `json:"weight,omitempty"`
	// SkipCertificateNameCheck accepts a certificate that is for another name.
	SkipCertificateNameCheck bool `json:"skipCertificateNameCheck,omitempty"`
	// PrivateLink needs Premium. All of a group's origins have one, or none has.
	PrivateLink *PrivateLink `json:"privateLink,omitempty"`
	Disabled    bool         `json:"disabled,omitempty"`
}

// Host is a host name or address that the caller knows.
func Host(name string) provider.Value { return provider.Literal(name) }

// PrivateLink reaches an origin over a private endpoint, which the target's owner must approve.
type PrivateLink struct {
	TargetID string `json:"targetId"`
	Location string `json:"location"`
	// GroupID is the target's sub-resource, such as "blob" or "sites".
	GroupID string `json:"groupId,omitempty"`
	// Message goes to whoever approves.
	Message string `json:"message,omitempty"`
}

// RuleSet is rules that routes can run.
type RuleSet struct {
	Name string `json:"name"`
	// Rules run in this order. Every one that matches acts, until one says Stop.
	Rules    []Rule   `json:"rules,omitempty"`
	Adoption Adoption `json:"adoption,omitempty"`
}
