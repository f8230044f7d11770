package azuredns_test

import (
	"context"
	"errors"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	azarm "github.com/Azure/azure-sdk-for-go/sdk/azcore/arm"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"

	"github.com/interlock/interlock/dns"
	"github.com/interlock/interlock/dns/azuredns"
	"github.com/interlock/interlock/internal/recordings"
)

const (
	zoneID = "/subscriptions/s/resourceGroups/g/providers/Microsoft.Network/dnsZones/example.com"
	soa    = `{"name":"@","type":"Microsoft.Network/dnszones/SOA"}`
)

type reply struct {
	status int
	body   string
}

// script answers requests with its replies in turn, the last for ever. It is its own credential.
type script struct {
	replies  []reply
	requests []*http.Request
}

func (s *script) Do(req *http.Request) (*http.Response, error) {
	r := s.replies[min(len(s.requests), len(s.replies)-1)]
	s.requests = append(s.requests, req)
	return &http.Response{StatusCode: r.status, Header: http.Header{}, Body: io.NopCloser(strings.NewReader(r.body)), Request: req}, nil
}

func (*script) GetToken(context.Context, policy.TokenRequestOptions) (azcore.AccessToken, error) {
	return azcore.AccessToken{Token: "dummy", ExpiresOn: time.Now().Add(time.Hour)}, nil
}

func scripted(id string, replies ...reply) (*azuredns.Zone, *script) {
	s := &script{replies: replies}
	return azuredns.NewZone(id, s, &azuredns.Options{Client: &azarm.ClientOptions{ClientOptions: policy.ClientOptions{Transport: s}}}), s
}

func page(sets ...string) reply {
	return reply{http.StatusOK, `{"value":[` + strings.Join(sets, ",") + `]}`}
}

func TestEveryKindOfRecordIsListed(t *testing.T) {
	zone, s := scripted(zoneID, page(soa,
		`{"name":"a","type":"Microsoft.Network/dnszones/TLSA","properties":{"TTL":60,"TLSARecords":[{}]}}`,
		`{"name":"b","type":"Microsoft.Network/dnszones/A","properties":{"targetResource":{"id":"/X"},"ARecords":[{"ipv4Address":"192.0.2.1"}]}}`))
	want := []dns.Record{{Name: "example.com", Type: "SOA"}, *record("a.example.com", "TLSA"), {Name: "b.example.com", Type: dns.A, Alias: dns.Alias{ResourceID: "/x"}}}
	if got, err := zone.List(t.Context()); err != nil || !slices.EqualFunc(got, want, dns.Record.Equal) {
		t.Errorf("got %+v, %v", got, err)
	}
	if got := s.requests[0].URL.RequestURI(); got != zoneID+"/recordsets?api-version=2018-05-01&$top=1000" {
		t.Errorf("asked for %s", got)
	}
}

func TestAListingThatCannotBeTrustedIsAnError(t *testing.T) {
	for name, r := range map[string]reply{
		"no SOA":       page(),
		"no name":      page(soa, `{"type":"Microsoft.Network/dnszones/A"}`),
		"null":         page(soa, `null`),
		"wrong shape":  page(soa, `{"name":"a","type":"Microsoft.Network/dnszones/A","properties":{"TTL":"long"}}`),
		"another apex": page(`{"name":"@","type":"Microsoft.Network/dnszones/SOA","properties":{"fqdn":"example.net."}}`),
	} {
		zone, _ := scripted(zoneID, r)
		if records, err := zone.List(t.Context()); err == nil {
			t.Errorf("%s: got %v", name, records)
		}
	}
}

func TestOnlyAnOverlapIsWaitedOut(t *testing.T) {
	for body, want := range map[string]struct {
		requests int
		conflict bool
	}{
		`{"code":"Conflict","message":"Another operation is pending for requested object."}`:                                        {2, false},
		`{"code":"Conflict","message":"The CNAME record could not be created because another record with the same name is there."}`: {1, true},
		`{"error":{"code":"ScopeLocked","message":"The scope is locked."}}`:                                                         {1, false},
	} {
		synctest.Test(t, func(t *testing.T) {
			zone, s := scripted(zoneID, reply{http.StatusConflict, body}, reply{http.StatusCreated, `{}`})
			_, err := zone.Apply(t.Context(), []dns.Change{{New: record("*.example.com", dns.CNAME, "example.net")}})
			if len(s.requests) != want.requests || errors.Is(err, dns.ErrConflict) != want.conflict || (err == nil) != (want.requests == 2) {
				t.Errorf("%s: got %v after %d requests", body, err, len(s.requests))
			}
			if last := s.requests[len(s.requests)-1]; last.URL.EscapedPath() != zoneID+"/CNAME/*" || last.Header.Get("If-None-Match") != "*" {
				t.Errorf("sent %s with %v", last.URL, last.Header)
			}
		})
	}
}

func TestAnOverlapThatNeverEndsIsNoConflict(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		zone, _ := scripted(zoneID, reply{http.StatusConflict, `{"code":"Conflict","message":"Another operation is pending for CNAME/www."}`})
		_, err := zone.Apply(t.Context(), []dns.Change{{New: record("www.example.com", dns.CNAME, "example.net")}})
		if err == nil || errors.Is(err, dns.ErrConflict) {
			t.Errorf("got %v", err)
		}
	})
}

func TestADeletionThatFindsNothingIsAConflict(t *testing.T) {
	zone, _ := scripted(zoneID,
		reply{http.StatusOK, `{"name":"@","type":"Microsoft.Network/dnszones/A","etag":"1","properties":{"TTL":60}}`},
		reply{status: http.StatusNoContent},
		reply{http.StatusNotFound, `{"code":"NotFound"}`})
	if _, err := zone.Apply(t.Context(), []dns.Change{{Old: record("example.com", dns.A)}}); !errors.Is(err, dns.ErrConflict) {
		t.Errorf("got %v", err)
	}
}

func TestNothingIsWrittenWithoutAnEtag(t *testing.T) {
	zone, s := scripted(zoneID, reply{http.StatusOK, `{"name":"@","type":"Microsoft.Network/dnszones/A","properties":{"TTL":60}}`})
	_, err := zone.Apply(t.Context(), []dns.Change{{Old: record("example.com", dns.A), New: record("example.com", dns.A, "192.0.2.1")}})
	if err == nil || len(s.requests) != 1 {
		t.Errorf("got %v after %d requests", err, len(s.requests))
	}
}

func TestRecordedSetsAreListedAndDeleted(t *testing.T) {
	var sets int
	for _, cassette := range recordings.Azure(t, "aso/*Dns*") {
		for _, x := range cassette.Exchanges {
			id, name, isSet := strings.Cut(x.URL.Path, "/CNAME/")
			if !isSet || x.Method != http.MethodGet {
				continue
			}
			read := reply{x.Status, string(x.Response)}
			zone, s := scripted(id, read, reply{status: http.StatusOK})
			want := dns.Record{Name: name + "." + zone.Name(), Type: dns.CNAME, TTL: time.Hour, Values: []string{"asotest.com"}}
			_, err := zone.Apply(t.Context(), []dns.Change{{Old: &want}})
			if got := s.requests[0].URL.String(); got != x.URL.String() {
				t.Errorf("asked for %s, want %s", got, x.URL)
			}
			if x.Status == http.StatusNotFound {
				if !errors.Is(err, dns.ErrConflict) {
					t.Errorf("%s: got %v", x.Response, err)
				}
				continue
			}
			if sets++; err != nil || !strings.Contains(read.body, `"etag":"`+s.requests[1].Header.Get("If-Match")+`"`) {
				t.Errorf("%s: got %v", x.Response, err)
			}
			zone, _ = scripted(id, page(soa, read.body))
			if got, err := zone.List(t.Context()); err != nil || !got[1].Equal(want) {
				t.Errorf("got %+v, %v", got, err)
			}
		}
	}
	if sets == 0 {
		t.Error("no record set was recorded")
	}
}
