package classic

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/frontdoor/armfrontdoor/v2"

	"github.com/interlock/interlock/frontdoor"
	"github.com/interlock/interlock/frontdoor/internal/val"
)

// An action is what a routing rule, or an engine's rule, does with a request: one of a forward and a redirect.

var (
	redirectTypes = map[int]armfrontdoor.FrontDoorRedirectType{
		http.StatusMovedPermanently:  armfrontdoor.FrontDoorRedirectTypeMoved,
		http.StatusFound:             armfrontdoor.FrontDoorRedirectTypeFound,
		http.StatusTemporaryRedirect: armfrontdoor.FrontDoorRedirectTypeTemporaryRedirect,
		http.StatusPermanentRedirect: armfrontdoor.FrontDoorRedirectTypePermanentRedirect,
	}
	redirectProtocols = map[frontdoor.Protocol]armfrontdoor.FrontDoorRedirectProtocol{
		"":              armfrontdoor.FrontDoorRedirectProtocolMatchRequest,
		frontdoor.HTTP:  armfrontdoor.FrontDoorRedirectProtocolHTTPOnly,
		frontdoor.HTTPS: armfrontdoor.FrontDoorRedirectProtocolHTTPSOnly,
	}
	stripDirectives = map[frontdoor.QueryCaching]armfrontdoor.FrontDoorQuery{
		frontdoor.UseQuery:          armfrontdoor.FrontDoorQueryStripNone,
		frontdoor.IgnoreQuery:       armfrontdoor.FrontDoorQueryStripAll,
		frontdoor.IncludeParameters: armfrontdoor.FrontDoorQueryStripAllExcept,
		frontdoor.IgnoreParameters:  armfrontdoor.FrontDoorQueryStripOnly,
	}
)

// keyFor reads one of those tables backwards. A value that is not set gives the zero key.
func keyFor[K comparable, V ~string](table map[K]V, value *V) (key K, err error) {
	for k, v := range table {
		if val.EnumIs(value, v) {
			return k, nil
		}
	}
	if val.OrZero(value) != "" {
		err = fmt.Errorf("the value %q is not known", *value)
	}
	return key, err
}

func normalAction(f *Forward, r *frontdoor.Redirect) (*Forward, *frontdoor.Redirect) {
	if r != nil {
		r = new(*r)
		r.Status = cmp.Or(r.Status, http.StatusFound)
	}
	if f == nil {
		return nil, r
	}
	n := &Forward{BackendPool: strings.ToLower(f.BackendPool), Path: f.Path, Forwarding: cmp.Or(f.Forwarding, frontdoor.HTTPSOnly)}
	if c := f.Cache; c != nil {
		n.Cache = &Cache{Query: cmp.Or(c.Query, frontdoor.UseQuery), Compress: c.Compress, Duration: c.Duration}
		if c.Query == frontdoor.IncludeParameters || c.Query == frontdoor.IgnoreParameters {
			n.Cache.Parameters = val.Set(c.Parameters)
		}
	}
	return n, r
}

func wireAction(c *content, f *Forward, r *frontdoor.Redirect) armfrontdoor.RouteConfigurationClassification {
	switch {
	case r != nil:
		return &armfrontdoor.RedirectConfiguration{
			RedirectType: new(redirectTypes[r.Status]), RedirectProtocol: new(redirectProtocols[r.Protocol]),
			CustomHost: val.OrNull(r.Host), CustomPath: val.OrNull(r.Path), CustomQueryString: val.OrNull(r.Query), CustomFragment: val.OrNull(r.Fragment),
		}
	case f == nil:
		return nil
	}
	forward := &armfrontdoor.ForwardingConfiguration{
		BackendPool: c.link(poolKind, f.BackendPool), CustomForwardingPath: val.OrNull(f.Path),
		ForwardingProtocol: new(armfrontdoor.FrontDoorForwardingProtocol(f.Forwarding)), CacheConfiguration: azcore.NullValue[*armfrontdoor.CacheConfiguration](),
	}
	if cache := f.Cache; cache != nil {
		forward.CacheConfiguration = &armfrontdoor.CacheConfiguration{
			QueryParameterStripDirective: new(stripDirectives[cache.Query]), QueryParameters: val.OrNull(strings.Join(cache.Parameters, ",")),
			DynamicCompression: enabledIf[armfrontdoor.DynamicCompressionEnabled](cache.Compress), CacheDuration: val.OrNull(wirePeriod(cache.Duration)),
		}
	}
	return forward
}

// readAction gives neither for none, and for a kind that it does not know.
func readAction(configuration armfrontdoor.RouteConfigurationClassification) (*Forward, *frontdoor.Redirect, error) {
	switch c := configuration.(type) {
	case *armfrontdoor.RedirectConfiguration:
		status, badType := keyFor(redirectTypes, c.RedirectType)
		protocol, badProtocol := keyFor(redirectProtocols, c.RedirectProtocol)
		return nil, &frontdoor.Redirect{
			Status: status, Protocol: protocol,
			Host: val.OrZero(c.CustomHost), Path: val.OrZero(c.CustomPath), Query: val.OrZero(c.CustomQueryString), Fragment: val.OrZero(c.CustomFragment),
		}, errors.Join(badType, badProtocol)
	case *armfrontdoor.ForwardingConfiguration:
		protocol := cmp.Or(val.OrZero(c.ForwardingProtocol), armfrontdoor.FrontDoorForwardingProtocolMatchRequest)
		cache, err := readCache(c.CacheConfiguration)
		return &Forward{
			BackendPool: linkedName(c.BackendPool), Path: val.OrZero(c.CustomForwardingPath), Cache: cache,
			Forwarding: val.EnumOf(protocol, frontdoor.HTTPSOnly, frontdoor.HTTPOnly, frontdoor.MatchRequest),
		}, nil, err
	}
	return nil, nil, nil
}

func readCache(c *armfrontdoor.CacheConfiguration) (*Cache, error) {
	if c == nil {
		return nil, nil
	}
	query, badQuery := keyFor(stripDirectives, c.QueryParameterStripDirective)
	duration, badPeriod := readPeriod(val.OrZero(c.CacheDuration))
	parameters := strings.FieldsFunc(val.OrZero(c.QueryParameters), func(r rune) bool { return r == ',' || r == ' ' })
	return &Cache{Query: query, Parameters: parameters, Compress: !isDisabled(c.DynamicCompression), Duration: duration}, errors.Join(badQuery, badPeriod)
}

const day = 24 * time.Hour

var (
	// periodForm is an ISO 8601 duration, and periodUnits what each of its numbers counts.
	periodForm  = regexp.MustCompile(`^P(?:(\d{1,2})Y)?(?:(\d{1,3})M)?(?:(\d{1,3})W)?(?:(\d{1,4})D)?(?:T(?:(\d{1,5})H)?(?:(\d{1,7})M)?(?:(\d{1,9})(?:\.0+)?S)?)?$`)
	periodUnits = []time.Duration{365 * day, 30 * day, 7 * day, day, time.Hour, time.Minute, time.Second}
)

func wirePeriod(duration frontdoor.Duration) string {
	if duration == 0 {
		return ""
	}
	d := time.Duration(duration)
	return fmt.Sprintf("P%dDT%dH%dM%dS", d/day, d%day/time.Hour, d%time.Hour/time.Minute, d%time.Minute/time.Second)
}

func readPeriod(text string) (total frontdoor.Duration, err error) {
	numbers := periodForm.FindStringSubmatch(cmp.Or(text, "P"))
	if numbers == nil {
		return 0, fmt.Errorf("the cache duration %q is not known", text)
	}
	for i, unit := range periodUnits {
		n, _ := strconv.Atoi(numbers[i+1]) // a part that is left out counts as 0
		total += val.FromUnits(int32(n), unit)
	}
	return total, nil
}
