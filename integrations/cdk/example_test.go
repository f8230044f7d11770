package cdk_test

import (
	"fmt"

	"github.com/aws/aws-cdk-go/awscdk/v2"

	"github.com/interlock/interlock/elb"
	"github.com/interlock/interlock/integrations/cdk"
	"github.com/interlock/interlock/specfile"
)

func ExampleNewStack() {
	scope := awscdk.NewStack(awscdk.NewApp(nil), new("Shop"), nil)
	vpc := awscdk.NewCfnParameter(scope, new("VPC"), nil)

	edge := cdk.NewStack(scope, "Edge", cdk.Props{Name: "shop", ELB: []specfile.ELB{{Spec: elb.Spec{
		TargetGroups: []elb.TargetGroup{{Name: "app", VPC: *vpc.ValueAsString(), Port: 8080, ExternalTargets: true}},
	}}}})
	group := edge.Output(elb.TargetGroupARN("app"))
	awscdk.NewCfnOutput(scope, new("Group"), &awscdk.CfnOutputProps{Value: group})

	fmt.Println("known only once deployed:", *awscdk.Token_IsUnresolved(group))
	// Output: known only once deployed: true
}
