package elb

import (
	"fmt"
	"net/netip"
	"regexp"
	"strconv"
	"strings"
	"time"
)

const maxStickiness = 7 * 24 * time.Hour

var (
	// sharedAddresses is the one range beside the private ones that AWS takes targets from.
	sharedAddresses = netip.MustParsePrefix("100.64.0.0/10")
	healthCodes     = regexp.MustCompile(`^[2-4]\d\d(-[2-4]\d\d|(,[2-4]\d\d)*)$`)
	visibleASCII    = regexp.MustCompile(`^[!-~]*$`)
)

func (v *validator) group(path string, g *TargetGroup) {
	v.names(path, "groups", g.Name, g.RenamedFrom)
	v.physicalNames(path, "groups", g.PhysicalName, g.Adopt)
	v.ec2ID(path+".VPC", "vpc-", g.VPC)
	v.port(path+".Port", g.Port)
	oneOf(v, path+".Protocol", g.Protocol, HTTP, HTTPS)
	oneOf(v, path+".TargetType", g.TargetType, IPTargets, InstanceTargets)
	oneOf(v, path+".Hold", g.Hold, HoldBeforeShift, HoldBeforeRetire)
	for i, target := range g.Targets {
		v.target(fmt.Sprintf("%s.Targets[%d]", path, i), path, g, target)
	}
	v.healthCheck(path+".HealthCheck", g.HealthCheck)
	v.between(path+".MinHealthy", g.MinHealthy, 0, len(g.Targets))
	if g.DeregistrationDelay != nil {
		v.seconds(path+".DeregistrationDelay", *g.DeregistrationDelay, 0, time.Hour)
	}
	v.seconds(path+".Stickiness", g.Stickiness, 0, maxStickiness)
	v.tags(path, g.Tags)
}

func (v *validator) target(path, scope string, g *TargetGroup, target Target) {
	if target.Port != 0 {
		v.port(path+".Port", target.Port)
	}
	v.unique(path, scope, g.endpoint(target).String(), "list each target once")
	if g.targetType() == InstanceTargets {
		v.ec2ID(path+".ID", "i-", target.ID)
		return
	}
	switch address, err := netip.ParseAddr(target.ID); {
	case strings.HasPrefix(target.ID, "i-"):
		v.problems.Add(path+".ID", fmt.Sprintf("%q is an instance, and the group takes addresses", target.ID), "set the group's TargetType to InstanceTargets")
	case err != nil || !address.Is4():
		v.problems.Add(path+".ID", fmt.Sprintf("%q is not an IPv4 address", target.ID), `write it like "10.0.1.7", and put a port in Port`)
	case !address.IsPrivate() && !sharedAddresses.Contains(address):
		v.problems.Add(path+".ID", fmt.Sprintf("%s is not a private address", address), "use an address in the group's VPC")
	}
}

func (v *validator) healthCheck(path string, h HealthCheck) {
	if h.Path != "" && (h.Path[0] != '/' || len(h.Path) > 1024 || !visibleASCII.MatchString(h.Path)) {
		v.problems.Add(path+".Path", fmt.Sprintf("%q is not a valid path", h.Path), `start with "/", and use up to 1024 ASCII characters without spaces`)
	}
	oneOf(v, path+".Protocol", h.Protocol, HTTP, HTTPS)
	if h.Port != 0 {
		v.port(path+".Port", h.Port)
	}
	if low, high, isRange := strings.Cut(h.Codes, "-"); h.Codes != "" && (!healthCodes.MatchString(h.Codes) || isRange && low >= high) {
		v.problems.Add(path+".Codes", strconv.Quote(h.Codes)+" is not a list or a range of statuses", `use 200 to 499, as in "200,204" or "200-299"`)
	}
	full := h.withDefaults(HTTP)
	intervalOK := v.seconds(path+".Interval", full.Interval, 5*time.Second, 300*time.Second)
	if h.Timeout != 0 && v.seconds(path+".Timeout", h.Timeout, 2*time.Second, 120*time.Second) && intervalOK && h.Timeout >= full.Interval {
		v.problems.Add(path+".Timeout", fmt.Sprintf("%s is not below the interval of %s", h.Timeout, full.Interval), "lower Timeout or raise Interval")
	}
	v.between(path+".HealthyThreshold", full.HealthyThreshold, 2, 10)
	v.between(path+".UnhealthyThreshold", full.UnhealthyThreshold, 2, 10)
}
