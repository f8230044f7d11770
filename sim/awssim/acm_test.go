package awssim_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/acm"
	acmtypes "github.com/aws/aws-sdk-go-v2/service/acm/types"

	"github.com/interlock/interlock/sim/awssim"
)

func inCloud(t *testing.T, opts *awssim.Options, test func(*fixture)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) { test(newFixture(t, opts)) })
}

func (f *fixture) acm() *acm.Client {
	return acm.NewFromConfig(f.cloud.Config(), func(o *acm.Options) { o.Retryer = aws.NopRetryer{} })
}

func certificateInput(names ...string) *acm.RequestCertificateInput {
	return &acm.RequestCertificateInput{DomainName: &names[0], SubjectAlternativeNames: names, ValidationMethod: "DNS"}
}

// request lets the world settle.
func (f *fixture) request(in *acm.RequestCertificateInput) string {
	defer f.world.Settle()
	return *must(f.acm().RequestCertificate(f.ctx, in)).CertificateArn
}

func (f *fixture) describe(arn string) (*acm.DescribeCertificateOutput, error) {
	return f.acm().DescribeCertificate(f.ctx, &acm.DescribeCertificateInput{CertificateArn: &arn})
}

func (f *fixture) certificate(arn string) *acmtypes.CertificateDetail {
	return must(f.describe(arn)).Certificate
}

// validate publishes the records of a certificate's names, or of those given.
func (f *fixture) validate(arn string, names ...string) {
	for _, v := range f.certificate(arn).DomainValidationOptions {
		if len(names) == 0 || slices.Contains(names, *v.DomainName) {
			f.world.SetCNAME(*v.ResourceRecord.Name, *v.ResourceRecord.Value, 0)
		}
	}
}

// progress returns the status of a certificate, then that of each name in order.
func (f *fixture) progress(arn string) string {
	cert := f.certificate(arn)
	slices.SortFunc(cert.DomainValidationOptions, func(a, b acmtypes.DomainValidation) int { return strings.Compare(*a.DomainName, *b.DomainName) })
	s := string(cert.Status) + ":"
	for _, v := range cert.DomainValidationOptions {
		s += " " + string(v.ValidationStatus)
	}
	return strings.ReplaceAll(s, "PENDING_VALIDATION", "PENDING")
}

func (f *fixture) summaries(in *acm.ListCertificatesInput) (all []acmtypes.CertificateSummary) {
	for pages := acm.NewListCertificatesPaginator(f.acm(), in); pages.HasMorePages(); {
		time.Sleep(time.Second)
		all = append(all, must(pages.NextPage(f.ctx)).CertificateSummaryList...)
	}
	return all
}

func (f *fixture) deleteCertificate(arn string) error {
	return errOf(f.acm().DeleteCertificate(f.ctx, &acm.DeleteCertificateInput{CertificateArn: &arn}))
}

func acmTags(pairs ...string) (list []acmtypes.Tag) {
	for _, pair := range pairs {
		key, value, valued := strings.Cut(pair, "=")
		if list = append(list, acmtypes.Tag{Key: &key}); valued {
			list[len(list)-1].Value = &value
		}
	}
	return list
}

func TestCertificateAppearsAndGoesLate(t *testing.T) {
	inCloud(t, nil, func(f *fixture) {
		arn := *must(f.acm().RequestCertificate(f.ctx, certificateInput("a.test"))).CertificateArn
		call := f.lastCall()
		equal(f, "logged", fmt.Sprintln(call.Service, call.Write, call.Params.Get("SubjectAlternativeNames.member.1")), "acm true a.test\n")
		f.refused(errOf(f.describe(arn)), "ResourceNotFoundException", awssim.Transient)
		equal(f, "listed when new", len(f.summaries(nil)), 0)
		time.Sleep(timing.ReadLag - time.Second)
		equal(f, "validations at first", len(f.certificate(arn).DomainValidationOptions), 0)
		time.Sleep(timing.ReadLag)
		equal(f, "record at first", f.certificate(arn).DomainValidationOptions[0].ResourceRecord, nil)
		time.Sleep(timing.ReadLag)
		equal(f, "record", f.certificate(arn).DomainValidationOptions[0].ResourceRecord.Type, "CNAME")

		f.ok(f.deleteCertificate(arn))
		equal(f, "inventory", f.cloud.Inventory().Certificates, nil)
		equal(f, "described when deleted", f.progress(arn), "PENDING: PENDING")
		equal(f, "listed when deleted", len(f.summaries(nil)), 1)
		f.refused(f.deleteCertificate(arn), "ResourceNotFoundException", awssim.Rejected)
		f.world.Settle()
		f.refused(errOf(f.describe(arn)), "ResourceNotFoundException", awssim.Rejected)
		equal(f, "listed in the end", len(f.summaries(nil)), 0)
	})
}

func TestIssuanceFollowsDNS(t *testing.T) {
	inZone(t, nil, func(z *zone) {
		f := z.fixture
		arn := f.request(certificateInput("a.test", "*.a.test", "example.com"))
		var last *acmtypes.ResourceRecord
		for _, v := range f.certificate(arn).DomainValidationOptions {
			if *v.DomainName == "example.com" {
				last = v.ResourceRecord
			}
		}
		f.validate(arn, "a.test")
		f.world.SetCNAME(*last.Name, "wrong.test", 0)
		time.Sleep(time.Hour)
		equal(f, "with a wrong record", f.progress(arn), "PENDING: SUCCESS SUCCESS PENDING")

		f.validate(arn, "example.com")
		time.Sleep(timing.Issuance / 2)
		f.world.RemoveRecord(*last.Name)
		time.Sleep(time.Hour)
		equal(f, "with a record withdrawn", f.progress(arn), "PENDING: SUCCESS SUCCESS PENDING")

		must(z.change(create(record(*last.Name, "CNAME", *last.Value))))
		time.Sleep(timing.DNSSpread + timing.Issuance/2)
		equal(f, "halfway", f.progress(arn), "PENDING: SUCCESS SUCCESS SUCCESS")
		time.Sleep(timing.Issuance / 2)
		equal(f, "in the end", f.progress(arn), "ISSUED: SUCCESS SUCCESS SUCCESS")

		for want, opts := range map[string]*awssim.Options{"ISSUED: SUCCESS": {Region: "eu-west-1"}, "PENDING: PENDING": {Account: "210987654321"}} {
			other := &fixture{T: f.T, ctx: f.ctx, world: f.world, cloud: awssim.New(f.world, opts)}
			equal(f, "on the same record", other.progress(other.request(certificateInput("*.example.com"))), want)
		}
	})
}

func TestCertificatesThatFail(t *testing.T) {
	inCloud(t, nil, func(f *fixture) {
		f.cloud.FailCertificates("b.test", "CAA_ERROR")
		start := time.Now()
		failing, late := f.request(certificateInput("a.test", "b.test")), f.request(certificateInput("c.test"))
		equal(f, "settled within a minute", time.Since(start) < time.Minute, true)
		f.validate(failing)
		f.world.Settle()
		equal(f, "failed", f.progress(failing), "FAILED: SUCCESS FAILED")
		equal(f, "reason", f.certificate(failing).FailureReason, "CAA_ERROR")
		f.cloud.FailCertificates("b.test", "")
		equal(f, "the next one", f.progress(f.request(certificateInput("b.test"))), "ISSUED: SUCCESS")

		time.Sleep(time.Until(start.Add(72*time.Hour - time.Minute)))
		f.validate(late)
		equal(f, "just in time", f.progress(late), "PENDING: PENDING")
		f.world.Settle()
		equal(f, "too late", f.certificate(late).Status, "VALIDATION_TIMED_OUT")
	})
}

func TestIdempotencyToken(t *testing.T) {
	inCloud(t, nil, func(f *fixture) {
		in := certificateInput("a.test")
		if once := f.request(in); f.request(in) == once {
			t.Error("two requests without a token made one certificate")
		}
		in.IdempotencyToken = new("token")
		first := f.request(in)
		time.Sleep(59 * time.Minute)
		equal(f, "within the hour", f.request(in), first)
		time.Sleep(time.Minute)
		if f.request(in) == first {
			t.Error("the token outlived its hour")
		}
		equal(f, "certificates", len(f.cloud.Inventory().Certificates), 4)
	})
}

func TestRefusedCertificateRequests(t *testing.T) {
	type input = acm.RequestCertificateInput
	for want, edit := range map[string]func(*fixture, *input){
		"ValidationException: token":               func(_ *fixture, in *input) { in.IdempotencyToken = new("a-b") },
		"ValidationException: 'a.test.'":           func(_ *fixture, in *input) { in.DomainName = new("a.test.") },
		"ValidationException: 'x.*.test'":          func(_ *fixture, in *input) { in.SubjectAlternativeNames = []string{"x.*.test"} },
		"ValidationException: 1 to 100":            func(_ *fixture, in *input) { in.SubjectAlternativeNames = []string{} },
		"ValidationException: RSA_4096":            func(_ *fixture, in *input) { in.KeyAlgorithm = "RSA_4096" },
		"ValidationException: Tag value":           func(_ *fixture, in *input) { in.Tags = acmTags("names=*.a.test") },
		"InvalidTagException: reserved":            func(_ *fixture, in *input) { in.Tags = acmTags("aws:a=b") },
		"InvalidDomainValidationOptionsException":  func(_ *fixture, in *input) { in.DomainName = new(strings.Repeat("x", 60) + ".test") },
		"NotSimulated: CertificateAuthorityArn":    func(_ *fixture, in *input) { in.CertificateAuthorityArn = new("x") },
		"LimitExceededException: acm-certificates": func(f *fixture, _ *input) { f.cloud.AddCertificate("b.test") },
		"LimitExceededException: 10 for domain-nam": func(_ *fixture, in *input) {
			in.SubjectAlternativeNames = strings.Fields("b.te c.te d.te e.te f.te g.te h.te i.te j.te k.te")
		},
	} {
		t.Run(want, func(t *testing.T) {
			inCloud(t, &awssim.Options{Limits: map[awssim.Limit]int{awssim.LimitCertificates: 1}}, func(f *fixture) {
				in := certificateInput("a.test")
				edit(f, in)
				f.refused(errOf(f.acm().RequestCertificate(f.ctx, in)), want, awssim.Rejected)
			})
		})
	}
}

func TestListingCertificates(t *testing.T) {
	inCloud(t, &awssim.Options{PageSize: 2}, func(f *fixture) {
		for i := range 3 {
			f.cloud.AddCertificate(fmt.Sprint(i, ".test"))
		}
		in := certificateInput("ec.test")
		in.KeyAlgorithm = "EC_prime256v1"
		f.request(in)
		equal(f, "by default", len(f.summaries(nil)), 3)
		f.refused(errOf(f.acm().ListCertificates(f.ctx, nil)), "ThrottlingException: Rate exceeded", awssim.Transient)
		every := &acm.ListCertificatesInput{Includes: &acmtypes.Filters{KeyTypes: acmtypes.KeyAlgorithm("").Values()}}
		equal(f, "of every key", len(f.summaries(every)), 4)
		every.CertificateStatuses = []acmtypes.CertificateStatus{"PENDING_VALIDATION"}
		pending := f.summaries(every)
		equal(f, "pending", fmt.Sprintln(len(pending), pending[0].KeyAlgorithm), "1 EC-prime256v1\n")
	})
}

func TestCertificateTags(t *testing.T) {
	inCloud(t, nil, func(f *fixture) {
		in := certificateInput("B.test", "a.test")
		in.Tags = acmTags("a=1", "b=2", "c=3")
		arn := f.request(in)
		must(f.acm().AddTagsToCertificate(f.ctx, &acm.AddTagsToCertificateInput{CertificateArn: &arn, Tags: acmTags("a=4", "d=5")}))
		must(f.acm().RemoveTagsFromCertificate(f.ctx, &acm.RemoveTagsFromCertificateInput{CertificateArn: &arn, Tags: acmTags("a=1", "b", "c=3")}))
		listed := map[string]string{}
		for _, tag := range must(f.acm().ListTagsForCertificate(f.ctx, &acm.ListTagsForCertificateInput{CertificateArn: &arn})).Tags {
			listed[*tag.Key] = *tag.Value
		}
		equal(f, "tags", listed, map[string]string{"a": "4", "d": "5"})
		equal(f, "inventory", f.cloud.Inventory().Certificates, []awssim.Certificate{
			{ARN: arn, Status: "PENDING_VALIDATION", KeyAlgorithm: "RSA_2048", Domains: []string{"a.test", "b.test"}, Tags: listed},
		})
		more := &acm.AddTagsToCertificateInput{CertificateArn: &arn}
		for i := range 49 {
			more.Tags = append(more.Tags, acmTags(fmt.Sprint(i))...)
		}
		f.refused(errOf(f.acm().AddTagsToCertificate(f.ctx, more)), "TooManyTagsException", awssim.Rejected)
	})
}
