package awssim

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/interlock/interlock/sim"
)

// MutualTLS is how a listener treats client certificates. It is zero in mode off.
type MutualTLS struct {
	Mode             string // passthrough or verify
	TrustStore       string // an ARN
	IgnoreExpiry     bool
	AdvertiseCANames bool
	IdentityFilters  []IdentityFilter // sorted; never changed in place
}

// An IdentityFilter admits the client certificates that match it.
type IdentityFilter struct{ Action, Field, MatchType, Value string }

const (
	maxVerifyListeners = 2
	maxIdentityFilters = 100
)

var trustStoreKind = kind{"trust store", "truststore/", 3, "TrustStoreNotFound"}

// AddTrustStore adds an active trust store. It panics if the name is not valid.
func (c *Cloud) AddTrustStore(name string) (arn string) {
	if trustStoreKind.checkName(name) != nil || strings.Contains(name, "--") {
		panic(fmt.Sprintf("awssim: %q cannot be the name of a trust store", name))
	}
	c.engine.Do(func() {
		r := &resource{arn: c.newARN(trustStoreKind, name)}
		arn, c.trustStores[r.arn] = r.arn, r
	})
	return arn
}

type mutualAuthentication struct {
	Mode, TrustStoreArn, AdvertiseTrustStoreCaNames string
	IgnoreClientCertificateExpiry                   *bool
	ClientCertificateIdentityFilters                []IdentityFilter
}

func (c *Cloud) parseMutualTLS(in mutualAuthentication, protocol sim.Protocol) (MutualTLS, *failure) {
	mode, modes := cmp.Or(in.Mode, "off"), []string{"off", "verify"}
	if protocol == sim.HTTPS {
		modes = append(modes, "passthrough")
	}
	filters := in.ClientCertificateIdentityFilters
	switch f := checkOneOf("Mutual authentication mode", mode, modes...); {
	case f != nil:
		return MutualTLS{}, f
	case mode != "verify" && (in.TrustStoreArn != "" || in.AdvertiseTrustStoreCaNames != "" || in.IgnoreClientCertificateExpiry != nil || len(filters) > 0):
		return MutualTLS{}, invalid("Mutual authentication in mode '%s' takes no other setting", mode)
	case mode == "off":
		return MutualTLS{}, nil
	case mode == "passthrough":
		return MutualTLS{Mode: mode}, nil
	case in.TrustStoreArn == "":
		return MutualTLS{}, invalid("A trust store must be specified in mode 'verify'")
	case len(filters) > 0 && protocol != sim.TLS:
		return MutualTLS{}, invalid("Identity filters can be specified only for TLS listeners")
	}
	m := MutualTLS{mode, in.TrustStoreArn, valueOr(in.IgnoreClientCertificateExpiry, false), in.AdvertiseTrustStoreCaNames == "on",
		slices.SortedFunc(slices.Values(filters), func(a, b IdentityFilter) int { return cmp.Compare(fmt.Sprint(a), fmt.Sprint(b)) })}
	_, missing := find(trustStoreKind, c.trustStores, m.TrustStore)
	return m, cmp.Or(
		checkOneOf("AdvertiseTrustStoreCaNames", cmp.Or(in.AdvertiseTrustStoreCaNames, "off"), "on", "off"),
		checkRange("Number of identity filters", len(filters), 0, maxIdentityFilters),
		gravest(mapped(filters, IdentityFilter.check)...),
		missing,
	)
}

var (
	identityValue = regexp.MustCompile(`^[ -~]{1,256}$`)
	identityURI   = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9+.-]*(:|$)`)
)

func (f IdentityFilter) check() *failure {
	badURI := !identityURI.MatchString(f.Value) || f.MatchType == "exact" && !strings.Contains(f.Value, ":")
	if !identityValue.MatchString(f.Value) || f.Field == "san-uri" && badURI {
		return invalid("The value '%s' is not valid for an identity filter on '%s'", f.Value, f.Field)
	}
	return cmp.Or(
		checkOneOf("Identity filter action", f.Action, "accept"),
		checkOneOf("Identity filter field", f.Field, "subject-cn", "subject-ou", "san-dns", "san-uri"),
		checkOneOf("Identity filter match type", f.MatchType, "exact", "prefix"),
	)
}

// checkVerifiers takes the frontend of a new listener, or the next one of an old listener.
func (b *balancer) checkVerifiers(fe frontend, old *listener) *failure {
	others := slices.DeleteFunc(without(b.listeners, old), func(l *listener) bool { return l.mutual.Mode != "verify" })
	if fe.mutual.Mode == "verify" && len(others) >= maxVerifyListeners {
		return misconfigured("A load balancer can have at most %d listeners in mode 'verify'", maxVerifyListeners)
	}
	return nil
}

// wireMutualTLS shows mode off only on HTTPS listeners.
func (c *Cloud) wireMutualTLS(fe frontend) *mutualAuthentication {
	m := fe.mutual
	if m.Mode == "" && fe.protocol != sim.HTTPS {
		return nil
	}
	w := &mutualAuthentication{Mode: cmp.Or(m.Mode, "off"), TrustStoreArn: m.TrustStore}
	if m.Mode == "verify" {
		w.IgnoreClientCertificateExpiry, w.AdvertiseTrustStoreCaNames = &m.IgnoreExpiry, "off"
	}
	if m.AdvertiseCANames {
		w.AdvertiseTrustStoreCaNames = "on"
	}
	if len(m.IdentityFilters) > 0 {
		w.ClientCertificateIdentityFilters = shuffled(c, m.IdentityFilters)
	}
	return w
}
