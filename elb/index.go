package elb

import (
	"context"
	"crypto/sha256"
	"encoding/base64"
	"encoding/binary"
	"slices"
	"strings"

	"github.com/interlock/interlock/graph"
	"github.com/interlock/interlock/internal/tagging"
	"github.com/interlock/interlock/provider"
)

// nameIndex is a Bloom filter of the stack's balancers and groups whose names lack its mark:
// the adopted and the pinned. It may claim a name wrongly, which costs a read, but misses none.
//
// The stack's balancers have it in a tag, and so do groups that were made without one. All those
// get a name before that object is the stack's. So where any is found by its mark, no other
// tags need reading, and where none is, all are read. This is a stored format.
type nameIndex [maxTagValue / 4 * 3]byte

const (
	indexHashes = 6
	emptyIndex  = "none"
)

func (x *nameIndex) add(name string) {
	sum := sha256.Sum256([]byte(strings.ToLower(name)))
	for i := range indexHashes {
		bit := binary.BigEndian.Uint32(sum[4*i:]) % uint32(8*len(x))
		x[bit/8] |= 1 << (bit % 8)
	}
}

func (x nameIndex) with(other nameIndex) nameIndex {
	for i := range x {
		x[i] |= other[i]
	}
	return x
}

func (x nameIndex) mayHave(name string) bool {
	more := x
	more.add(name)
	return more == x
}

func (x nameIndex) tag() string {
	if x == (nameIndex{}) {
		return emptyIndex
	}
	return base64.RawURLEncoding.EncodeToString(x[:])
}

// readIndex takes a tag that it cannot read to claim every name.
func readIndex(tag string) (x nameIndex) {
	if bits, err := base64.RawURLEncoding.DecodeString(tag); err == nil && len(bits) == len(x) {
		return nameIndex(bits)
	}
	for i := range x {
		if tag != emptyIndex {
			x[i] = 0xff
		}
	}
	return x
}

// readNamedTags reads the tags of the balancers and groups that could be the stack's.
func (o *observer) readNamedTags(ctx context.Context) error {
	declared := map[string]bool{}
	for _, g := range o.spec.TargetGroups {
		declared[g.Adopt], declared[g.PhysicalName] = true, true
	}
	for _, b := range o.spec.LoadBalancers {
		declared[b.Adopt], declared[b.PhysicalName] = true, true
	}
	likely := slices.DeleteFunc(o.named(), func(r *resource) bool { return !declared[r.name] && !graph.HasMark(r.name, o.stack) })
	if err := o.readTags(ctx, likely); err != nil {
		return err
	}
	var index nameIndex
	found, linked := false, map[string]bool{}
	for _, r := range likely {
		if tag := r.tags[indexTag]; r.tags[tagging.StackKey] == o.stack && tag != "" {
			index, found = index.with(readIndex(tag)), true
		}
		linked[r.arn] = r.tags[tagging.StackKey] == o.stack
	}
	for _, g := range o.groups {
		linked[g.arn] = slices.ContainsFunc(g.LoadBalancerArns, func(arn string) bool { return linked[arn] })
	}
	return o.readTags(ctx, slices.DeleteFunc(o.named(), func(r *resource) bool { return r.tags != nil || found && !linked[r.arn] && !index.mayHave(r.name) }))
}

func (p *planner) indexed() graph.Condition {
	return graph.Condition("the index of provider " + p.options.Name + " has every name")
}

func (p *planner) findIndex() {
	for _, l := range p.Lineages() {
		names := []string{l.PhysicalName}
		for _, r := range l.Retiring {
			names = append(names, r.PhysicalName)
		}
		for _, name := range names {
			if (l.Kind == balancerKind || l.Kind == groupKind) && name != "" && !graph.HasMark(name, p.stack) {
				p.index.add(name)
			}
		}
	}
}

// indexTags gives an object the index if it is to carry it, and returns what its first tagging must wait for.
func (p *planner) indexTags(want tagging.Set, live *resource, name string, carries bool) graph.Facts {
	if carries {
		want[indexTag] = p.index.tag()
	}
	if live != nil {
		keepTags(want, live.tags, indexTag)
	}
	if graph.HasMark(name, p.stack) || live != nil && !live.adopted {
		return graph.Facts{}
	}
	return needs(p.indexed())
}

// describeIndex adds the names that the live carriers lack. No name is ever taken out.
func (p *planner) describeIndex() provider.Object {
	key := graph.Key{Kind: "index", Name: "names"}
	o := provider.Object{ID: p.ID(key, ""), Key: key, Role: provider.Helper, Why: "it lets later plans find adopted and pinned names without reading every tag"}
	stale := slices.DeleteFunc(p.account.named(), func(r *resource) bool {
		return !r.ours() || r.tags[indexTag] == "" || readIndex(r.tags[indexTag]).with(p.index) == readIndex(r.tags[indexTag])
	})
	if len(stale) == 0 {
		o.Live = gives(p.indexed())
		return o
	}
	o.Paths = [][]provider.Step{{{State: graph.State{Name: "update", Facts: gives(p.indexed())}, Run: func(ctx context.Context, _ provider.Env) error {
		for _, r := range stale {
			if err := remove(ctx, p.client, p.client.elb.AddTags, addTags(r.arn, tagging.Set{indexTag: readIndex(r.tags[indexTag]).with(p.index).tag()})); err != nil {
				return err
			}
		}
		return nil
	}}}}
	return o
}
