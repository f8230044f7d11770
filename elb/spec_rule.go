package elb

// Rule acts on the requests that meet all of its conditions, of which it needs at least one.
// A list is met by any of its values, and a rule has at most five values in all. In a pattern,
// "*" stands for any text and "?" for one character.
type Rule struct {
	// Name identifies it within its listener.
	Name string `json:"name"`
	// Hosts and Paths are patterns. Hosts ignore case.
	Hosts []string `json:"hosts,omitempty"`
	Paths []string `json:"paths,omitempty"`
	// HostRegex and PathRegex take their place with regular expressions, which match
	// anywhere in the text unless they are anchored.
	HostRegex []string `json:"hostRegex,omitempty"`
	PathRegex []string `json:"pathRegex,omitempty"`
	// Methods are in capitals, such as "GET".
	Methods []string `json:"methods,omitempty"`
	// Each of Headers and of Query is a condition of its own, so all must be met.
	Headers []Header     `json:"headers,omitempty"`
	Query   []QueryMatch `json:"query,omitempty"`
	// SourceIPs are ranges such as "10.0.0.0/8". They see the connection's address, and not X-Forwarded-For.
	SourceIPs []string `json:"sourceIps,omitempty"`
	// SourceFamily is the one condition that a Network Load Balancer's rule has.
	SourceFamily Family `json:"sourceFamily,omitempty"`

	Action Action `json:"action"`
	// RewriteHost and RewriteURL change a request on its way to the targets. The URL
	// is its path and query.
	RewriteHost *Rewrite `json:"rewriteHost,omitempty"`
	RewriteURL  *Rewrite `json:"rewriteUrl,omitempty"`

	// Priority, from 1 to 50000, overrides the order of the slice. Set it on all of a
	// listener's rules or on none.
	Priority int               `json:"priority,omitempty"`
	Tags     map[string]string `json:"tags,omitempty"`

	// Adopt takes over a rule that no stack owns, if there is one: the one at Priority,
	// or else one with these conditions.
	Adopt bool `json:"adopt,omitempty"`
	// RenamedFrom is an earlier Name. The rule is kept.
	RenamedFrom string `json:"renamedFrom,omitempty"`
	// Protect refuses any plan that would delete it, or replace its balancer.
	Protect bool `json:"protect,omitempty"`
}

// Header is met by a request that has the header with one of the values. Plans show the values.
type Header struct {
	// Name ignores case.
	Name string `json:"name"`
	// Values are patterns that ignore case. Regex takes their place with regular expressions.
	Values []string `json:"values,omitempty"`
	Regex  []string `json:"regex,omitempty"`
}

// QueryMatch is met by a request that has one of the parameters.
type QueryMatch struct {
	AnyOf []QueryPair `json:"anyOf"`
}

// QueryPair is two patterns that ignore case. A backslash makes the "*" or "?" after it literal.
type QueryPair struct {
	// Key may be left out, to match the value under any key.
	Key   string `json:"key,omitempty"`
	Value string `json:"value"`
}

// Query matches the requests in which a parameter has one of the values: Query("version", "2").
func Query(key string, values ...string) []QueryMatch {
	pairs := make([]QueryPair, len(values))
	for i, value := range values {
		pairs[i] = QueryPair{key, value}
	}
	return []QueryMatch{{pairs}}
}

// Family is the version of IP that a client connects with.
type Family string

// The families.
const (
	FromIPv4 Family = "ipv4"
	FromIPv6 Family = "ipv6"
)

// Rewrite replaces what a regular expression matches. A request that it does not match stays as it is.
type Rewrite struct {
	Regex string `json:"regex"`
	// Replace may name the expression's groups, as in "/$1".
	Replace string `json:"replace"`
}
