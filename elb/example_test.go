package elb_test

import (
	"fmt"

	"github.com/interlock/interlock/elb"
)

func ExampleSpec_Validate() {
	spec := elb.Spec{
		TargetGroups: []elb.TargetGroup{{Name: "app", VPC: "vpc-0a1", Port: 8080, Targets: elb.IPs("10.0.1.7")}},
		LoadBalancers: []elb.LoadBalancer{{
			Name: "web", Subnets: []string{"subnet-0a1", "subnet-0b1"},
			Listeners: []elb.Listener{{Port: 80000, Default: elb.Forward("ap")}},
		}},
	}
	fmt.Println(spec.Validate())
	// Output:
	// 2 problems:
	//   LoadBalancers[0].Listeners[0].Port: 80000 is out of range; use 1 to 65535
	//   LoadBalancers[0].Listeners[0].Default.Forward.Groups[0].Group: no target group is named "ap"; add it to TargetGroups, or use one of ["app"]
}
