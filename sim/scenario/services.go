package scenario

import (
	"cmp"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/interlock/interlock/sim/awssim"
	"github.com/interlock/interlock/sim/azuresim"
)

type awsService struct {
	cloud  *awssim.Cloud
	timing *awssim.Timing
}

func (s awsService) writes() (writes []write) {
	for _, call := range s.cloud.Calls() {
		if !call.Write {
			continue
		}
		w := write{
			Stringer: call, at: call.At, applied: call.Code == "", rejected: call.Refusal == awssim.Rejected, lost: call.Fault == awssim.LoseReply(),
			addTo: func(o *Outcome) { o.AWSWrites = append(o.AWSWrites, call) },
		}
		if call.Action == "ChangeResourceRecordSets" {
			w.swap, w.conflict = call.Params.Encode(), call.Code == "InvalidChangeBatch"
		}
		if strings.HasPrefix(call.Action, "Delete") {
			w.swap, w.conflict = call.Action+call.Params.Encode(), strings.Contains(call.Code, "NotFound")
		}
		writes = append(writes, w)
	}
	return writes
}

func (s awsService) intercept(decide func(fmt.Stringer, bool) fault) func() {
	faults := map[fault]awssim.Fault{
		loseReply: awssim.LoseReply(), cutConnection: awssim.CutConnection(), throttle: awssim.Fail(http.StatusBadRequest, "Throttling"),
		serverError: awssim.Fail(http.StatusServiceUnavailable, "ServiceUnavailable"), deny: awssim.Fail(http.StatusForbidden, "AccessDenied"), expire: awssim.Fail(http.StatusForbidden, "ExpiredToken"),
	}
	s.cloud.Intercept(func(call awssim.Call) awssim.Fault {
		f := decide(call, call.Write)
		if f == failOperation && call.Action == "CreateLoadBalancer" {
			s.cloud.FailNextBalancer()
		}
		return faults[f]
	})
	return func() { s.cloud.Intercept(nil) }
}

func (s awsService) readLag() time.Duration { return cmp.Or(s.timing, awssim.DefaultTiming()).ReadLag }

type azureService struct{ cloud *azuresim.Cloud }

func (s azureService) writes() (writes []write) {
	for _, call := range s.cloud.Calls() {
		if call.Write {
			writes = append(writes, write{
				Stringer: call, at: call.At, applied: call.Code == "", rejected: call.Refusal == azuresim.Rejected, lost: call.Fault == azuresim.LoseReply(),
				swap: call.Method + " " + strings.ToLower(call.Path), conflict: call.Status == http.StatusPreconditionFailed,
				refusal: call.Message, overlaps: call.Status == http.StatusConflict && strings.Contains(call.Message, "another operation is in progress"),
				addTo: func(o *Outcome) { o.AzureWrites = append(o.AzureWrites, call) },
			})
		}
	}
	return writes
}

func (s azureService) intercept(decide func(fmt.Stringer, bool) fault) func() {
	faults := map[fault]azuresim.Fault{
		loseReply: azuresim.LoseReply(), cutConnection: azuresim.CutConnection(), throttle: azuresim.Fail(http.StatusTooManyRequests, "TooManyRequests").RetryAfter(20 * time.Second),
		serverError: azuresim.Fail(http.StatusInternalServerError, "InternalServerError"), deny: azuresim.Fail(http.StatusForbidden, "AuthorizationFailed"),
		expire: azuresim.Fail(http.StatusUnauthorized, "ExpiredAuthenticationToken"),
	}
	s.cloud.Intercept(func(call azuresim.Call) azuresim.Fault {
		f := decide(call, call.Write)
		if f == failOperation {
			itself := func(other azuresim.Call) bool { return other.Path == call.Path && other.At.Sub(call.At) < time.Second }
			s.cloud.FailNextOperation(itself, "InternalError", "Injected fault", len(call.Body)%2 == 0)
		}
		return faults[f]
	})
	return func() { s.cloud.Intercept(nil) }
}

func (azureService) readLag() time.Duration { return 0 }
