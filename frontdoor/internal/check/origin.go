package check

import (
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/interlock/interlock/provider"
)

// Server checks where an origin or a backend is, and its share of requests. Defaults are filled in.
func (v *Checker) Server(path string, host, header provider.Value, httpPort, httpsPort, priority, weight int) {
	if _, reference := host.Ref(); !reference && !isOriginHost(host.String()) {
		v.badHost(path+".Host", host.String(), "use a DNS name or an IP address, with no scheme, port or path")
	}
	if _, reference := header.Ref(); !reference && !header.IsZero() && !isOriginHost(withoutPort(header.String())) {
		v.badHost(path+".HostHeader", header.String(), "use a DNS name or an IP address, or leave it unset to pass on the request's host")
	}
	v.Between(path+".HTTPPort", httpPort, 1, 65535)
	v.Between(path+".HTTPSPort", httpsPort, 1, 65535)
	v.Between(path+".Priority", priority, 1, 5)
	v.Between(path+".Weight", weight, 1, 1000)
}

// Unverifiable reports whether a server is a load balancer's own name, for which no certificate is issued.
func Unverifiable(host, header provider.Value) bool {
	ref, _ := host.Ref()
	return ref.Kind == "balancer" && header.IsZero()
}

// Probe checks a health probe.
func (v *Checker) Probe(path, urlPath, protocol string, interval provider.Duration) {
	if !strings.HasPrefix(urlPath, "/") || HasBlankOr(urlPath, "#") {
		v.Add(path+".Path", fmt.Sprintf("%q is not a path", urlPath), `start it with "/", and leave out spaces and "#"`)
	}
	Known(v, path+".Protocol", protocol, "HTTP", "HTTPS")
	v.Duration(path+".Interval", interval, 1, 255, time.Second)
}

// Balancing checks which servers count as healthy and near.
func (v *Checker) Balancing(path string, samples, successes int, latency provider.Duration) {
	samplesOK := v.Between(path+".Samples", samples, 0, 255)
	if v.Between(path+".Successes", successes, 0, 255) && samplesOK && successes > samples {
		v.Add(path+".Successes", fmt.Sprintf("%d of %d probes can never pass", successes, samples), "set Successes to at most Samples")
	}
	v.Duration(path+".Latency", latency, 0, 1000, time.Millisecond)
}

// isOriginHost allows underscores, which resolve although no certificate has them.
func isOriginHost(host string) bool {
	return isBareAddress(host) || isDNSName(strings.ReplaceAll(host, "_", "x"))
}

func withoutPort(text string) string {
	if host, port, err := net.SplitHostPort(text); err == nil {
		if _, err := strconv.ParseUint(port, 10, 16); err == nil {
			return host
		}
	}
	return text
}

func isDNSName(host string) bool {
	return len(host) <= 253 && !slices.ContainsFunc(strings.Split(host, "."), func(label string) bool { return !HostLabelForm.MatchString(label) })
}

func isBareAddress(host string) bool {
	address, err := netip.ParseAddr(host)
	return err == nil && address.Zone() == ""
}

// badHost reports a host, with the way out that fits what is wrong with it.
func (v *Checker) badHost(path, host, fix string) {
	if strings.ContainsFunc(host, func(r rune) bool { return r > unicode.MaxASCII }) {
		fix = `write it in ASCII, as punycode ("xn--")`
	}
	v.Add(path, fmt.Sprintf("%q is not a valid host", host), fix)
}
