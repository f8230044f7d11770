package sim

import (
	"cmp"
	"fmt"
	"net/http"
	"net/netip"
	"net/url"
	"strconv"
	"strings"
)

// Protocol is what a client speaks.
type Protocol string

// The protocols of a [Request].
const (
	HTTP  Protocol = "HTTP"
	HTTPS Protocol = "HTTPS"

	// These carry nothing that a balancer can read: no method, path or header.
	TCP    Protocol = "TCP"
	UDP    Protocol = "UDP"
	TLS    Protocol = "TLS"
	GENEVE Protocol = "GENEVE" // a flow that is routed through a gateway
)

func (p Protocol) port() int {
	switch p {
	case HTTPS, TLS:
		return 443
	case GENEVE:
		return 6081
	}
	return 80
}

func (p Protocol) isHTTP() bool { return p == HTTP || p == HTTPS }

// A Request is what a client sends. Only Host is required.
type Request struct {
	Protocol Protocol // HTTP if empty
	Host     string
	Port     int    // if zero, 443 for HTTPS and TLS, 6081 for GENEVE, or else 80
	Path     string // "/" if empty
	Method   string // GET if empty
	Query    string // without the question mark
	Header   http.Header
	SourceIP netip.Addr // if zero, an address that only a /0 range holds

	// ServerName is what an HTTPS or TLS client asks for and checks the certificate against, Host
	// if empty. With AnyCertificate it checks nothing.
	ServerName     string
	AnyCertificate bool

	hops int // proxies passed
}

// Get returns a GET request for an http or https URL. It is meant for
// literals in tests, and panics on anything else.
func Get(rawURL string) Request {
	u, err := url.Parse(rawURL)
	if err != nil || u.Hostname() == "" || u.Scheme != "http" && u.Scheme != "https" {
		panic(fmt.Sprintf("sim: %q is not an http or https URL", rawURL))
	}
	port, err := strconv.ParseUint(cmp.Or(u.Port(), "0"), 10, 16)
	if err != nil {
		panic(fmt.Sprintf("sim: %q has an invalid port", rawURL))
	}
	return Request{
		Protocol: Protocol(strings.ToUpper(u.Scheme)),
		Host:     u.Hostname(),
		Port:     int(port),
		Path:     cmp.Or(u.EscapedPath(), "/"),
		Method:   http.MethodGet,
		Query:    u.RawQuery,
	}
}

// String returns the URL, after the method if there is one.
func (r Request) String() string {
	r = r.normalized()
	if !r.Protocol.isHTTP() {
		return fmt.Sprintf("%s://%s:%d", strings.ToLower(string(r.Protocol)), r.Host, r.Port)
	}
	s := r.Method + " " + strings.ToLower(string(r.Protocol)) + "://" + r.Host
	if r.Port != r.Protocol.port() {
		s += ":" + strconv.Itoa(r.Port)
	}
	s += r.Path
	if r.Query != "" {
		s += "?" + r.Query
	}
	return s
}

func (r Request) normalized() Request {
	r.Protocol = cmp.Or(r.Protocol, HTTP)
	r.Host = canonical(r.Host)
	r.ServerName = cmp.Or(canonical(r.ServerName), r.Host)
	r.Port = cmp.Or(r.Port, r.Protocol.port())
	if r.Protocol.isHTTP() {
		r.Path = cmp.Or(r.Path, "/")
		r.Method = cmp.Or(r.Method, http.MethodGet)
	}
	return r
}
