package awssim_test

import (
	"context"
	"fmt"
	"log"

	"github.com/aws/aws-sdk-go-v2/aws"
	elbv2 "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2"
	"github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2/types"

	"github.com/interlock/interlock/sim"
	"github.com/interlock/interlock/sim/awssim"
)

func Example() {
	ctx := context.Background()
	world := sim.NewWorld()
	cloud := awssim.New(world, &awssim.Options{Speed: 10000})
	client := elbv2.NewFromConfig(cloud.Config())

	balancer, err := client.CreateLoadBalancer(ctx, &elbv2.CreateLoadBalancerInput{
		Name: aws.String("web"), Subnets: awssim.Subnets(),
	})
	if err != nil {
		log.Fatal(err)
	}
	group, err := client.CreateTargetGroup(ctx, &elbv2.CreateTargetGroupInput{
		Name: aws.String("app"), VpcId: aws.String(awssim.VPC), TargetType: "ip", Protocol: "HTTP", Port: aws.Int32(8080),
	})
	if err != nil {
		log.Fatal(err)
	}
	web, app := balancer.LoadBalancers[0], group.TargetGroups[0]
	world.SetCNAME("shop.example.com", *web.DNSName, 0)
	world.Settle() // new objects cannot be named at once
	fmt.Println(world.Route(sim.Get("http://shop.example.com/cart")))

	if _, err := client.RegisterTargets(ctx, &elbv2.RegisterTargetsInput{
		TargetGroupArn: app.TargetGroupArn, Targets: []types.TargetDescription{{Id: aws.String("10.0.1.7")}},
	}); err != nil {
		log.Fatal(err)
	}
	if _, err := client.CreateListener(ctx, &elbv2.CreateListenerInput{
		LoadBalancerArn: web.LoadBalancerArn, Protocol: "HTTP", Port: aws.Int32(80),
		DefaultActions: []types.Action{{Type: "forward", TargetGroupArn: app.TargetGroupArn}},
	}); err != nil {
		log.Fatal(err)
	}
	world.Settle() // the data plane catches up, and the target passes a check
	fmt.Println(world.Route(sim.Get("http://shop.example.com/cart")))

	// Output:
	// [dropped: balancer web has no listener on port 80]
	// [served /cart by app (10.0.1.7:8080)]
}
