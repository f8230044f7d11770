package classic

import "github.com/interlock/interlock/frontdoor"

// RoutingRule forwards or redirects the requests for some hosts and paths. Of several rules
// for one host, the one with the most specific path wins.
type RoutingRule struct {
	Name string `json:"name"`
	// Frontends lists custom hosts. AllFrontends stands for all that the front door declares.
	Frontends    []string `json:"frontends,omitempty"`
	AllFrontends bool     `json:"allFrontends,omitempty"`
	// DefaultFrontend says whether the rule also serves the front door's own host. By default
	// it does exactly when it has no custom one.
	DefaultFrontend frontdoor.Link `json:"defaultFrontend,omitempty"`
	// Paths are exact, or end in "*". The default is "/*".
	Paths []string `json:"paths,omitempty"`
	// Protocol is the one that the rule takes. By default it takes both.
	Protocol frontdoor.Protocol `json:"protocol,omitempty"`

	// A rule has one of Forward and Redirect.
	Forward  *Forward            `json:"forward,omitempty"`
	Redirect *frontdoor.Redirect `json:"redirect,omitempty"`
	// RulesEngine names a declared engine. With none, a link to an engine that is not the
	// stack's stays as it is.
	RulesEngine string `json:"rulesEngine,omitempty"`
	// FirewallID is the ARM ID of a firewall policy of the classic tier.
	FirewallID string `json:"firewallId,omitempty"`
	Disabled   bool   `json:"disabled,omitempty"`
}

// Forward sends requests to a pool.
type Forward struct {
	BackendPool string `json:"backendPool"`
	// Path replaces the part of the path that the pattern matched before its star.
	Path string `json:"path,omitempty"`
	// Forwarding is HTTPSOnly by default.
	Forwarding frontdoor.ForwardingProtocol `json:"forwarding,omitempty"`
	// Cache turns caching on.
	Cache *Cache `json:"cache,omitempty"`
}

// Cache says how forwarded requests are cached.
type Cache struct {
	// Query is UseQuery by default, so that different queries never share an answer.
	Query frontdoor.QueryCaching `json:"query,omitempty"`
	// Parameters is for IncludeParameters and IgnoreParameters.
	Parameters []string `json:"parameters,omitempty"`
	Compress   bool     `json:"compress,omitempty"`
	// Duration is in whole seconds, up to a year. With none, the backend decides.
	Duration frontdoor.Duration `json:"duration,omitempty"`
}

// RulesEngine is rules that routing rules can run.
type RulesEngine struct {
	Name string `json:"name"`
	// Rules run in this order. Every one that matches acts, until one says Stop.
	Rules []EngineRule `json:"rules,omitempty"`
}

// EngineRule acts on the requests that meet all of its conditions, or on every request if it has none.
type EngineRule struct {
	Name string `json:"name"`
	// Conditions can test the URL, path, query, file name and extension, scheme, method, a header,
	// the body, a POST argument, the remote address and the device. Regex and Wildcard are not to be had.
	Conditions []frontdoor.Condition `json:"conditions,omitempty"`
	// Forward or Redirect takes the place of the routing rule's own.
	Forward  *Forward            `json:"forward,omitempty"`
	Redirect *frontdoor.Redirect `json:"redirect,omitempty"`
	// RequestHeaders and ResponseHeaders are changed in this order.
	RequestHeaders  []frontdoor.HeaderChange `json:"requestHeaders,omitempty"`
	ResponseHeaders []frontdoor.HeaderChange `json:"responseHeaders,omitempty"`
	// Stop skips the remaining rules for a request that this one matched.
	Stop bool `json:"stop,omitempty"`
}
