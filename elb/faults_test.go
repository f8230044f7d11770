package elb_test

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"sync"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/interlock/interlock"
	"github.com/interlock/interlock/elb"
	"github.com/interlock/interlock/provider"
	"github.com/interlock/interlock/sim/awssim"
)

func TestRunsConvergeThroughErrorsAndLostReplies(t *testing.T) {
	t.Parallel()
	faults := []awssim.Fault{awssim.LoseReply(), awssim.CutConnection(), awssim.Fail(http.StatusServiceUnavailable, "ServiceUnavailable"), awssim.Fail(http.StatusBadRequest, "Throttling")}
	for seed := range uint64(8) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			inLab(t, &awssim.Options{Seed: seed}, func(l *lab) {
				var mu sync.Mutex
				random := rand.New(rand.NewPCG(seed, 0))
				l.cloud.Intercept(func(awssim.Call) awssim.Fault {
					mu.Lock()
					defer mu.Unlock()
					if at := random.IntN(4 * len(faults)); at < len(faults) {
						return faults[at]
					}
					return awssim.Fault{}
				})
				l.withDNS(shop())
				stop := l.watch()
				l.apply(edit(shop(), otherPort))
				l.apply(edit(shop(), otherPort, public))
				stop()
				l.wantObjects(1, 2)
				l.apply(elb.Spec{})
				l.wantObjects(0, 0)
			})
		})
	}
}

func TestARuleWhoseReplyIsLostIsNotSentAgainWhileReadsLag(t *testing.T) {
	inLab(t, nil, func(l *lab) {
		l.apply(web(notFound))
		l.cloud.Intercept(func(call awssim.Call) awssim.Fault {
			if call.Action == "CreateRule" {
				return awssim.LoseReply()
			}
			return awssim.Fault{}
		})
		l.apply(web(notFound, path("api", "/api/*", page("api"))))
		if sent := slices.DeleteFunc(l.cloud.Calls(), func(call awssim.Call) bool { return call.Action != "CreateRule" }); len(sent) != 1 {
			l.Errorf("calls = %v", sent)
		}
	})
}

func TestAFailedReadAbortsThePlan(t *testing.T) {
	inLab(t, nil, func(l *lab) {
		l.apply(withGroups(balancer("web", elb.Listener{Port: 443, Certificate: elb.ExistingCertificate(l.cloud.AddCertificate(www)), Default: elb.Forward("app")})))
		for _, action := range []string{
			"GetCallerIdentity", "DescribeAccountLimits", "DescribeLoadBalancers", "DescribeTargetGroups", "DescribeTags", "DescribeListeners",
			"DescribeRules", "DescribeTargetHealth", "DescribeLoadBalancerAttributes", "DescribeTargetGroupAttributes", "DescribeListenerCertificates",
		} {
			l.cloud.Intercept(func(call awssim.Call) awssim.Fault {
				if call.Action == action {
					return awssim.Fail(http.StatusForbidden, "AccessDenied")
				}
				return awssim.Fault{}
			})
			err := l.refusal(shop())
			wantText(l.T, err, action)
			wantCode(l.T, err, "AccessDenied")
		}
	})
}

func TestAFailedWriteNamesItsObjectAndTheRestFinishes(t *testing.T) {
	inLab(t, nil, func(l *lab) {
		spec := edit(shop(), func(s *elb.Spec) { s.LoadBalancers[0].Subnets = []string{"subnet-1", "subnet-2"} })
		result, err := l.try(l.plan(spec))
		wantCode(l.T, err, "SubnetNotFound")
		if wantText(l.T, err, "create elb/balancer/web: "); result.Status != interlock.Failed {
			l.Errorf("status = %s", result.Status)
		}
		l.wantObjects(0, 2)
	})
}

func TestAnEmptyConfigurationIsRefusedBeforeAnyCall(t *testing.T) {
	inLab(t, nil, func(l *lab) {
		config := aws.Config{HTTPClient: l.cloud.Config().HTTPClient, BaseEndpoint: l.cloud.Config().BaseEndpoint}
		stack, err := interlock.New(interlock.Config{Name: "shop", Providers: []provider.Provider{elb.NewProvider(config, &elb.Options{Propagation: -1, CallsPerSecond: -1})}})
		l.must(err)
		_, err = stack.Plan(l.ctx, shop())
		if wantText(l.T, err, "aws.Config.Region", "aws.Config.Credentials", "a duration is negative", "CallsPerSecond"); len(l.cloud.Calls()) != 0 {
			l.Errorf("calls = %v", l.cloud.Calls())
		}
	})
}
