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
	// balancers has the Spec's own by name, and shared has those of other owners by a part of their ARN.
	balancers, shared map[string]*balancerScope
	// owners maps a group's name to the first balancer that forwards to it.
	owners map[string]*balancerScope
	// seen maps a name, within its scope, to the field that first had it.
	seen map[[2]string]string
}

func validate(s *Spec) provider.Problems {
	v := &validator{
		spec: s, certificates: map[string]*Certificate{}, groups: map[string]*TargetGroup{}, seen: map[[2]string]string{},
		balancers: map[string]*balancerScope{}, shared: map[string]*balancerScope{}, owners: map[string]*balancerScope{},
	}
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
	for i := range s.SharedListeners {
		v.sharedListener(fmt.Sprintf("SharedListeners[%d]", i), &s.SharedListeners[i])
	}
	v.targetBalancers()
	for i, arn := range s.Detached {
		if at := fmt.Sprintf("Detached[%d]", i); v.arn(at, arn, groupARNs) {
			v.unique(at, "detached", arn, "list it once")
		}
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
func oneOf[T ~string](v *validator, path string, value T, allowed ...T) bool {
	ok := value == "" || slices.Contains(allowed, value)
	if !ok {
		v.problems.Add(path, fmt.Sprintf("%q is not one of the choices here", value), fmt.Sprintf("use one of %q", allowed))
	}
	return ok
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
	if len(tags) > maxCallerTags {
		v.problems.Add(path+".Tags", fmt.Sprintf("there are %d tags", len(tags)), fmt.Sprintf("use at most %d, which leaves room for the stack's own", maxCallerTags))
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

// optional is a field, and whether the Spec sets it.
type optional struct {
	field string
	set   bool
}

// without reports each of the fields that is set, on an object that cannot have them.
func (v *validator) without(path, object string, fields ...optional) {
	for _, s := range fields {
		if s.set {
			v.problems.Add(path+"."+s.field, fmt.Sprintf("%s takes no %s", object, s.field), "leave it unset")
		}
	}
}

// wait checks a duration that only the library uses.
func (v *validator) wait(path string, value Duration) {
	if d := time.Duration(value); d != 0 && d < time.Millisecond {
		v.problems.Add(path, fmt.Sprintf("%s is negative, or lacks a unit", d), "use 0, or a duration such as 10 * time.Minute")
	}
}

// arnKind is what an ARN can stand for.
type arnKind struct {
	name    string
	pattern *regexp.Regexp
}

func arnOf(name, service, resource string) arnKind {
	return arnKind{name, regexp.MustCompile(`^arn:[a-z-]+:` + service + `:[a-z0-9-]+:\d{12}:` + resource + `$`)}
}

var (
	balancerARNs   = arnOf("an Application Load Balancer", "elasticloadbalancing", `loadbalancer/app/[^/]+/[^/]+`)
	listenerARNs   = arnOf("an Application Load Balancer's listener", "elasticloadbalancing", `listener/app/[^/]+/[^/]+/[^/]+`)
	groupARNs      = arnOf("a target group", "elasticloadbalancing", `targetgroup/[^/]+/[^/]+`)
	trustStoreARNs = arnOf("a trust store", "elasticloadbalancing", `truststore/[^/]+/[^/]+`)
	functionARNs   = arnOf("a Lambda function", "lambda", `function:[^:]+(:[^:]+)?`)
	userPoolARNs   = arnOf("a Cognito user pool", "cognito-idp", `userpool/[^/]+`)
)

func (v *validator) arn(path, text string, kind arnKind) bool {
	ok := kind.pattern.MatchString(text)
	if !ok {
		v.problems.Add(path, fmt.Sprintf("%q is not the ARN of %s", text, kind.name), "copy the whole ARN from AWS")
	}
	return ok
}
