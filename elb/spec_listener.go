package elb

import "github.com/interlock/interlock/provider"

// Listener accepts requests on one port, which is also what identifies it.
type Listener struct {
	// Port is unset on a Gateway Load Balancer, whose one listener takes all.
	Port int `json:"port,omitempty"`
	// Protocol is HTTPS by default if there is a certificate, and else HTTP. On a Network
	// Load Balancer those are TLS and TCP.
	Protocol Protocol `json:"protocol,omitempty"`
	// Certificate is the default certificate: see [ManagedCertificate] and [ExistingCertificate].
	Certificate provider.Value `json:"certificate,omitzero"`
	// ExtraCertificates is the whole set of others, among which a client's host name (SNI) chooses.
	ExtraCertificates []provider.Value `json:"extraCertificates,omitempty"`
	// TLSPolicy is ELBSecurityPolicy-TLS13-1-2-2021-06 by default.
	TLSPolicy string `json:"tlsPolicy,omitempty"`
	// ALPN is for TLS, and MutualTLS for HTTPS.
	ALPN      ALPNPolicy `json:"alpn,omitempty"`
	MutualTLS *MutualTLS `json:"mutualTls,omitempty"`
	// IdleTimeout is for TCP, TCP_UDP and a gateway's listener. The default is 350 seconds.
	IdleTimeout Duration `json:"idleTimeout,omitempty"`
	// Attributes is as on a [LoadBalancer].
	Attributes map[string]string `json:"attributes,omitempty"`
	// Default answers the requests that no rule matches.
	Default Action `json:"default"`
	// Rules are tried in order, and the first that matches wins.
	Rules []Rule            `json:"rules,omitempty"`
	Tags  map[string]string `json:"tags,omitempty"`

	// Adopt takes over the listener on this port, if there is one that no stack owns.
	Adopt bool `json:"adopt,omitempty"`
	// Protect refuses any plan that would delete or replace it.
	Protect bool `json:"protect,omitempty"`
}

// ALPNPolicy says which versions of HTTP a TLS listener offers.
type ALPNPolicy string

// The policies. With none, nothing is offered.
const (
	HTTP1Only      ALPNPolicy = "HTTP1Only"
	HTTP2Only      ALPNPolicy = "HTTP2Only"
	HTTP2Optional  ALPNPolicy = "HTTP2Optional"
	HTTP2Preferred ALPNPolicy = "HTTP2Preferred"
)

// MutualTLS asks the clients of an HTTPS listener for certificates.
type MutualTLS struct {
	// TrustStoreARN names the authorities that are accepted. With none, any certificate is
	// passed on for the targets to check, and the other fields stay unset.
	TrustStoreARN string `json:"trustStoreArn,omitempty"`
	AllowExpired  bool   `json:"allowExpired,omitempty"`
	// AdvertiseAuthorities tells clients which authorities are accepted.
	AdvertiseAuthorities bool `json:"advertiseAuthorities,omitempty"`
}

// SharedListener is the stack's part of an Application Load Balancer's listener that somebody
// else owns. The provider's options must list it.
type SharedListener struct {
	ARN string `json:"arn"`
	// FirstPriority and LastPriority bound the priorities that the stack uses there.
	FirstPriority int    `json:"firstPriority"`
	LastPriority  int    `json:"lastPriority"`
	Rules         []Rule `json:"rules,omitempty"`
	// ExtraCertificates adds to its SNI list. An entry has no tags, and is known by its
	// certificate, so each must be a [ManagedCertificate].
	ExtraCertificates []provider.Value `json:"extraCertificates,omitempty"`
}
