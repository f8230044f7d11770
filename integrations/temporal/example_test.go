package temporal_test

import (
	"context"
	"fmt"
	"log/slog"
	"time"

	"go.temporal.io/sdk/log"
	"go.temporal.io/sdk/testsuite"

	"github.com/interlock/interlock"
	"github.com/interlock/interlock/elb"
	"github.com/interlock/interlock/integrations/temporal"
	"github.com/interlock/interlock/lock"
	"github.com/interlock/interlock/provider"
	"github.com/interlock/interlock/sim"
	"github.com/interlock/interlock/sim/awssim"
)

// The SDK's test environment stands in for a worker and its server, and a simulator for the cloud.
func ExampleRegister() {
	cloud, locks := awssim.New(sim.NewWorld(), &awssim.Options{Speed: 1e4}), &lock.Memory{}
	account := elb.NewProvider(cloud.Config(), nil)
	resolve := func(_ context.Context, name, version string) (*interlock.Stack, []provider.Spec, error) {
		stack, err := interlock.New(interlock.Config{Name: name, Providers: []provider.Provider{account}, Locks: locks})
		group := elb.TargetGroup{Name: "app", VPC: awssim.VPC, Port: 8080, Tags: map[string]string{"version": version}}
		return stack, []provider.Spec{elb.Spec{TargetGroups: []elb.TargetGroup{group}}}, err
	}

	var suite testsuite.WorkflowTestSuite
	suite.SetLogger(log.NewStructuredLogger(slog.New(slog.DiscardHandler)))
	worker := suite.NewTestWorkflowEnvironment().SetTestTimeout(time.Minute)
	if err := temporal.Register(worker, resolve); err != nil {
		fmt.Println(err)
		return
	}
	worker.ExecuteWorkflow(temporal.WorkflowName, temporal.Rollout{Version: "v1", Stacks: []string{"amber", "birch"}, WaveSizes: []int{2}})

	fmt.Println("error:", worker.GetWorkflowError())
	for _, group := range cloud.Inventory().Groups {
		fmt.Println("a group at", group.Tags["version"])
	}
	// Output:
	// error: <nil>
	// a group at v1
	// a group at v1
}
