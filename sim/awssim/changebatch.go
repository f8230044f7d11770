package awssim

import (
	"cmp"
	"slices"
	"strings"
)

// The limits of one batch.
const (
	maxBatchValues     = 1000
	maxBatchCharacters = 32000
)

// weightOf is how many times a change counts towards any limit.
func weightOf(action string) int {
	if action == "UPSERT" {
		return 2
	}
	return 1
}

func badBatch(format string, args ...any) *failure {
	return refuse("InvalidChangeBatch", format, args...)
}

type wireChange struct {
	Action            string
	ResourceRecordSet wireRecordSet
}

type changeRecordSetsInput struct {
	HostedZoneId string
	ChangeBatch  struct {
		Comment string
		Changes []wireChange
	}
}

func (c *Cloud) changeRecordSets(in changeRecordSetsInput) (*changeReply, *failure) {
	z, f := c.findZone(in.HostedZoneId)
	batch := in.ChangeBatch
	if f := cmp.Or(f, checkRange("The length of Comment", len(batch.Comment), 0, 256), checkBatchSize(batch.Changes)); f != nil {
		return nil, f
	}
	draft := &hostedZone{id: z.id, name: z.name, sets: slices.Clone(z.sets)}
	names, f := c.applyBatch(draft, batch.Changes)
	if f != nil {
		return nil, f
	}
	if c.sent.Before(z.changed) {
		return nil, refuse("PriorRequestNotComplete", // reported
			"The request was rejected because Route 53 was still processing a prior request.").transientIf(true)
	}
	z.sets, z.changed = draft.sets, c.engine.Now()
	return c.spread(z, names, batch.Comment).reply(), nil
}

func checkBatchSize(changes []wireChange) *failure {
	values, characters := 0, 0
	for _, ch := range changes {
		values += weightOf(ch.Action) * max(1, len(ch.ResourceRecordSet.ResourceRecords))
		for _, r := range ch.ResourceRecordSet.ResourceRecords {
			characters += weightOf(ch.Action) * len(r.Value)
		}
	}
	switch {
	case len(changes) == 0:
		return invalid("Invalid XML ; The content of element 'Changes' is not complete")
	case values > maxBatchValues:
		return badBatch("[Number of records limit of %d exceeded.]", maxBatchValues) // reported
	case characters > maxBatchCharacters:
		return badBatch("[RDATA character limit of %d exceeded.]", maxBatchCharacters) // reported
	}
	return nil
}

// applyBatch makes the changes to a draft of a zone, in order, and returns the
// names that they touch. Its failure lists every change that cannot be made.
func (c *Cloud) applyBatch(z *hostedZone, changes []wireChange) (names []dnsName, _ *failure) {
	var problems []string
	earlier := map[setKey]string{} // the last action on each set
	for _, ch := range changes {
		s, f := parseRecordSet(ch.ResourceRecordSet)
		if f = cmp.Or(checkOneOf("Action", ch.Action, "CREATE", "DELETE", "UPSERT"), f); f == nil {
			f = c.applyChange(z, ch.Action, earlier[s.setKey], s)
			earlier[s.setKey], names = ch.Action, append(names, s.name)
		}
		if f != nil && f.code != "InvalidChangeBatch" {
			return nil, f
		} else if f != nil {
			problems = append(problems, f.message)
		}
	}
	for _, kind := range []string{"SOA", "NS"} {
		if _, ok := z.search(setKey{name: z.name, kind: kind}); !ok {
			problems = append(problems, "A HostedZone must contain its own "+kind+" record.")
		}
	}
	if problems != nil {
		return nil, badBatch("[%s]", strings.Join(problems, ", "))
	}
	slices.Sort(names)
	return slices.Compact(names), nil
}

// applyChange's messages are all reported.
func (c *Cloud) applyChange(z *hostedZone, action, earlier string, s *recordSet) *failure {
	at, exists := z.search(s.setKey)
	switch {
	case !s.name.within(z.name):
		return badBatch("RRSet with DNS name %s is not permitted in zone %s", s.name.wire(), z.name.wire())
	case earlier != "" && (earlier != "DELETE" || action != "CREATE"):
		return badBatch("The request contains an invalid set of changes for a resource record set '%s %s'", s.kind, s.name.wire())
	case action == "CREATE" && exists:
		return badBatch("Tried to create resource record set %s but it already exists", s.setKey)
	case action == "DELETE" && !exists:
		return badBatch("Tried to delete resource record set %s but it was not found", s.setKey)
	case action == "DELETE" && !s.equal(z.sets[at]):
		return badBatch("Tried to delete resource record set %s but the values provided do not match the current values", s.setKey)
	case action == "DELETE":
		z.sets = slices.Delete(z.sets, at, at+1)
		return nil
	}
	f := z.checkPlace(s)
	if f == nil && s.isAlias() {
		f = c.checkAlias(z, s)
	}
	switch {
	case f != nil:
	case exists:
		z.sets[at] = s
	default:
		z.sets = slices.Insert(z.sets, at, s)
	}
	return f
}

// checkPlace reports whether a set can stand at its name, beside those that are there.
func (z *hostedZone) checkPlace(s *recordSet) *failure {
	name, zone := s.name.wire(), z.name.wire()
	switch {
	case s.kind == "CNAME" && s.name == z.name:
		return badBatch("RRSet of type CNAME with DNS name %s is not permitted at apex in zone %s", name, zone) // reported
	case s.kind == "SOA" && s.name != z.name, s.kind == "NS" && strings.HasPrefix(string(s.name), "*."):
		return badBatch("RRSet of type %s with DNS name %s is not permitted in zone %s", s.kind, name, zone)
	}
	for _, o := range z.named(s.name) {
		switch {
		case o.kind != s.kind && o.kind == "CNAME":
			return badBatch("RRSet of type %s with DNS name %s is not permitted because a conflicting RRSet of type CNAME "+
				"with the same DNS name already exists in zone %s", s.kind, name, zone) // reported
		case o.kind != s.kind && s.kind == "CNAME":
			return badBatch("RRSet of type CNAME with DNS name %s is not permitted as it conflicts with other records "+
				"with the same DNS name in zone %s", name, zone) // reported
		case o.kind != s.kind:
		case o.routing.policy != s.routing.policy:
			return badBatch("RRSet with DNS name %s, type %s cannot be created as a set with another routing policy "+
				"exists with the same name and type.", name, s.kind)
		case o.identifier == s.identifier:
		case s.routing.choice != "" && s.routing == o.routing:
			return badBatch("RRSet with DNS name %s, type %s cannot be created as one for %s exists.", name, s.kind, s.routing.choice)
		}
	}
	return nil
}
