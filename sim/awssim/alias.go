package awssim

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"time"
)

// aliasTTL is that of a balancer's own records.
const aliasTTL = time.Minute

type alias struct {
	zone           string
	target         dnsName
	evaluateHealth bool
}

type wireAlias struct {
	HostedZoneId, DNSName string
	EvaluateTargetHealth  *bool
}

var balancerZones = map[string]string{
	"af-south-1": "Z268VQBMOI5EKX", "ap-east-1": "Z3DQVH9N71FHZ0", "ap-south-1": "ZP97RAFLXTNZK",
	"ap-northeast-1": "Z14GRHDCWA56QT", "ap-northeast-2": "ZWKZPGTI48KDX", "ap-northeast-3": "Z5LXEXXYW11ES",
	"ap-southeast-1": "Z1LMS91P8CMLE5", "ap-southeast-2": "Z1GM3OXH4ZPM65",
	"ca-central-1": "ZQSVJUPU6J1EY", "eu-central-1": "Z215JYRZR1TBD5", "sa-east-1": "Z2P70J7HTTTPLU",
	"eu-west-1": "Z32O12XQLNTSW2", "eu-west-2": "ZHURV8PSTC4K8", "eu-west-3": "Z3Q77PNBQS71R4",
	"us-east-1": "Z35SXDOTRQ7X7K", "us-east-2": "Z3AADJGX6KTTL2", "us-west-1": "Z368ELLRRE2KJ0", "us-west-2": "Z1H1FL5HABSF5",
}

var networkZones = map[string]string{
	"af-south-1": "Z203XCE67M25HM", "ap-east-1": "Z12Y7K3UBGUAD1", "ap-south-1": "ZVDDRBQ08TROA",
	"ap-northeast-1": "Z31USIVHYNEOWT", "ap-northeast-2": "ZIBE1TIR4HY56", "ap-northeast-3": "Z1GWIQ4HH19I5X",
	"ap-southeast-1": "ZKVM4W9LS7TM", "ap-southeast-2": "ZCT6FZBF4DROD",
	"ca-central-1": "Z2EPGBW3API2WT", "eu-central-1": "Z3F0SRJ5LGBH90", "sa-east-1": "ZTK26PT1VY4CU",
	"eu-west-1": "Z2IFOLAFXWLO4F", "eu-west-2": "ZD4D7Y8KGAS4G", "eu-west-3": "Z1CMS0P5QUZ6D5",
	"us-east-1": "Z26RNL4JYFTOTI", "us-east-2": "ZLMOA37VPKANP", "us-west-1": "Z24FKFUX50B4VW", "us-west-2": "Z18D5FSROUN65G",
}

// balancerZone returns the hosted zone of a region's balancers. It makes one up
// for a region that it does not know.
func balancerZone(of *family, region string) string {
	known, what := balancerZones, "balancers"
	if of == nlb {
		known, what = networkZones, "network balancers"
	}
	return cmp.Or(known[region], "Z"+strings.ToUpper(digest(13, "%s in %s", what, region)))
}

var balancerHost = regexp.MustCompile(`\.(?:([^.]+)\.elb|elb\.([^.]+))\.amazonaws\.com$`)

// zoneOfHost returns the hosted zone of a name that has the form of a balancer's.
func zoneOfHost(host string) (id string, ok bool) {
	switch m := balancerHost.FindStringSubmatch(host); {
	case m == nil:
		return "", false
	case m[1] != "":
		return balancerZone(alb, m[1]), true
	default:
		return balancerZone(nlb, m[2]), true
	}
}

func parseAlias(in wireAlias) (alias, *failure) {
	if in.HostedZoneId == "" || len(in.HostedZoneId) > 32 || in.EvaluateTargetHealth == nil {
		return alias{}, invalid("Invalid request: An alias needs a HostedZoneId of at most 32 characters, and EvaluateTargetHealth")
	}
	target, f := parseName(in.DNSName)
	return alias{in.HostedZoneId, target, *in.EvaluateTargetHealth}, f
}

// endpoint is the name under which the world knows the target. Only an Application
// Load Balancer has a second name.
func (a alias) endpoint() string {
	if a.target.within("elb.amazonaws.com") {
		return strings.TrimPrefix(string(a.target), "dualstack.")
	}
	return string(a.target)
}

// checkAlias takes an alias that is about to be written to z. It may lead to a
// balancer anywhere in the world, or to a set of its own type in z.
func (c *Cloud) checkAlias(z *hostedZone, s *recordSet) *failure {
	a := s.alias
	var inZone, found bool
	if zone, ok := zoneOfHost(a.endpoint()); ok {
		inZone, found = a.zone == zone, (s.kind == "A" || s.kind == "AAAA") && c.engine.Serves(a.endpoint())
	} else if a.target.within("amazonaws.com") || a.target.within("cloudfront.net") {
		return notSimulated("aliases to any service but Elastic Load Balancing")
	} else {
		inZone = a.zone == z.id && a.target.within(z.name)
		found = a.target != s.name && slices.ContainsFunc(z.named(a.target), func(o *recordSet) bool { return o.kind == s.kind })
	}
	const tried = "Tried to create an alias that targets %s, type %s in zone %s, but " // reported, with both endings
	switch {
	case !inZone:
		return badBatch(tried+"the alias target name does not lie within the target zone", a.target.wire(), s.kind, a.zone)
	case !found:
		return badBatch(tried+"that target was not found", a.target.wire(), s.kind, a.zone)
	case s.kind != "A" && s.kind != "AAAA":
		return notSimulated("aliases of type %s", s.kind)
	}
	return nil
}
