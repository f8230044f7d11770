package elb

// KeyAlgorithm is the kind of key that a certificate has.
type KeyAlgorithm string

// The keys that ACM makes.
const (
	RSA2048 KeyAlgorithm = "RSA-2048"
	P256    KeyAlgorithm = "P-256"
	P384    KeyAlgorithm = "P-384"
)

// Certificate is a public certificate that ACM issues and renews, validated through DNS.
// Listeners name it with [ManagedCertificate].
type Certificate struct {
	// Name identifies it within the stack.
	Name string `json:"name"`
	// Hosts is the set of names that it is good for. "*.shop.example" covers one label, and
	// not "shop.example" itself. Changing the set replaces the certificate.
	Hosts []string `json:"hosts"`
	// Key is RSA2048 by default. Changing it replaces the certificate.
	Key  KeyAlgorithm      `json:"key,omitempty"`
	Tags map[string]string `json:"tags,omitempty"`

	// Adopt is the ARN of a certificate to take over, which ACM must have issued. It has
	// no effect once the stack owns a certificate of this Name.
	Adopt string `json:"adopt,omitempty"`
	// RenamedFrom is an earlier Name. The certificate is kept.
	RenamedFrom string `json:"renamedFrom,omitempty"`
	// Protect refuses any plan that would delete or replace it.
	Protect bool `json:"protect,omitempty"`
}
