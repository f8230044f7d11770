package elb_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/acm"
	acmtypes "github.com/aws/aws-sdk-go-v2/service/acm/types"
	elbv2 "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2"
	"github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2/types"
	r53 "github.com/aws/aws-sdk-go-v2/service/route53"
	r53types "github.com/aws/aws-sdk-go-v2/service/route53/types"

	"github.com/interlock/interlock"
	"github.com/interlock/interlock/dns"
	"github.com/interlock/interlock/elb"
	"github.com/interlock/interlock/provider"
	"github.com/interlock/interlock/sim/awssim"
	"github.com/interlock/interlock/sim/scenario"
)

var (
	narrow = certificate("shop", www)
	wide   = certificate("shop", www, api)
	shopID = elb.ManagedCertificate("shop")
)

func TestFromNothingToHTTPSInOneApply(t *testing.T) {
	after := withGroups(hosting("web", []string{www}, elb.Listener{Port: 443, Certificate: shopID, Default: elb.Forward("app")}))
	after.Certificates = []elb.Certificate{narrow}
	run(t, scenario.Scenario{After: after, Zones: inRoute53, StopInWaits: true, ShortRuns: time.Minute, Check: func(t *testing.T, o *scenario.Outcome) {
		wantAnswered(t, o.World, "https://"+www)
		if n := count(o.AWSWrites, "RequestCertificate"); n != 1 || !strings.Contains(o.Result.Output(shopID), ":certificate/") {
			t.Errorf("%d requests, outputs %v", n, o.Result.Outputs)
		}
	}})
}

func TestACertificateInUseIsReplacedBeforeItIsDeleted(t *testing.T) {
	run(t, scenario.Scenario{Before: site(narrow), After: site(wide), Zones: inRoute53, StopInWaits: true, Check: func(t *testing.T, o *scenario.Outcome) {
		wantText(t, o.Plan, "certificate shop is replaced because Hosts changed")
		wantOrder(t, o.AWSWrites, "RequestCertificate", "ModifyListener", "DeleteCertificate")
		wantNoDrops(t, o, "https://"+www)
	}})
}

// The control: deleting first.
func TestACMDoesNotDeleteACertificateInUse(t *testing.T) {
	inZone(t, nil, func(l *lab) {
		_, err := l.acm().DeleteCertificate(l.ctx, &acm.DeleteCertificateInput{CertificateArn: new(l.apply(site(narrow)).Output(shopID))})
		wantCode(l.T, err, "ResourceInUseException")
	})
}

func TestAWorkingListenerGetsANewCertificateOnlyOnceItIsIssued(t *testing.T) {
	next := elb.Certificate{Name: "next", Hosts: []string{www}, Key: elb.P256}
	after := edit(site(next), func(s *elb.Spec) { s.Certificates = append(s.Certificates, narrow) })
	run(t, scenario.Scenario{Before: site(narrow), After: after, Zones: inRoute53, Check: func(t *testing.T, o *scenario.Outcome) {
		wantWrites("RequestCertificate", "ModifyListener")(t, o)
		wantNoDrops(t, o, "https://"+www)
	}})
}

func (l *lab) request(main string, others ...string) *acmtypes.CertificateDetail {
	l.Helper()
	made, err := l.acm().RequestCertificate(l.ctx, &acm.RequestCertificateInput{DomainName: &main, SubjectAlternativeNames: others, ValidationMethod: acmtypes.ValidationMethodDns})
	l.must(err)
	time.Sleep(5 * time.Minute)
	out, err := l.acm().DescribeCertificate(l.ctx, &acm.DescribeCertificateInput{CertificateArn: made.CertificateArn})
	l.must(err)
	return out.Certificate
}

// The control: attaching at once.
func TestAListenerDoesNotTakeAPendingCertificate(t *testing.T) {
	inZone(t, nil, func(l *lab) {
		listener := l.apply(site(narrow)).Output(elb.ListenerARN("web", 443))
		_, err := l.api.ModifyListener(l.ctx, &elbv2.ModifyListenerInput{ListenerArn: &listener, Certificates: []types.Certificate{{CertificateArn: l.request(api).CertificateArn}}})
		wantCode(l.T, err, "UnsupportedCertificate")
	})
}

func TestANameAndItsWildcardShareOneValidationRecord(t *testing.T) {
	after := only(certificate("shop", "*."+domain, domain), certificate("apex", domain))
	run(t, scenario.Scenario{After: after, Zones: inRoute53, Check: wantWrites("RequestCertificate", "RequestCertificate", "ChangeResourceRecordSets")})
}

// The control: one record for each name.
func TestRoute53DoesNotTakeTheSharedRecordTwice(t *testing.T) {
	inLab(t, nil, func(l *lab) {
		batch := &r53types.ChangeBatch{}
		for _, v := range l.request(domain, "*."+domain).DomainValidationOptions {
			batch.Changes = append(batch.Changes, r53types.Change{Action: r53types.ChangeActionCreate, ResourceRecordSet: &r53types.ResourceRecordSet{
				Name: v.ResourceRecord.Name, Type: r53types.RRTypeCname, TTL: new(int64(60)), ResourceRecords: []r53types.ResourceRecord{{Value: v.ResourceRecord.Value}},
			}})
		}
		_, err := r53.NewFromConfig(l.cloud.Config()).ChangeResourceRecordSets(l.ctx, &r53.ChangeResourceRecordSetsInput{HostedZoneId: new(l.cloud.AddHostedZone(domain)), ChangeBatch: batch})
		wantCode(l.T, err, "InvalidChangeBatch")
	})
}

func TestTheOrderAndSpellingOfHostsAreNoChange(t *testing.T) {
	long := strings.Repeat("a", 60) + "." + domain
	run(t, scenario.Scenario{
		Before: only(certificate("shop", long, "bücher."+domain)), After: only(certificate("shop", "XN--bcher-kva.Shop.Example.", long)),
		Zones: inRoute53, Check: wantWrites(),
	})
}

func TestWithoutAZoneTheRunIsPendingAtOnceAndTheNextCarriesOn(t *testing.T) {
	inLab(t, nil, func(l *lab) {
		spec, began := only(certificate("shop", domain, "*."+domain, api)), time.Now()
		result, err := l.stack().Apply(l.ctx, l.plan(spec), nil)
		if !errors.Is(err, interlock.ErrPending) || time.Since(began) > 2*time.Minute || len(result.Records) != 2 {
			l.Fatalf("after %s: %v, with the records %v", time.Since(began), err, result.Records)
		}
		// The token has expired by the time that the caller gets to it.
		time.Sleep(2 * time.Hour)
		for _, r := range result.Records {
			if l.world.SetCNAME(r.Name, r.Values[0], r.TTL); r.Type != dns.CNAME || !r.Proof || r.For != "elb/certificate/shop" {
				l.Errorf("record = %+v", r)
			}
		}
		time.Sleep(time.Hour)
		if result = l.apply(spec); len(result.Records) != 0 || count(l.writes(), "RequestCertificate") != 1 {
			l.Errorf("records = %v, writes = %v", result.Records, actions(l.writes()))
		}
	})
}

func TestARunCanWaitForTheCallersRecordsUpToItsDeadline(t *testing.T) {
	inLab(t, nil, func(l *lab) {
		l.options.CertificateDeadline = 2 * time.Hour
		spec, began := only(wide), time.Now()
		options := &interlock.ApplyOptions{AwaitRecords: true, OnRecord: func(r interlock.NeededRecord) {
			if strings.HasSuffix(r.Name, www) {
				l.world.SetCNAME(r.Name, r.Values[0], r.TTL)
			}
		}}
		_, err := l.stack().Apply(l.ctx, l.plan(spec), options)
		wantText(l.T, err, www+" is SUCCESS", api+" is PENDING_VALIDATION")
		if reads := count(l.cloud.Calls(), "DescribeCertificate"); !errors.Is(err, interlock.ErrPending) || time.Since(began).Truncate(time.Hour) != 2*time.Hour || reads > 400 {
			l.Errorf("after %s and %d reads: %v", time.Since(began), reads, err)
		}
		options.OnRecord = func(r interlock.NeededRecord) { l.world.SetCNAME(r.Name, r.Values[0], r.TTL) }
		_, err = l.stack().Apply(l.ctx, l.plan(spec), options)
		l.must(err)
		l.wantCertificates(1)
	})
}

func TestARunThatFollowsALostReplyAtOnceGetsTheSameCertificate(t *testing.T) {
	inZone(t, nil, func(l *lab) {
		ctx, kill := context.WithCancel(l.ctx)
		l.cloud.Intercept(func(call awssim.Call) awssim.Fault {
			if call.Action != "RequestCertificate" {
				return awssim.Fault{}
			}
			kill()
			return awssim.LoseReply()
		})
		plan := l.plan(only(narrow))
		if _, err := l.stack().Apply(ctx, plan, &interlock.ApplyOptions{Grace: -1}); !errors.Is(err, interlock.ErrPending) {
			l.Fatal(err)
		}
		l.cloud.Intercept(nil)
		_, err := l.try(plan)
		l.must(err)
		if l.wantCertificates(1); count(l.writes(), "RequestCertificate") != 2 {
			l.Errorf("writes = %v, want the second run to miss the certificate in the listing", actions(l.writes()))
		}
	})
}

func TestAStaleTokenNeverBringsACertificateBack(t *testing.T) {
	inZone(t, nil, func(l *lab) {
		// The world is not left to settle, which would take the tokens past their hour.
		var seen []string
		began := time.Now()
		for _, spec := range []elb.Spec{only(narrow), only(wide), only(narrow), {}, only(narrow)} {
			result, err := l.stack().Apply(l.ctx, l.plan(spec), nil)
			l.must(err)
			if arn := result.Output(shopID); slices.Contains(seen, arn) {
				l.Fatalf("%s came back", arn)
			}
			seen = append(seen, result.Output(shopID))
			l.wantCertificates(len(spec.Certificates))
		}
		if time.Since(began) > time.Hour {
			l.Errorf("it took %s, so no token was stale", time.Since(began))
		}
	})
}

func TestAFailingCertificateLeavesTheRestAppliedAndTheOldOneServing(t *testing.T) {
	inZone(t, nil, func(l *lab) {
		first := l.apply(site(narrow))
		l.cloud.FailCertificates(api, "CAA_ERROR")
		next := edit(site(wide, certificate("blog", blog)), func(s *elb.Spec) {
			listenerOf(s).Default, listenerOf(s).Rules = page("new"), []elb.Rule{path("a", "/a", page("a"))}
		})
		for range 3 {
			result, err := l.try(l.plan(next))
			if wantText(l.T, err, "elb/certificate/shop", "FAILED (CAA_ERROR)"); result.Status != interlock.Failed {
				l.Errorf("status = %s", result.Status)
			}
			l.wantCertificates(3)
		}
		wantAnswered(l.T, l.world, "https://"+www)
		plan := l.plan(next)
		wantText(l.T, plan, "certificate shop is replaced because it has failed: ACM reports FAILED (CAA_ERROR)", first.Output(shopID))
		for _, change := range plan.Changes {
			if text := fmt.Sprint(change); strings.Contains(text, "blog") || strings.Contains(text, "elb/rule/") || strings.Contains(text, "Default") {
				l.Errorf("this was held up: %s", text)
			}
		}
		l.cloud.FailCertificates(api, "")
		l.apply(next)
		l.wantCertificates(2)
	})
}

func TestACertificateThatEndsIsReplaced(t *testing.T) {
	t.Parallel()
	for _, status := range []string{"EXPIRED", "REVOKED"} {
		t.Run(status, func(t *testing.T) {
			inZone(t, nil, func(l *lab) {
				spec := edit(site(narrow), func(s *elb.Spec) { s.Certificates[0].Protect = true })
				l.cloud.SetCertificateStatus(l.apply(spec).Output(shopID), status)
				wantText(l.T, l.plan(spec), "ACM reports "+status)
				l.apply(spec)
				wantAnswered(l.T, l.world, "https://"+www)
				l.wantCertificates(1)
			})
		})
	}
}

func TestAValidationRecordThatGoesMissingIsWrittenAgain(t *testing.T) {
	inZone(t, nil, func(l *lab) {
		l.apply(only(narrow))
		records, err := l.zones[0].List(l.ctx)
		l.must(err)
		proof := records[slices.IndexFunc(records, func(r dns.Record) bool { return r.Type == dns.CNAME })]
		_, err = l.zones[0].Apply(l.ctx, []dns.Change{{Old: &proof}})
		l.must(err)
		before := len(l.writes())
		if l.apply(only(narrow)); !slices.Equal(actions(l.writes()[before:]), []string{"ChangeResourceRecordSets"}) {
			l.Errorf("writes = %v", actions(l.writes()[before:]))
		}
	})
}

func TestACertificateThatAnotherOwnerUsesIsNotDeleted(t *testing.T) {
	inZone(t, nil, func(l *lab) {
		arn := l.apply(only(narrow)).Output(shopID)
		plan, err := l.stackNamed("other").Plan(l.ctx, withGroups(balancer("theirs", elb.Listener{Port: 443, Certificate: elb.ExistingCertificate(arn), Default: notFound})))
		l.must(err)
		theirs, err := l.try(plan)
		l.must(err)
		l.refuses(only(wide), theirs.Output(elb.LoadBalancerARN("theirs")), "is not the stack's, uses it")
	})
}

func TestCertificatesAreTaggedRenamedProtectedReleasedAndAdopted(t *testing.T) {
	inZone(t, nil, func(l *lab) {
		arn := l.apply(only(elb.Certificate{Name: "shop", Hosts: []string{www}, Key: elb.P384, Tags: map[string]string{"team": "a", "old": ""}})).Output(shopID)
		kept := elb.Certificate{Name: "main", RenamedFrom: "shop", Hosts: []string{www}, Key: elb.P384, Tags: map[string]string{"team": "b"}, Protect: true}
		l.apply(only(kept))
		l.refuses(elb.Spec{}, "it is protected")

		release, err := l.stack().PlanRelease(l.ctx)
		l.must(err)
		_, err = l.try(release)
		l.must(err)
		tags, err := l.acm().ListTagsForCertificate(l.ctx, &acm.ListTagsForCertificateInput{CertificateArn: &arn})
		if l.must(err); len(tags.Tags) != 1 || *tags.Tags[0].Value != "b" {
			l.Errorf("tags = %+v", tags.Tags)
		}

		l.refuses(only(elb.Certificate{Name: "shop", Hosts: []string{www}, Adopt: arn}), "cannot be adopted as it is declared", "Key changed")
		l.refuses(only(elb.Certificate{Name: "shop", Hosts: []string{www}, Adopt: arn + "0"}), "Certificates[0].Adopt: there is no certificate")
		if got := l.apply(only(elb.Certificate{Name: "shop", Hosts: []string{www}, Key: elb.P384, Adopt: arn})).Output(shopID); got != arn {
			l.Errorf("the stack has %s, want %s", got, arn)
		}
		destroy, err := l.stack().PlanDestroy(l.ctx)
		l.must(err)
		_, err = l.try(destroy)
		l.must(err)
		l.wantCertificates(0)
	})
}

func TestImportedCertificatesAreNeitherReadNorAdopted(t *testing.T) {
	inZone(t, nil, func(l *lab) {
		var arn string
		for range 12 {
			arn = l.cloud.AddCertificate(www)
		}
		l.refuses(only(elb.Certificate{Name: "shop", Hosts: []string{www}, Adopt: arn}), "Certificates[0].Adopt", "elb.ExistingCertificate")
		if n := count(l.cloud.Calls(), "ListTagsForCertificate") + count(l.cloud.Calls(), "DescribeCertificate"); n != 0 {
			l.Errorf("%d reads of single certificates", n)
		}
	})
}

func TestOnlyASpecWithCertificatesNeedsAccessToACM(t *testing.T) {
	inZone(t, nil, func(l *lab) {
		l.apply(only(narrow))
		for _, action := range []string{"ListCertificates", "ListTagsForCertificate", "DescribeCertificate"} {
			for _, code := range []string{"AccessDeniedException", "InvalidArgsException"} {
				l.cloud.Intercept(func(call awssim.Call) awssim.Fault {
					if call.Action == action {
						return awssim.Fail(http.StatusBadRequest, code)
					}
					return awssim.Fault{}
				})
				if wantCode(l.T, l.refusal(only(narrow)), code); code != "AccessDeniedException" {
					wantCode(l.T, l.refusal(elb.Spec{}), code)
				} else if plan := l.plan(elb.Spec{}); !plan.Empty() {
					l.Errorf("without %s:\n%s", action, plan)
				}
			}
		}
	})
}

func TestAListenerFindsTheCertificatesOfItsOwnProvider(t *testing.T) {
	after := edit(site(narrow, certificate("api", api)), func(s *elb.Spec) {
		s.Provider, listenerOf(s).ExtraCertificates = "eu", []provider.Value{elb.ManagedCertificate("api").In("eu")}
	})
	run(t, scenario.Scenario{After: after, Zones: inRoute53, Regions: map[string]string{"eu": "eu-west-1"}, NoStops: true, Check: func(t *testing.T, o *scenario.Outcome) {
		wantText(t, o.Result.Output(shopID.In("eu")), ":acm:eu-west-1:")
		wantAnswered(t, o.World, "https://"+www)
	}})
}
