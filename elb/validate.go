package elb

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/interlock/interlock/internal/tagging"
	"github.com/interlock/interlock/provider"
)

const reservedBalancerPrefix = "internal-"

var (
	declaredName = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._-]{0,63}$`)
	physicalName = regexp.MustCompile(`^[A-Za-z0-9]([A-Za-z0-9-]{0,30}[A-Za-z0-9])?$`)
	tagText      = regexp.MustCompile(`^[\p{L}\p{Z}\p{N}_.:/=+\-@]*$`)
	ec2Suffix    = regexp.MustCompile(`^[0-9a-z]+$`)
)

// validator gathers every problem of a Spec.
type validator struct {
	problems     provider.Problems
	spec         *Spec
	certificates map[string]*Certificate
	groups       map[string]*TargetGroup
	owners       map[string]*LoadBalancer
	// seen maps a name, within its scope, to the field that first had it.
	seen map[[2]string]string
}

func validate(s *Spec) provider.Problems {
	v := &validator{spec: s, certificates: map[string]*Certificate{}, groups: map[string]*TargetGroup{}, owners: s.groupOwners(), seen: map[[2]string]string{}}
	for i := range s.Certificates {
		v.certificates[s.Certificates[i].Name] = &s.Certificates[i]
		v.certificate(fmt.Sprintf("Certificates[%d]", i), &s.Certificates[i])
	}
	for i := range s.TargetGroups {
		v.groups[s.TargetGroups[i].Name] = &s.TargetGroups[i]
		v.group(fmt.Sprintf("TargetGroups[%d]", i), &s.TargetGroups[i])
	}
	for i := range s.LoadBalancers {
		v.balancer(fmt.Sprintf("LoadBalancers[%d]", i), &s.LoadBalancers[i])
	}
	return v.problems
}

// unique reports a value that another field of the scope already has.
func (v *validator) unique(path, scope, value, fix string) {
	if first, taken := v.seen[[2]string{scope, value}]; taken {
		v.problems.Add(path, fmt.Sprintf("%q is also at %s", value, first), fix)
		return
	}
	v.seen[[2]string{scope, value}] = path
}

func (v *validator) between(path string, value, low, high int) bool {
	ok := low <= value && value <= high
	if !ok {
		v.problems.Add(path, fmt.Sprintf("%d is out of range", value), fmt.Sprintf("use %d to %d", low, high))
	}
	return ok
}

func (v *validator) port(path string, port int) bool { return v.between(path, port, 1, 65535) }

// seconds checks a duration that AWS takes in whole seconds.
func (v *validator) seconds(path string, value Duration, low, high time.Duration) bool {
	d := time.Duration(value)
	ok := low <= d && d <= high && d%time.Second == 0
	if !ok {
		v.problems.Add(path, fmt.Sprintf("%s is not allowed", d), fmt.Sprintf("use whole seconds from %s to %s", low, high))
	}
	return ok
}

// oneOf checks an enum, whose zero value is always allowed.
func oneOf[T ~string](v *validator, path string, value T, allowed ...T) {
	if value != "" && !slices.Contains(allowed, value) {
		v.problems.Add(path, fmt.Sprintf("%q is not known", value), fmt.Sprintf("use one of %q", allowed))
	}
}

func (v *validator) ec2ID(path, prefix, id string) {
	if suffix, ok := strings.CutPrefix(id, prefix); !ok || !ec2Suffix.MatchString(suffix) {
		v.problems.Add(path, fmt.Sprintf("%q is not an ID that starts with %q", id, prefix), "copy the ID from EC2")
	}
}

func (v *validator) ec2IDs(path, prefix string, ids []string) {
	for i, id := range ids {
		at := fmt.Sprintf("%s[%d]", path, i)
		v.ec2ID(at, prefix, id)
		v.unique(at, path, id, "list it once")
	}
}

// names checks a declared name, and the name that it had before.
func (v *validator) names(path, scope, name, renamedFrom string) {
	check := func(path, name string) {
		if !declaredName.MatchString(name) {
			v.problems.Add(path, fmt.Sprintf("%q is not a valid name", name), "use 1 to 64 letters, digits, dots, hyphens and underscores, starting with a letter or digit")
			return
		}
		v.unique(path, scope, name, "give each object its own name; to reuse a former name, apply the rename first")
	}
	check(path+".Name", name)
	if renamedFrom != "" {
		check(path+".RenamedFrom", renamedFrom)
	}
}

// physicalNames checks the names in AWS that a Spec can give. AWS may ignore their case.
func (v *validator) physicalNames(path, scope, pinned, adopt string) {
	check := func(path, name string) {
		if !physicalName.MatchString(name) {
			v.problems.Add(path, fmt.Sprintf("%q is not a valid name in AWS", name), "use 1 to 32 letters, digits and inner hyphens")
			return
		}
		v.unique(path, scope+" in AWS", strings.ToLower(name), "let only one object have it")
	}
	if pinned != "" {
		check(path+".PhysicalName", pinned)
	}
	if adopt != "" && adopt != pinned {
		check(path+".Adopt", adopt)
	}
}

func (v *validator) tags(path string, tags map[string]string) {
	if len(tags) > tagging.MostCallerTags {
		v.problems.Add(path+".Tags", fmt.Sprintf("there are %d tags", len(tags)), fmt.Sprintf("use at most %d, which leaves room for the stack's own", tagging.MostCallerTags))
	}
	for _, key := range slices.Sorted(maps.Keys(tags)) {
		at, lower := fmt.Sprintf("%s.Tags[%q]", path, key), strings.ToLower(key)
		switch {
		case strings.HasPrefix(lower, "aws:") || strings.HasPrefix(lower, tagging.Prefix):
			v.problems.Add(at, "the key has a reserved prefix", `use a key that starts with neither "aws:" nor "`+tagging.Prefix+`"`)
		case key == "" || utf8.RuneCountInString(key) > 128 || utf8.RuneCountInString(tags[key]) > 256:
			v.problems.Add(at, "the key is empty, or the key or value is too long", "use a key of 1 to 128 characters and a value of up to 256")
		case !tagText.MatchString(key) || !tagText.MatchString(tags[key]):
			v.problems.Add(at, "the key or value has a character that AWS refuses", "use letters, digits, spaces and _ . : / = + - @")
		}
	}
}

func (v *validator) balancer(path string, b *LoadBalancer) {
	v.names(path, "balancers", b.Name, b.RenamedFrom)
	v.physicalNames(path, "balancers", b.PhysicalName, b.Adopt)
	if strings.HasPrefix(strings.ToLower(b.PhysicalName), reservedBalancerPrefix) {
		v.problems.Add(path+".PhysicalName", fmt.Sprintf("AWS reserves the prefix %q", reservedBalancerPrefix), "start the name with something else")
	}
	oneOf(v, path+".Scheme", b.Scheme, Internal, InternetFacing)
	oneOf(v, path+".Hold", b.Hold, HoldBeforeShift, HoldBeforeRetire)
	if len(b.Subnets) < 2 {
		v.problems.Add(path+".Subnets", "a balancer needs subnets in two zones or more", "list one subnet for each zone")
	}
	v.ec2IDs(path+".Subnets", "subnet-", b.Subnets)
	v.ec2IDs(path+".SecurityGroups", "sg-", b.SecurityGroups)
	if b.VPC != "" {
		v.ec2ID(path+".VPC", "vpc-", b.VPC)
	}
	if drain := time.Duration(valueOr(b.Drain, 0)); drain != 0 && drain < time.Millisecond {
		v.problems.Add(path+".Drain", fmt.Sprintf("%s is negative, or lacks a unit", drain), "use 0, or a duration such as elb.Duration(10 * time.Minute)")
	}
	v.tags(path, b.Tags)
	v.hosts(path, "hosts", b.Hosts, "list each host once, on one balancer")
	v.problems = append(v.problems, b.Records.Check(path+".Records")...)
	scope := &balancerScope{path: path, spec: b, vpc: b.VPC}
	for i := range b.Listeners {
		v.listener(fmt.Sprintf("%s.Listeners[%d]", path, i), scope, &b.Listeners[i])
	}
}

// balancerScope is what the parts of one balancer must agree on.
type balancerScope struct {
	path string
	spec *LoadBalancer
	vpc  string // declared, or else that of the first group
}
