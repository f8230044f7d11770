// Package elb manages AWS Application, Network and Gateway Load Balancers: balancers,
// target groups with their targets, listeners and rules, and the ACM certificates that they serve.
//
// Declare them in a [Spec], and give [NewProvider] to a stack. Zero values are the
// safe, usual choice, and are enforced.
//
// # Moving traffic
//
// A group takes requests from another only when it is healthy. AWS never checks a
// group that no rule names, so a new one is first put on a rule that no request
// can match, or else in the forward at weight 0. If health does not come, the old
// side keeps serving, the run is pending, and its result gives each target's reason.
// A [Shift] moves the requests in steps, and back if a check fails.
//
// A balancer whose scheme or VPC changes is replaced together with its groups,
// since a group belongs to one balancer. The successor has a new DNS name. The old
// one goes only after the stack has moved its Hosts, or [Options.Cutover] its
// clients, or with the AddressLoss hazard allowed. A [Hold] keeps it.
//
// # Certificates
//
// A [Certificate] is validated through the stack's DNS zones, and goes on a listener
// only once it is issued. A name that a listener covers before and after a change is
// covered at every moment in between.
//
// # Ownership
//
// Tags that begin with "interlock:" record what the stack owns. Other owners'
// listeners and rules on its balancers are left alone, and so are tags and
// attributes that it never set. A [TargetGroup] can leave its targets to ECS or
// Auto Scaling, and a [SharedListener] puts rules on another owner's listener.
package elb
