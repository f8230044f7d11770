package frontdoor

import "slices"

// Condition tests one part of a request, for a [Rule] or a [FirewallRule]. It holds if
// the part matches any of the values.
type Condition struct {
	Variable Variable `json:"variable"`
	// Selector names the header, cookie or POST argument.
	Selector string `json:"selector,omitempty"`
	// Operator is IPMatch by default for addresses, and Equal for all else.
	Operator Operator `json:"operator,omitempty"`
	Values   []string `json:"values,omitempty"`
	Negate   bool     `json:"negate,omitempty"`
	// Transforms are applied to the request's part, in this order, before it is compared.
	Transforms []Transform `json:"transforms,omitempty"`
}

// Variable is the part of a request that a [Condition] tests.
type Variable string

// The variables of both rules and firewalls.
const (
	// OnURL is the whole URL, with its scheme, host and query.
	OnURL          Variable = "RequestUri"
	OnQuery        Variable = "QueryString"
	OnHeader       Variable = "RequestHeader"
	OnCookie       Variable = "Cookies"
	OnPostArgument Variable = "PostArgs"
	OnBody         Variable = "RequestBody"
	// OnMethod is GET, HEAD, POST, PUT, DELETE, OPTIONS or TRACE. A firewall takes others too.
	OnMethod Variable = "RequestMethod"
	// OnRemoteAddress is the client's address, which X-Forwarded-For can set.
	OnRemoteAddress Variable = "RemoteAddress"
	// OnSocketAddress is the address that connected to Front Door.
	OnSocketAddress Variable = "SocketAddr"
)

// The variables of rules only.
const (
	OnHost Variable = "HostName"
	// OnPath is the path. A leading slash in a value is optional.
	OnPath     Variable = "UrlPath"
	OnFileName Variable = "UrlFileName"
	// OnFileExtension has no dot.
	OnFileExtension Variable = "UrlFileExtension"
	// OnScheme is HTTP or HTTPS.
	OnScheme Variable = "RequestScheme"
	// OnHTTPVersion is 0.9, 1.0, 1.1 or 2.0.
	OnHTTPVersion Variable = "HttpVersion"
	// OnTLSVersion is TLSv1, TLSv1.1 or TLSv1.2.
	OnTLSVersion Variable = "SslProtocol"
	// OnDevice is Desktop or Mobile.
	OnDevice     Variable = "IsDevice"
	OnClientPort Variable = "ClientPort"
	OnServerPort Variable = "ServerPort"
)

// Operator is how a [Condition] compares.
type Operator string

// The operators for text. Those from LessThan to GreaterThanOrEqual compare its length.
const (
	// Any takes no values.
	Any                Operator = "Any"
	Equal              Operator = "Equal"
	Contains           Operator = "Contains"
	BeginsWith         Operator = "BeginsWith"
	EndsWith           Operator = "EndsWith"
	LessThan           Operator = "LessThan"
	LessThanOrEqual    Operator = "LessThanOrEqual"
	GreaterThan        Operator = "GreaterThan"
	GreaterThanOrEqual Operator = "GreaterThanOrEqual"
	Regex              Operator = "RegEx"
	// Wildcard is for OnPath only. A star stands for any characters.
	Wildcard Operator = "Wildcard"
)

// The operators for addresses.
const (
	// IPMatch takes addresses and CIDR ranges.
	IPMatch Operator = "IPMatch"
	// GeoMatch takes two-letter country codes.
	GeoMatch Operator = "GeoMatch"
	// ServiceTagMatch takes Azure service tags, and is for firewalls only.
	ServiceTagMatch Operator = "ServiceTagMatch"
)

// Transform changes text before it is compared.
type Transform string

// The transforms.
const (
	Lowercase   Transform = "Lowercase"
	Uppercase   Transform = "Uppercase"
	Trim        Transform = "Trim"
	RemoveNulls Transform = "RemoveNulls"
	URLDecode   Transform = "UrlDecode"
	URLEncode   Transform = "UrlEncode"
)

// PathIs holds for exactly these paths.
func PathIs(paths ...string) Condition {
	return Condition{Variable: OnPath, Operator: Equal, Values: paths}
}

// PathBeginsWith holds for the paths that start with one of the prefixes.
func PathBeginsWith(prefixes ...string) Condition {
	return Condition{Variable: OnPath, Operator: BeginsWith, Values: prefixes}
}

// HostIs holds for these hosts.
func HostIs(hosts ...string) Condition {
	return Condition{Variable: OnHost, Operator: Equal, Values: hosts}
}

// MethodIs holds for these methods.
func MethodIs(methods ...string) Condition {
	return Condition{Variable: OnMethod, Operator: Equal, Values: methods}
}

// HeaderIs holds if the header has one of the values.
func HeaderIs(header string, values ...string) Condition {
	return Condition{Variable: OnHeader, Selector: header, Operator: Equal, Values: values}
}

// AddressIn holds for connections from these addresses and CIDR ranges. It tests the
// socket's address, which a client cannot forge with a header.
func AddressIn(ranges ...string) Condition {
	return Condition{Variable: OnSocketAddress, Operator: IPMatch, Values: ranges}
}

// CountryIs holds for clients in these countries, given as two-letter codes.
func CountryIs(codes ...string) Condition {
	return Condition{Variable: OnRemoteAddress, Operator: GeoMatch, Values: codes}
}

// Not returns the opposite condition.
func (c Condition) Not() Condition {
	c.Negate = !c.Negate
	return c
}

// After returns the condition with more transforms: PathIs("/a").After(Lowercase).
func (c Condition) After(transforms ...Transform) Condition {
	c.Transforms = slices.Concat(c.Transforms, transforms)
	return c
}
