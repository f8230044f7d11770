package temporal

import (
	"bytes"
	"context"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/client"
	sdk "go.temporal.io/sdk/temporal"

	"github.com/interlock/interlock"
	"github.com/interlock/interlock/elb"
	"github.com/interlock/interlock/provider"
	"github.com/interlock/interlock/sim/awssim"
)

// signIn needs the secret, and the cloud refuses it with the secret in its answer.
func signIn(f *fleet) elb.Spec {
	f.cloud.Intercept(func(call awssim.Call) (fault awssim.Fault) {
		if strings.Contains(call.Params.Encode(), secret) {
			return awssim.Fail(400, "Echo-"+secret)
		}
		return fault
	})
	const at = "https://id.example.com/oauth"
	oidc := elb.OIDC{Issuer: at, AuthorizationEndpoint: at, TokenEndpoint: at, UserInfoEndpoint: at, ClientID: "shop", ClientSecret: "oidc"}
	certificate := elb.ExistingCertificate(f.cloud.AddCertificate("login.example.com"))
	return elb.Spec{LoadBalancers: balancer(elb.Listener{Port: 443, Certificate: certificate, Default: elb.Respond(200, "hello").WithOIDC(oidc)})}
}

func TestServerApprovesWaitsAndKeepsSecretsOut(t *testing.T) {
	s, f := newServer(t), newFleet()
	f.declare("slow", certified())
	f.declare("login", signIn(f))
	startWorker(t, s.Client, s.queue, f.resolve)
	rollout := Rollout{
		Version: "v1", Stacks: []string{"slow", "login", "plain", "unwanted"}, WaveSizes: []int{3},
		FailureBudget: 1, RequireApproval: true, Recheck: provider.Duration(2 * time.Second), CatchUp: moment,
	}
	run := s.start("first", rollout)
	shown := s.progressWhen(run, "the wave is planned", func(p Progress) bool { return p.Phase == AwaitingApproval })
	wantFailures(t, shown)
	plan, err := ReadPlan(t.Context(), s, shown.Active[1].WorkflowID)
	check(t, err)
	var saved strings.Builder
	check(t, plan.Save(&saved))
	if plan.Stack != "login" || !strings.Contains(saved.String(), "oidc") || strings.Contains(saved.String(), secret) || len(f.writes()) > 0 {
		t.Fatalf("after %d writes, the plan is\n%s", len(f.writes()), &saved)
	}

	if _, err := Start(t.Context(), s, client.StartWorkflowOptions{ID: run.GetID(), TaskQueue: s.queue}, rollout); err == nil {
		t.Error("a second rollout has started under the same ID")
	}
	rival, _ := s.wait(s.start("rival", Rollout{Version: "v2", Stacks: []string{"plain"}}))
	wantFailures(t, rival, "plain Busy")

	check(t, s.SignalWorkflow(t.Context(), run.GetID(), "", ApprovalSignal, Approval{Token: shown.Token}))
	s.progressWhen(run, "a stack is pending", func(p Progress) bool { return len(p.Active) > 0 && p.Active[0].State == Pending })
	f.issueCertificates()
	shown = s.progressWhen(run, "the next wave is planned", func(p Progress) bool { return p.Wave == 2 && p.Phase == AwaitingApproval })
	check(t, s.SignalWorkflow(t.Context(), run.GetID(), "", ApprovalSignal, Approval{Token: shown.Token, Reject: true}))
	progress, err := s.wait(run)
	wantFailures(t, progress, "login Failed")
	if err == nil || progress.Converged != 2 || !slices.Equal(f.at("v1"), []string{"plain"}) || !strings.Contains(progress.Failures[0].Reason, "Echo-(secret)") {
		t.Errorf("error %v, applied %v, %+v", err, f.at("v1"), progress)
	}

	all := s.histories(run.GetID(), run.first)
	for _, h := range all {
		if data, err := h.Marshal(); err != nil || bytes.Contains(data, []byte(secret)) {
			t.Errorf("the history of %s shows the secret, or has the error %v", h.id, err)
		}
	}
	s.checkReplays(all)
	record(t, "approved", all)
}

func TestServerCancelLetsTheWriteInFlightEnd(t *testing.T) {
	s, f := newServer(t), newFleet()
	spec := groups("v1", "app")
	spec.TargetGroups[0].Targets = elb.IPs("10.0.1.7")
	f.declare("s000", spec)
	applies := make(chan context.Context, maxAttempts)
	startWorker(t, s.Client, s.queue, func(ctx context.Context, name, version string) (*interlock.Stack, []provider.Spec, error) {
		if activity.GetInfo(ctx).ActivityType.Name == applyActivityName {
			applies <- ctx
		}
		return f.resolve(ctx, name, version)
	})
	writes := newGate(t)
	f.cloud.Intercept(func(call awssim.Call) (fault awssim.Fault) {
		if call.Write {
			writes.hold("s000")
		}
		return fault
	})
	rollout := Rollout{Version: "v1", Stacks: names(2), WaveSizes: []int{2}, Concurrency: 1}
	run := s.start("canceled", rollout)
	s.until("a write is in flight", func() bool { return len(writes.held()) > 0 })
	check(t, s.CancelWorkflow(t.Context(), run.GetID(), ""))
	apply := <-applies
	s.until("the activity has heard", func() bool { return apply.Err() != nil })
	heard := time.Now()
	s.until("it still beats", func() bool {
		stack, err := s.DescribeWorkflow(t.Context(), s.stackID("s000"), "")
		check(t, err)
		return len(stack.RawResponse.PendingActivities) == 1 && stack.RawResponse.PendingActivities[0].LastHeartbeatTime.AsTime().After(heard)
	})
	described, err := s.DescribeWorkflow(t.Context(), run.GetID(), "")
	if err != nil || described.RawResponse.WorkflowExecutionInfo.Status != enums.WORKFLOW_EXECUTION_STATUS_RUNNING {
		t.Fatalf("the rollout has not waited for the write: %v, %v", described, err)
	}
	writes.open()
	progress, err := s.wait(run)
	if !sdk.IsCanceledError(err) || !slices.Equal(progress.Interrupted, names(1)) || len(f.writes()) != 1 || !slices.Equal(f.at("v1"), names(1)) {
		t.Fatalf("error %v, writes %v, %+v", err, f.writes(), progress)
	}
	all := s.histories(run.GetID(), run.first)
	s.checkReplays(all)
	record(t, "canceled", all)
	rollout.WaveSizes, rollout.Pause = []int{1}, moment
	run = s.start("again", rollout)
	if progress, err := s.wait(run); err != nil || progress.Converged != 2 || !slices.Equal(f.at("v1"), names(2)) {
		t.Errorf("the next rollout: error %v, %+v", err, progress)
	}
	record(t, "paused", s.histories(run.GetID(), run.first))
}

func TestServerSparesTheStacksThatWerePlanningWhenTheBudgetRanOut(t *testing.T) {
	s, f := newServer(t), newFleet()
	f.declare("s000", groups("v1", "twice", "twice"))
	planning := newGate(t)
	startWorker(t, s.Client, s.queue, func(ctx context.Context, name, version string) (*interlock.Stack, []provider.Spec, error) {
		if name != "s000" {
			planning.hold(name)
		}
		return f.resolve(ctx, name, version)
	})
	run := s.start("spent", Rollout{Version: "v1", Stacks: names(3), WaveSizes: []int{3}})
	s.progressWhen(run, "the budget is exceeded", func(p Progress) bool { return p.Reason != "" })
	planning.open()
	progress, err := s.wait(run)
	if wantFailures(t, progress, "s000 Refused"); err == nil || len(f.writes())+len(progress.Interrupted) > 0 {
		t.Errorf("error %v, writes %v, %+v", err, f.writes(), progress)
	}
	s.checkReplays(s.histories(run.GetID(), run.first))
}

// gate holds calls inside the cloud until it is opened.
type gate struct {
	open   func()
	opened chan struct{}
	mu     sync.Mutex
	stacks []string
}

func newGate(t *testing.T) *gate {
	g := &gate{opened: make(chan struct{})}
	g.open = sync.OnceFunc(func() { close(g.opened) })
	t.Cleanup(g.open)
	return g
}

func (g *gate) hold(stack string) {
	g.mu.Lock()
	if !slices.Contains(g.stacks, stack) {
		g.stacks = append(g.stacks, stack)
	}
	g.mu.Unlock()
	<-g.opened
}

func (g *gate) held() []string {
	g.mu.Lock()
	defer g.mu.Unlock()
	return slices.Clone(g.stacks)
}
