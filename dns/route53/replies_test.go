package route53_test

import (
	"context"
	"encoding/json"
	"encoding/xml"
	"errors"
	"io"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/route53/types"

	"github.com/interlock/interlock/dns"
	"github.com/interlock/interlock/dns/route53"
)

// script answers requests with its bodies in turn, and keeps the last request.
type script struct {
	status      int
	bodies      []string
	query, sent string
}

func (s *script) Do(req *http.Request) (*http.Response, error) {
	if s.query = req.URL.RawQuery; req.Body != nil {
		sent, _ := io.ReadAll(req.Body)
		s.sent = string(sent)
	}
	body := s.bodies[0]
	if len(s.bodies) > 1 {
		s.bodies = s.bodies[1:]
	}
	return &http.Response{StatusCode: s.status, Header: http.Header{}, Body: io.NopCloser(strings.NewReader(body))}, nil
}

func scripted(name string, status int, bodies ...string) (*route53.Zone, *script) {
	s := &script{status: status, bodies: bodies}
	dummy := aws.CredentialsProviderFunc(func(context.Context) (aws.Credentials, error) {
		return aws.Credentials{AccessKeyID: "dummy", SecretAccessKey: "dummy"}, nil
	})
	return route53.NewZone(aws.Config{Region: "us-east-1", Credentials: dummy, HTTPClient: s}, name, "Z1", nil), s
}

const soa = `<Name>example.com.</Name><Type>SOA</Type>`

func page(end string, sets ...string) string {
	return `<ListResourceRecordSetsResponse><ResourceRecordSets><ResourceRecordSet>` + strings.Join(sets, `</ResourceRecordSet><ResourceRecordSet>`) +
		`</ResourceRecordSet></ResourceRecordSets><MaxItems>300</MaxItems>` + end + `</ListResourceRecordSetsResponse>`
}

func TestAnIncompleteListingIsAnError(t *testing.T) {
	const more = `<IsTruncated>true</IsTruncated><NextRecordName>a.example.com.</NextRecordName><NextRecordType>A</NextRecordType>`
	for name, bodies := range map[string][]string{
		"no next page": {page(`<IsTruncated>true</IsTruncated>`, soa)},
		"a loop":       {page(more, soa)},
		"empty reply":  {page(more, soa), ""},
		"cut short":    {strings.TrimSuffix(page("", soa), `</ListResourceRecordSetsResponse>`)},
		"no SOA":       {page("", `<Name>example.com.</Name><Type>NS</Type>`)},
	} {
		synctest.Test(t, func(t *testing.T) {
			zone, _ := scripted("example.com", http.StatusOK, bodies...)
			if records, err := zone.List(t.Context()); err == nil {
				t.Errorf("%s: got %v", name, records)
			}
		})
	}
}

func TestEveryKindOfRecordIsListed(t *testing.T) {
	zone, s := scripted("example.com", http.StatusOK, page("", soa,
		`<Name>a.example.com.</Name><Type>FUTURE</Type>`,
		`<Name>b.example.com.</Name><Type>A</Type><HealthCheckId>h</HealthCheckId>`,
		`<Name>c.example.com.</Name><Type>A</Type><TrafficPolicyInstanceId>p</TrafficPolicyInstanceId>`))
	want := []dns.Record{
		{Name: "example.com", Type: "SOA"}, {Name: "a.example.com", Type: "FUTURE"},
		{Name: "b.example.com", Type: dns.A, Variant: "health check h"}, {Name: "c.example.com", Type: dns.A, Variant: "traffic policy instance p"},
	}
	if got, err := zone.List(t.Context()); err != nil || !slices.EqualFunc(got, want, dns.Record.Equal) || s.query != "maxitems=300" {
		t.Errorf("asked %q, and got %+v, %v", s.query, got, err)
	}
}

func TestRefusalsKeepTheirTextAndOnlySomeAreConflicts(t *testing.T) {
	r := record("www.example.com", dns.A, "192.0.2.1")
	for reason, conflict := range map[string]bool{
		"Tried to create resource record set [name='www.example.com.', type='A'] but it already exists":                                                      true,
		"Tried to delete resource record set [name='www.example.com.', type='A'] but it was not found":                                                       true,
		"Tried to delete resource record set [name='www.example.com.', type='A'] but the values provided do not match the current values":                    true,
		"RRSet of type A with DNS name www.example.com. is not permitted because a conflicting RRSet of type  CNAME with the same DNS name already exists":   true,
		"RRSet of type CNAME with DNS name www.example.com. is not permitted as it conflicts with other records with the same DNS name in zone example.com.": true,
		"RRSet with DNS name www.example.com., type A cannot be created as other RRSets exist with the same name and type.":                                  true,

		"RRSet of type CNAME with DNS name example.com. is not permitted at apex in zone example.com.":       false,
		"RRSet with DNS name www.example.com. is not permitted in zone example.net.":                         false,
		"Tried to create an alias that targets a.example.net., type A in zone Z2, but it was not found":      false,
		"The request contains an invalid set of changes for a resource record set 'A www.example.com.'":      false,
		"Invalid Resource Record: 'FATAL problem: ARRDATAIllegalIPv4Address with 'but it already exists' ''": false,
	} {
		for _, body := range []string{
			`<ErrorResponse><Error><Code>InvalidChangeBatch</Code><Message>[` + reason + `]</Message></Error></ErrorResponse>`,
			`<InvalidChangeBatch><Messages><Message>` + reason + `</Message></Messages></InvalidChangeBatch>`,
		} {
			zone, _ := scripted("example.com", http.StatusBadRequest, body)
			_, err := zone.Apply(t.Context(), []dns.Change{{New: &r}})
			if err == nil || errors.Is(err, dns.ErrConflict) != conflict || strings.Count(err.Error(), reason) != 1 {
				t.Errorf("%s: got %v", body, err)
			}
		}
	}
}

// recorded returns a reply of the real service, which was stored as JSON, in the XML of the wire.
func recorded(t *testing.T, cassette, call string) string {
	const folder = "../../../shared/recordings"
	if _, err := os.Stat(folder); errors.Is(err, fs.ErrNotExist) {
		t.Skip("recordings are absent")
	}
	text, err := os.ReadFile(filepath.Join(folder, "aws", "cloud-custodian", cassette, "route53."+call+"_1.json"))
	if err != nil {
		t.Fatal(err)
	}
	var file struct {
		Data struct {
			XMLName            xml.Name `xml:"Response"`
			ResourceRecordSets []struct {
				Name, Type      string
				TTL             *int64
				AliasTarget     *types.AliasTarget
				ResourceRecords []types.ResourceRecord `xml:"ResourceRecords>ResourceRecord"`
			} `xml:"ResourceRecordSets>ResourceRecordSet"`
			IsTruncated bool
			MaxItems    *string
			ChangeInfo  *struct{ Id, Status string }
		}
	}
	if err := json.Unmarshal(text, &file); err != nil {
		t.Fatal(err)
	}
	body, err := xml.Marshal(file.Data)
	if err != nil {
		t.Fatal(err)
	}
	return string(body)
}

func TestRecordedZonesAreListedAndChanged(t *testing.T) {
	for cassette, c := range map[string]struct {
		apex     string
		size     int
		record   dns.Record
		spelling string
	}{
		"test_r53_resourcerecordset_cname_remove": {"subdomain.example.com", 3, dns.Record{
			Name: "mail.subdomain.example.com", Type: dns.CNAME, TTL: 5 * time.Minute, Values: []string{"mailserver01.subdomain.example.com"},
		}, "<Value>mailserver01.subdomain.example.com.</Value>"},
		"test_r53_resourcerecordset_remove": {"subdomain.example.com", 4, dns.Record{
			Name: "subdomain.example.com", Type: dns.A,
			Alias: dns.Alias{DNSName: "vpce-12345abcdefgh-mxpozkdy.us-west-2.vpce.amazonaws.com", HostedZoneID: "Z1YSA3EXCYUU9Z", EvaluateHealth: true},
		}, ".vpce.amazonaws.com.</DNSName>"},
		"test_route53_hostedzone_delete": {"custodian.net", 3, dns.Record{
			Name: "test.custodian.net", Type: dns.A, TTL: 5 * time.Minute, Values: []string{"1.1.1.1"},
		}, "<Name>test.custodian.net.</Name>"},
	} {
		t.Run(cassette, func(t *testing.T) {
			listing, change := recorded(t, cassette, "ListResourceRecordSets"), recorded(t, cassette, "ChangeResourceRecordSets")
			zone, s := scripted(c.apex, http.StatusOK, listing, listing, change)
			if got, err := zone.List(t.Context()); err != nil || len(got) != c.size || !slices.ContainsFunc(got, c.record.Equal) {
				t.Fatalf("got %+v, %v", got, err)
			}
			receipt, err := zone.Apply(t.Context(), []dns.Change{{Old: &c.record}})
			if err != nil || !strings.Contains(change, "<Id>/change/"+string(receipt)+"</Id>") || !strings.Contains(s.sent, c.spelling) {
				t.Errorf("sent %s, and got %q, %v", s.sent, receipt, err)
			}
		})
	}
}
