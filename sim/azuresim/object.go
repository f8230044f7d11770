package azuresim

import (
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/interlock/interlock/sim"
)

// A kind is the segment of an ID that comes before an object's name.
type kind string

const (
	subscriptions    kind = "subscriptions"
	resourceGroups   kind = "resourcegroups"
	profiles         kind = "providers/Microsoft.Cdn/profiles"
	wafPolicies      kind = "providers/Microsoft.Network/frontdoorwebapplicationfirewallpolicies"
	endpoints        kind = "afdendpoints"
	routes           kind = "routes"
	originGroups     kind = "origingroups"
	origins          kind = "origins"
	ruleSets         kind = "rulesets"
	rules            kind = "rules"
	domains          kind = "customdomains"
	secrets          kind = "secrets"
	securityPolicies kind = "securitypolicies"

	frontDoors        kind = "providers/Microsoft.Network/frontdoors"
	frontendEndpoints kind = "frontendendpoints"
	rulesEngines      kind = "rulesengines"
)

// A model is how the service treats one kind. Any function but pace may be nil.
type model struct {
	parent           kind
	typeName         string
	label            string // in messages about properties
	name             *regexp.Regexp
	shape            shape // of the properties
	tracked          bool  // has a location and tags, and is known to ARM itself
	noPatch          bool
	total, perParent Limit

	// prepare checks the next document of an object, and completes it. A new
	// object has no document yet.
	prepare   func(c *Cloud, o *object, next document) *failure
	mayDelete func(c *Cloud, o *object) *failure

	// pace says whether a write is an operation, and how long that takes. The
	// next document is nil for a deletion.
	pace func(c *Cloud, o *object, next document) (d time.Duration, async bool)

	// applied runs when a write or a deletion has taken effect.
	applied func(c *Cloud, o *object)

	// show adds what the service works out to the properties of a reply.
	show func(c *Cloud, o *object, props document)

	actions map[string]func(c *Cloud, o *object, r *request) (*reply, *failure)
}

func newModels() map[kind]*model {
	return map[kind]*model{
		resourceGroups:   resourceGroupModel(),
		profiles:         profileModel(),
		wafPolicies:      wafModel(),
		endpoints:        endpointModel(),
		routes:           routeModel(),
		originGroups:     originGroupModel(),
		origins:          originModel(),
		ruleSets:         ruleSetModel(),
		rules:            ruleModel(),
		domains:          domainModel(),
		secrets:          secretModel(),
		securityPolicies: securityPolicyModel(),

		frontDoors:        frontDoorModel(),
		frontendEndpoints: frontendModel(),
		rulesEngines:      rulesEngineModel(),
	}
}

// hyphenated matches names of letters, digits and inner hyphens. The argument
// is the longest name less its two ends.
func hyphenated(inner string) *regexp.Regexp {
	return regexp.MustCompile(`^[a-zA-Z0-9][a-zA-Z0-9-]{0,` + inner + `}[a-zA-Z0-9]$`)
}

var (
	shortName = hyphenated("88")
	longName  = hyphenated("258")
)

// An object is a resource, a resource group, a subscription or the root.
type object struct {
	kind     kind
	id, name string
	key      string // the ID in lower case
	parent   *object
	profile  *object // itself for a profile or a classic front door; nil outside one
	children map[kind][]*object

	doc     document   // what reads show; nil if the object does not exist
	settled document   // what the last finished write left; nil if none has
	op      *operation // running on it
	failed  bool       // its last operation did

	running    []*operation // of a profile: all that run in it
	timer      *sim.Timer   // of a domain's validation, or a rule set's renumbering
	validation validation   // of a domain
	stuck      bool         // a domain that the backend will never let go
	owner      *object      // of a managed secret: its domain
	door       *frontDoor   // of a classic front door
	migration  *migration   // of a classic front door, and of the profile that it becomes
}

// child returns the object of that name, or one that has yet to be inserted.
func (c *Cloud) child(parent *object, k kind, name string) *object {
	id := parent.id + "/" + string(k) + "/" + name
	key := strings.ToLower(id)
	if o := c.objects[key]; o != nil {
		return o
	}
	o := &object{kind: k, id: id, name: name, key: key, parent: parent, profile: parent.profile}
	switch k {
	case profiles:
		o.profile = o
	case frontDoors:
		o.profile, o.door = o, &frontDoor{https: map[string]*customHTTPS{}}
	}
	return o
}

func (c *Cloud) insert(o *object) {
	c.objects[o.key] = o
	if o.parent.children == nil {
		o.parent.children = map[kind][]*object{}
	}
	o.parent.children[o.kind] = inserted(o.parent.children[o.kind], o)
	if o.kind == domains {
		c.byHost[hostOf(o.doc)] = inserted(c.byHost[hostOf(o.doc)], o)
	}
}

func inserted(list []*object, o *object) []*object {
	at, _ := slices.BinarySearchFunc(list, o, byKey)
	return slices.Insert(list, at, o)
}

// establish makes an object exist with no operation, and sends nothing to the edge.
func (c *Cloud) establish(o *object, doc document) {
	o.doc, o.settled = doc, doc
	c.insert(o)
}

func byKey(a, b *object) int { return strings.Compare(a.key, b.key) }

// remove takes an object away with all below it, and returns them.
func (c *Cloud) remove(o *object) []*object {
	o.parent.children[o.kind] = o.siblings()
	gone := o.tree()
	for _, each := range gone {
		delete(c.objects, each.key)
		if host := hostOf(each.doc); each.kind == domains {
			if c.byHost[host] = slices.DeleteFunc(c.byHost[host], func(other *object) bool { return other == each }); len(c.byHost[host]) == 0 {
				delete(c.byHost, host)
			}
		}
		each.timer.Stop()
		each.doc, each.settled = nil, nil
	}
	return gone
}

// tree returns an object and all below it, parents first.
func (o *object) tree() []*object {
	tree := []*object{o}
	for i := 0; i < len(tree); i++ {
		for _, children := range tree[i].children {
			tree = append(tree, children...)
		}
	}
	return tree
}

func (o *object) stopTimer() {
	o.timer.Stop()
	o.timer = nil
}

func (o *object) siblings() []*object {
	return slices.DeleteFunc(slices.Clone(o.parent.children[o.kind]), func(other *object) bool { return other == o })
}

// all returns the objects of a kind at any depth below o, in a fixed order.
func (o *object) all(k kind) []*object {
	found := slices.Clone(o.children[k])
	for _, container := range []kind{subscriptions, resourceGroups, profiles, endpoints, originGroups, ruleSets} {
		if container == k {
			break
		}
		for _, child := range o.children[container] {
			found = append(found, child.all(k)...)
		}
	}
	return found
}

// count leaves out the objects that the service made itself.
func (o *object) count(k kind) int {
	return len(slices.DeleteFunc(o.all(k), func(each *object) bool { return each.owner != nil }))
}

func (o *object) within(ancestor *object) bool {
	return o != nil && (o == ancestor || o.parent.within(ancestor))
}

// classic reports whether o is a classic front door, or a part of one.
func (o *object) classic() bool { return o.profile != nil && o.profile.kind == frontDoors }

func (o *object) deleting() bool {
	return o != nil && (o.op != nil && o.op.verb == deleting || o.parent.deleting())
}

// provisioned reports whether other objects may start to rely on this one.
func (o *object) provisioned() bool { return o.settled != nil && !o.deleting() }

func (o *object) state() string {
	switch {
	case o.deleting():
		return string(deleting)
	case o.op != nil && o.op.verb != aside:
		return string(o.op.verb)
	case o.failed:
		return "Failed"
	}
	return "Succeeded"
}

// versions returns the properties that count for the service's rules. While an
// update runs, the old ones hold their references and the new ones do too.
func (o *object) versions() []document {
	if o.op != nil && o.settled != nil {
		return []document{o.doc.props(), o.settled.props()}
	}
	return []document{o.doc.props()}
}

// refersTo reports whether any version of o has the key among its references.
func (o *object) refersTo(key string, refs func(props document) []string) bool {
	return slices.ContainsFunc(o.versions(), func(props document) bool { return slices.Contains(refs(props), key) })
}

// users returns the objects of a kind in o's profile that refer to o.
func (o *object) users(k kind, refs func(props document) []string) []*object {
	return slices.DeleteFunc(o.profile.all(k), func(user *object) bool { return !user.refersTo(o.key, refs) })
}

// usable returns the provisioned object of a kind that o's profile has under a
// key, or nil.
func (c *Cloud) usable(o *object, k kind, key string) *object {
	if found := c.objects[key]; found != nil && found.kind == k && found.profile == o.profile && found.provisioned() {
		return found
	}
	return nil
}

func lastSegment(id string) string { return id[strings.LastIndex(id, "/")+1:] }
