package frontdoor

// Rule acts on the requests that meet all of its conditions, or on every request if it
// has none. It has one to five actions: each of Redirect, Rewrite, Override and Signing
// counts as one, and so does each header change.
//
// The API's CacheExpiration, CacheKeyQueryString and OriginGroupOverride actions belong
// to classic CDN endpoints. On Front Door, Override does the work of all three.
type Rule struct {
	Name       string      `json:"name,omitempty"`
	Conditions []Condition `json:"conditions,omitempty"`

	// Redirect cannot go with Rewrite or Override.
	Redirect *Redirect      `json:"redirect,omitempty"`
	Rewrite  *Rewrite       `json:"rewrite,omitempty"`
	Override *RouteOverride `json:"override,omitempty"`
	Signing  *URLSigning    `json:"signing,omitempty"`
	// RequestHeaders and ResponseHeaders are changed in this order.
	RequestHeaders  []HeaderChange `json:"requestHeaders,omitempty"`
	ResponseHeaders []HeaderChange `json:"responseHeaders,omitempty"`

	// Stop skips the remaining rules for a request that this one matched.
	Stop bool `json:"stop,omitempty"`
}

// Redirect answers with another URL. A part that is left out stays as in the request.
// The parts may use server variables, such as {url_path}.
type Redirect struct {
	// Status is 301, 302 (the default), 307 or 308.
	Status   int      `json:"status,omitempty"`
	Protocol Protocol `json:"protocol,omitempty"`
	Host     string   `json:"host,omitempty"`
	Path     string   `json:"path,omitempty"`
	// Query has no leading "?", and Fragment no leading "#".
	Query    string `json:"query,omitempty"`
	Fragment string `json:"fragment,omitempty"`
}

// Rewrite changes the path that the origin is asked for.
type Rewrite struct {
	// Source is the prefix to replace. The default is "/".
	Source      string `json:"source,omitempty"`
	Destination string `json:"destination"`
	// DropRest leaves out the part of the path that follows Source.
	DropRest bool `json:"dropRest,omitempty"`
}

// RouteOverride replaces the route's caching, and its origin group if one is named.
type RouteOverride struct {
	// OriginGroup names a group of the same profile.
	OriginGroup string `json:"originGroup,omitempty"`
	// Forwarding goes with OriginGroup, and is HTTPSOnly by default.
	Forwarding ForwardingProtocol `json:"forwarding,omitempty"`
	// Cache turns caching on. With none it is off, whatever the route says.
	Cache *RuleCache `json:"cache,omitempty"`
}

// RuleCache says how the answers to a rule's requests are cached.
type RuleCache struct {
	// Query is UseQuery by default, so that different queries never share an answer.
	Query QueryCaching `json:"query,omitempty"`
	// Parameters is for IncludeParameters and IgnoreParameters.
	Parameters []string `json:"parameters,omitempty"`
	Compress   bool     `json:"compress,omitempty"`
	// Expiry is HonorOrigin by default, or OverrideAlways if there is a Duration.
	Expiry CacheExpiry `json:"expiry,omitempty"`
	// Duration is in whole seconds, up to 366 days.
	Duration Duration `json:"duration,omitempty"`
}

// CacheExpiry says who decides how long an answer is cached.
type CacheExpiry string

// The ways to set the life of a cached answer.
const (
	HonorOrigin             CacheExpiry = "HonorOrigin"
	OverrideAlways          CacheExpiry = "OverrideAlways"
	OverrideIfOriginMissing CacheExpiry = "OverrideIfOriginMissing"
)

// URLSigning accepts only URLs that are signed with SHA-256. The keys are secrets of the
// profile that a Spec does not declare.
type URLSigning struct {
	// These rename the query parameters of a signed URL. They are left to Azure when empty.
	ExpiresParameter   string `json:"expiresParameter,omitempty"`
	KeyIDParameter     string `json:"keyIdParameter,omitempty"`
	SignatureParameter string `json:"signatureParameter,omitempty"`
}

// HeaderChange sets, extends or removes a header.
type HeaderChange struct {
	// Action is HeaderOverwrite by default.
	Action HeaderAction `json:"action,omitempty"`
	Header string       `json:"header"`
	Value  string       `json:"value,omitempty"`
}

// HeaderAction is what a [HeaderChange] does.
type HeaderAction string

// The changes to a header. HeaderAppend adds to the value with no separator.
const (
	HeaderOverwrite HeaderAction = "Overwrite"
	HeaderAppend    HeaderAction = "Append"
	HeaderDelete    HeaderAction = "Delete"
)

// SetHeader gives a header this value, whether or not it had one.
func SetHeader(header, value string) HeaderChange {
	return HeaderChange{Action: HeaderOverwrite, Header: header, Value: value}
}

// DeleteHeader removes a header.
func DeleteHeader(header string) HeaderChange {
	return HeaderChange{Action: HeaderDelete, Header: header}
}
