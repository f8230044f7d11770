package locktest

import (
	"io"
	"net/http"
	"net/netip"
	"net/url"
	"os"
	"strings"
	"testing"
)

// Transport is a function as an http.RoundTripper, and as either SDK's HTTP client.
type Transport func(*http.Request) (*http.Response, error)

// RoundTrip calls the function.
func (f Transport) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

// Do calls the function.
func (f Transport) Do(r *http.Request) (*http.Response, error) { return f(r) }

// Reply makes a response.
func Reply(r *http.Request, status int, header http.Header, body string) *http.Response {
	return &http.Response{Request: r, StatusCode: status, Header: header, Body: io.NopCloser(strings.NewReader(body)), ContentLength: int64(len(body))}
}

// Refuse makes an error that both S3's and Azure's SDK read. As the services may, it quotes the query.
func Refuse(r *http.Request, status int, code string) *http.Response {
	return Reply(r, status, http.Header{"X-Ms-Error-Code": {code}},
		"<Error><Code>"+code+"</Code><Message>"+strings.ReplaceAll(r.URL.RawQuery, "&", " ")+"</Message></Error>")
}

// Emulator returns the URL in an environment variable, and a transport that uses no proxy. It
// skips the test if there is none, and fails it unless that is a loopback address.
func Emulator(t *testing.T, variable string) (string, http.RoundTripper) {
	t.Helper()
	text := os.Getenv(variable)
	if text == "" {
		t.Skip(variable + " is not set")
	}
	if !isLoopback(text) {
		t.Fatalf("%s is %q, and must be http:// with a loopback address", variable, text)
	}
	transport := &http.Transport{}
	t.Cleanup(transport.CloseIdleConnections)
	return strings.TrimRight(text, "/"), transport
}

// isLoopback wants an address, since a name could resolve to anything.
func isLoopback(text string) bool {
	u, err := url.Parse(text)
	if err != nil || u.Scheme != "http" {
		return false
	}
	host, err := netip.ParseAddr(u.Hostname())
	return err == nil && host.IsLoopback()
}

// Must ends the test on an error.
func Must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// WantError wants an error whose text has every part.
func WantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("got %v, want an error with %q", err, part)
		}
	}
}
