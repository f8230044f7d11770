package azuresim

import (
	"cmp"
	"net/http"
	"reflect"
	"strings"
)

const maxTags = 50

var envelope = shape{
	readOnly("id"), readOnly("name"), readOnly("type"), readOnly("systemData"), readOnly("etag"), readOnly("kind"),
	nested("properties", readOnly("provisioningState"), readOnly("deploymentStatus"),
		readOnly("resourceState"), readOnly("profileName")).orEmpty(),
}

// write serves PUT and PATCH.
func (c *Cloud) write(o *object, r *request) (*reply, *failure) {
	m := c.models[o.kind]
	next, f := parseDocument(r.call.Body)
	if f != nil {
		return nil, f
	}
	if r.call.Method == http.MethodPatch {
		if o.kind == wafPolicies && len(next.without("tags")) > 0 {
			return nil, invented("Only the tags of a policy can be patched.")
		}
		patch := next
		next = o.doc.clone()
		next.merge(patch)
	}
	if f = c.checkWrite(o, next); f != nil && !f.late {
		return nil, f
	}

	status := http.StatusOK
	if o.doc == nil && o.kind != rulesEngines || o.kind == ruleSets {
		status = http.StatusCreated
	}
	if !o.failed && o.kind != frontDoors && reflect.DeepEqual(next, o.doc) {
		return &reply{status: status, body: c.view(o)}, nil
	}
	d, async := m.pace(c, o, next)
	op := &operation{verb: updating, object: o, failure: f}
	absent := o.doc == nil
	if o.doc = next; absent {
		op.verb = creating
		c.insert(o)
	}
	if !async {
		c.commit(op)
		return &reply{status: status, body: c.view(o)}, nil
	}
	answer := c.begin(op, d, r)
	answer.body = c.view(o)
	if op.verb == updating && m.tracked {
		// Profiles, endpoints and classic front doors claim success while their operation runs.
		answer.body.props()["provisioningState"] = "Succeeded"
	}
	return answer, nil
}

func (c *Cloud) checkWrite(o *object, next document) *failure {
	m := c.models[o.kind]
	if o.owner != nil {
		return managedSecret()
	}
	if !m.name.MatchString(o.name) {
		return invented("The name '%s' is not valid for a resource of type '%s'.", o.name, m.typeName)
	}
	if f := cmp.Or(c.checkIdle(o, false), envelope.apply(next, m.label)); f != nil {
		return f
	}
	if f := cmp.Or(prepareTracked(m, next), m.shape.apply(next.props(), m.label)); f != nil {
		return f
	}
	var f *failure
	if m.prepare != nil {
		if f = m.prepare(c, o, next); f != nil && !f.late {
			return f
		}
	}
	if !o.parent.provisioned() || o.deleting() {
		return wrongState()
	}
	if o.doc == nil {
		return cmp.Or(c.checkRoom(o), f)
	}
	return f
}

func prepareTracked(m *model, next document) *failure {
	if !m.tracked {
		delete(next, "location")
		delete(next, "tags")
		return nil
	}
	switch location := next.text("location"); {
	case location == "":
		return locationRequired()
	case !strings.EqualFold(location, "global"):
		return refuse(http.StatusBadRequest, "LocationNotAvailableForResourceType",
			"The provided location '%s' is not available for resource type '%s'.", location, m.typeName)
	}
	next["location"] = "Global"
	return prepareTags(next, m.label)
}

func prepareTags(next document, label string) *failure {
	if f := (shape{nested("tags").orEmpty()}).apply(next, label); f != nil {
		return f
	}
	valid := len(next.at("tags")) <= maxTags
	for name, value := range next.at("tags") {
		s, ok := value.(string)
		valid = valid && ok && len(s) <= 256 && name != "" && len(name) <= 512 && !strings.ContainsAny(name, `<>%&\?/`)
	}
	if !valid {
		// The code and the text are made up.
		return refuse(http.StatusBadRequest, "InvalidTag",
			`A resource takes %d tags, with names of up to 512 characters without <>%%&\?/ and values of up to 256.`, maxTags)
	}
	return nil
}

func (c *Cloud) delete(o *object, r *request) (*reply, *failure) {
	if o.doc == nil {
		return &reply{status: http.StatusNoContent}, nil
	}
	m := c.models[o.kind]
	f := c.checkIdle(o, true)
	if f == nil && m.mayDelete != nil {
		f = m.mayDelete(c, o)
	}
	if f != nil && !f.late {
		return nil, f
	}
	op := &operation{verb: deleting, object: o, failure: f}
	if d, async := m.pace(c, o, nil); async {
		return c.begin(op, d, r), nil
	}
	c.commit(op)
	if o.kind == wafPolicies || o.kind == rulesEngines {
		return &reply{status: http.StatusNoContent}, nil
	}
	return &reply{status: http.StatusOK}, nil
}

// checkIdle refuses a write that cannot overlap one of the running operations.
// A write to a whole tree waits for everything in it.
func (c *Cloud) checkIdle(o *object, wholeTree bool) *failure {
	if o.profile == nil {
		return nil
	}
	for _, op := range o.profile.running {
		other := op.object
		if c.opts.Concurrency == OneAtATime || o.classic() || other == o || op.upgrade != nil ||
			wholeTree && (other.within(o) || o.deleting()) ||
			o.kind == rules && other.parent == o.parent {
			return conflict("The request cannot be completed because another operation is in progress on '%s'.", other.id)
		}
	}
	return nil
}

// commit makes a write take effect, and sends it on its way to the edge.
func (c *Cloud) commit(op *operation) {
	o := op.object
	o.failed = false
	if op.raced {
		c.keepStaleDomains(op)
	}
	if op.verb == deleting {
		c.deploy(c.remove(o)...)
	} else {
		o.settled = o.doc
		if !op.raced {
			c.deploy(o)
		}
	}
	if applied := c.models[o.kind].applied; applied != nil {
		applied(c, o)
	}
}
