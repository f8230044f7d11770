package awssim

import (
	"regexp"
	"strings"
)

// A resource is what all objects with an ARN have in common.
type resource struct {
	arn    string
	tags   map[string]string
	hidden bool // so new that no call can find it yet
}

type object interface{ base() *resource }

func (r *resource) base() *resource { return r }

// create gives a new object its identity, and starts its read lag.
func (c *Cloud) create(r *resource, k kind, path string, tags map[string]string) {
	r.arn = c.newARN(k, path)
	r.tags, r.hidden = tags, true
	c.after(c.jitter(c.timing.ReadLag), func() { r.hidden = false })
}

func (c *Cloud) newARN(k kind, path string) string {
	return c.arn("elasticloadbalancing", k.prefix+path+"/"+c.newID(k.prefix+path, 16))
}

// A kind is a type of resource, as ARNs and errors know it.
type kind struct {
	noun     string
	prefix   string // of the last part of an ARN
	segments int    // in that part
	notFound string
}

var (
	balancerKind = kind{"load balancer", "loadbalancer/", 4, "LoadBalancerNotFound"}
	groupKind    = kind{"target group", "targetgroup/", 3, "TargetGroupNotFound"}
	listenerKind = kind{"listener", "listener/", 5, "ListenerNotFound"}
	ruleKind     = kind{"rule", "listener-rule/", 6, "RuleNotFound"}
)

// path returns what follows the kind in an ARN, which a child's ARN repeats.
func (r *resource) path() string {
	_, path, _ := strings.Cut(r.arn, "/")
	return path
}

// names reports whether arn has the form of an ARN of this kind.
func (k kind) names(arn string) bool {
	parts := strings.SplitN(arn, ":", 6)
	return len(parts) == 6 && parts[0] == "arn" && parts[2] == "elasticloadbalancing" &&
		strings.HasPrefix(parts[5], k.prefix) && strings.Count(parts[5], "/") == k.segments-1
}

func (k kind) missing() *failure {
	return refuse(k.notFound, "One or more %ss not found", k.noun) // reported, for balancers and listeners
}

// find looks up an ARN the way both reads and writes do, subject to read lag.
func find[T object](k kind, table map[string]T, arn string) (T, *failure) {
	o, ok := table[arn]
	switch {
	case ok && !o.base().hidden:
		return o, nil
	case !k.names(arn):
		return o, invalid("'%s' is not a valid %s ARN", arn, k.noun)
	}
	return o, k.missing().transientIf(ok)
}

var namePattern = regexp.MustCompile(`^[A-Za-z0-9]([A-Za-z0-9-]*[A-Za-z0-9])?$`)

func (k kind) checkName(name string) *failure {
	if len(name) > 32 || !namePattern.MatchString(name) {
		return invalid("The %s name '%s' must be 1 to 32 letters, digits and hyphens, and cannot begin or end with a hyphen", k.noun, name)
	}
	return nil
}
