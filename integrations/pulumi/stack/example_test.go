package stack_test

import (
	"fmt"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/interlock/interlock/elb"
	"github.com/interlock/interlock/integrations/pulumi/stack"
	"github.com/interlock/interlock/specfile"
)

// engine stands in for Pulumi and the plugin, as in a program's unit tests.
type engine struct{ pulumi.MockResourceMonitor }

func (engine) NewResource(args pulumi.MockResourceArgs) (string, resource.PropertyMap, error) {
	outputs := map[string]any{"elb/target-group/app": map[string]any{"arn": "arn:of:the:group"}}
	return args.Name, resource.NewPropertyMapFromMap(map[string]any{"outputs": outputs, "stableOutputs": map[string]any{}}), nil
}

func ExampleNew() {
	program := func(ctx *pulumi.Context) error {
		vpc := pulumi.String("vpc-1") // or another resource's output
		edge, err := stack.New(ctx, "edge", &stack.Args{Spec: func(in *stack.Inputs) specfile.File {
			return specfile.File{Stack: "shop", ELB: []specfile.ELB{{Spec: elb.Spec{
				TargetGroups: []elb.TargetGroup{{Name: "app", VPC: in.String(vpc), Port: 8080, ExternalTargets: true}},
			}}}}
		}})
		if err != nil {
			return err
		}
		ctx.Export("group", edge.Output(elb.TargetGroupARN("app")).ApplyT(func(arn string) string {
			fmt.Println("the service registers with", arn)
			return arn
		}))
		return nil
	}
	if err := pulumi.RunErr(program, pulumi.WithMocks("shop", "test", engine{})); err != nil {
		fmt.Println(err)
	}
	// Output: the service registers with arn:of:the:group
}
