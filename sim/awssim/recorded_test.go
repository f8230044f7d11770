package awssim_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/acm"
	"github.com/aws/aws-sdk-go-v2/service/route53"
	"github.com/aws/smithy-go"
	smithyhttp "github.com/aws/smithy-go/transport/http"

	"github.com/interlock/interlock/internal/recordings"
	"github.com/interlock/interlock/sim/awssim"
)

// snapshot returns a part of what one LocalStack test recorded from AWS.
func snapshot(t *testing.T, service, test string, path ...string) any {
	t.Helper()
	var file map[string]any
	recordings.AWS(t, "localstack/test_"+service+".snapshot.json", &file)
	for name, recorded := range file {
		if strings.HasSuffix(name, "::"+test) {
			return dig(dig(recorded, "recorded-content"), path...)
		}
	}
	t.Fatalf("no snapshot %s", test)
	return nil
}

// recorded returns a part of a file that Cloud Custodian or cdk-real-drift recorded.
func recorded(t *testing.T, name string, path ...string) any {
	t.Helper()
	var file any
	recordings.AWS(t, name+".json", &file)
	return dig(file, path...)
}

func dig(v any, path ...string) any {
	for _, step := range path {
		v = v.(map[string]any)[step]
	}
	return v
}

func convert[T any](v any) (out T) {
	if err := json.Unmarshal(must(json.Marshal(v)), &out); err != nil {
		panic(err)
	}
	return out
}

// leaves lists the members of a reply as sorted "path=value" lines, without the
// order of lists. Timestamps have no value, nor have the members named opaque.
func leaves(reply any, opaque ...string) (lines []string) {
	var walk func(path, name string, v any)
	walk = func(path, name string, v any) {
		if v == nil || v == "" || strings.HasSuffix(name, "Metadata") {
			return
		}
		if slices.Contains(opaque, name) || strings.HasSuffix(name, "At") || strings.HasPrefix(name, "Not") {
			lines = append(lines, path)
			return
		}
		switch v := v.(type) {
		case map[string]any:
			for name, member := range v {
				walk(path+"."+name, name, member)
			}
		case []any:
			lines = append(lines, fmt.Sprintf("%s has %d", path, len(v)))
			for _, item := range v {
				walk(path, name, item)
			}
		default:
			lines = append(lines, fmt.Sprint(path, "=", v))
		}
	}
	walk("", "", convert[any](reply))
	slices.Sort(lines)
	return lines
}

// resembles compares replies. Members that AWS added after a recording was made are named in newer.
func (f *fixture) resembles(what string, got, want any, opaque string, newer ...string) {
	f.Helper()
	names := strings.Fields(opaque)
	ours := slices.DeleteFunc(leaves(got, names...), func(line string) bool {
		return slices.ContainsFunc(newer, func(name string) bool { return strings.Contains(line, "."+name+"=") })
	})
	equal(f, what, ours, leaves(want, names...))
}

func TestRecordedIssuance(t *testing.T) {
	seen := snapshot(t, "acm", "test_certificate_for_subdomain_wildcard")
	seen = convert[any](json.RawMessage(regexp.MustCompile(`\\u003cdomain-name\\u003e`).ReplaceAll(must(json.Marshal(seen)), []byte("a.test"))))
	inCloud(t, nil, func(f *fixture) {
		const opaque = "CertificateArn Serial OID Name Value"
		arn := f.request(certificateInput("*.a.test"))
		f.resembles("pending", must(f.describe(arn)), dig(seen, "describe-cert"), opaque, "Export")
		f.validate(arn)
		f.world.Settle()
		f.resembles("issued", must(f.describe(arn)), dig(seen, "describe-cert-2"), opaque, "Export")
		f.resembles("listed", f.summaries(nil), dig(seen, "list-cert"), opaque, "ExportOption", "Exported")
	})
}

func TestRecordedRequestWithoutAMethod(t *testing.T) {
	const test = "test_create_certificate_for_multiple_alternative_domains"
	summary, detail := snapshot(t, "acm", test, "list-cert-summary-list"), snapshot(t, "acm", test, "describe-cert")
	inCloud(t, nil, func(f *fixture) {
		arn := f.request(&acm.RequestCertificateInput{
			DomainName: new("test.example.com"), SubjectAlternativeNames: convert[[]string](dig(detail, "SubjectAlternativeNames")),
		})
		f.resembles("listed", f.summaries(nil)[0], summary, "CertificateArn")
		f.cloud.SetCertificateStatus(arn, "FAILED")
		f.resembles("failed", f.certificate(arn), detail, "CertificateArn FailureReason ValidationStatus")
	})
}

func TestRecordedImport(t *testing.T) {
	detail := snapshot(t, "acm", "test_import_certificate", "describe-certificate-response", "Certificate")
	summary := snapshot(t, "acm", "test_list_certificates_with_key_types_filter_imported_certificate", "list-certificates-with-key-types")
	inCloud(t, nil, func(f *fixture) {
		const opaque = "CertificateArn Serial Issuer Subject KeyUsages ExtendedKeyUsages SubjectAlternativeNames SubjectAlternativeNameSummaries DomainName"
		arn := f.cloud.AddCertificate(convert[[]string](dig(detail, "SubjectAlternativeNames"))...)
		f.resembles("described", f.certificate(arn), detail, opaque)
		f.resembles("listed", f.summaries(nil)[0], summary, opaque)
	})
}

// failedAs compares an error with a recorded one, after replacing some of its text.
func (f *fixture) failedAs(err error, seen any, replacements ...string) {
	f.Helper()
	apiErr, _ := errors.AsType[smithy.APIError](err)
	response, _ := errors.AsType[*smithyhttp.ResponseError](err)
	if apiErr == nil || response == nil {
		f.Fatalf("got error %v, want %v", err, seen)
	}
	want := fmt.Sprintln(dig(seen, "ResponseMetadata", "HTTPStatusCode"), dig(seen, "Error", "Code"), dig(seen, "Error", "Message"))
	equal(f, "error", fmt.Sprintln(response.HTTPStatusCode(), apiErr.ErrorCode(), apiErr.ErrorMessage()), strings.NewReplacer(replacements...).Replace(want))
}

func TestRecordedCertificateInUse(t *testing.T) {
	seen := recorded(t, "cloud-custodian/test_acm_certificate_delete_in_use_error/acm.DeleteCertificate_1", "data")
	arn := regexp.MustCompile(`arn:\S+`).FindString(fmt.Sprint(seen))
	inSecureShop(t, &awssim.Options{Account: strings.Split(arn, ":")[4]}, func(s *secureShop) {
		s.failedAs(s.deleteCertificate(s.main), seen, arn, s.main)
	})
}

func TestRecordedHostedZone(t *testing.T) {
	seen := snapshot(t, "route53", "test_create_hosted_zone", "get_hosted_zone")
	missing := snapshot(t, "route53", "test_delete_hosted_zone", "no-such-hosted-zone-error")
	inZone(t, nil, func(z *zone) {
		z.resembles("zone", must(z.dns.GetHostedZone(z.ctx, &route53.GetHostedZoneInput{Id: &z.id})), seen, "Id Name CallerReference NameServers")
		z.failedAs(errOf(z.dns.GetHostedZone(z.ctx, &route53.GetHostedZoneInput{Id: new(z.id + "asdf1234")})), missing, "<hosted-zone-id>", z.id)
	})
}

func TestRecordedRemovalOfARecord(t *testing.T) {
	const test = "cloud-custodian/test_r53_resourcerecordset_cname_remove/route53."
	before, after := recorded(t, test+"ListResourceRecordSets_1", "data"), recorded(t, test+"ListResourceRecordSets_2", "data")
	change := recorded(t, test+"ChangeResourceRecordSets_1", "data")
	inCloud(t, nil, func(f *fixture) {
		sets := convert[[]set](dig(before, "ResourceRecordSets"))
		z := f.zone(*sets[0].Name)
		for _, s := range slices.Backward(sets) {
			must(z.change(upsert(s)))
		}
		check := func(seen any) {
			out := must(z.dns.ListResourceRecordSets(z.ctx, &route53.ListResourceRecordSetsInput{HostedZoneId: &z.id, MaxItems: new(int32(100))}))
			f.resembles("listing", out, seen, "")
			for i, s := range convert[[]set](dig(seen, "ResourceRecordSets")) {
				f.resembles(fmt.Sprint("set ", i), out.ResourceRecordSets[i], s, "")
			}
		}
		check(before)
		f.resembles("change", must(z.change(remove(sets[len(sets)-1]))), change, "Id")
		check(after)
	})
}

// What was declared is written, and must read back as it did from AWS.
func TestRecordedRecordSets(t *testing.T) {
	parse := func(model any) set {
		m := convert[struct {
			set
			TTL             *int64 `json:",string"`
			ResourceRecords []string
		}](model)
		m.set.TTL, m.set.ResourceRecords = m.TTL, record("", "", m.ResourceRecords...).ResourceRecords
		return m.set
	}
	for _, name := range []string{"ARecord", "TxtRecord", "Verify04AA6CE7", "LatEuw1", "Apex7EB71B37"} {
		t.Run(name, func(t *testing.T) {
			file := recorded(t, "cdk-real-drift/AWS__Route53__RecordSet."+name)
			declared, live := parse(dig(file, "resource", "declared")), parse(dig(file, "liveRaw"))
			inCloud(t, nil, func(f *fixture) {
				if alias := declared.AliasTarget; alias != nil {
					// The balancer's name differs only in its digits. Cloud Control drops the final dot.
					digits := regexp.MustCompile(`-\d+\.us-east-1.*`)
					f.balancer(digits.ReplaceAllString(strings.TrimPrefix(*alias.DNSName, "dualstack."), ""))
					tail := digits.FindString(f.cloud.Inventory().Balancers[0].DNSName)
					*alias.DNSName = digits.ReplaceAllString(*alias.DNSName, tail)
					*live.AliasTarget.DNSName = digits.ReplaceAllString(*live.AliasTarget.DNSName, tail+".")
				}
				z := f.zone(regexp.MustCompile(`cdkrd.*`).FindString(*declared.Name))
				must(z.change(create(declared)))
				f.resembles("set", z.list(route53.ListResourceRecordSetsInput{StartRecordName: declared.Name, StartRecordType: declared.Type})[0], live, "")
			})
		})
	}
}
