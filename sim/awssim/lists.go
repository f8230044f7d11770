package awssim

import (
	"crypto/sha256"
	"encoding/base64"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// maxBatch is the most names or ARNs that one call may give.
const maxBatch = 20

type paging struct {
	Marker   string
	PageSize *int
}

const markerPrefix = "after "

// parsePaging returns the size of a page, and the position that it starts after.
func (c *Cloud) parsePaging(in paging) (size int, last string, f *failure) {
	size = valueOr(in.PageSize, 400)
	if f := checkRange("Page size", size, 1, 400); f != nil {
		return 0, "", f
	}
	marker, err := base64.RawURLEncoding.DecodeString(in.Marker)
	last, ok := strings.CutPrefix(string(marker), markerPrefix)
	if in.Marker != "" && (err != nil || !ok) {
		return 0, "", invalid("The marker '%s' is not valid", in.Marker)
	}
	return min(size, c.opts.PageSize), last, nil
}

// page cuts one page out of a listing. Items are ordered by a seeded hash of
// their key, and a marker is the last position given out, so a listing that
// changes between pages neither skips nor repeats what stays in it.
func page[T any](c *Cloud, in paging, items []T, key func(T) string) (part []T, next string, f *failure) {
	size, last, f := c.parsePaging(in)
	if f != nil {
		return nil, "", f
	}
	rest := make(map[string]T, len(items))
	for _, item := range items {
		if position := c.position(key(item)); position > last {
			rest[position] = item
		}
	}
	positions := slices.Sorted(maps.Keys(rest))
	if len(positions) > size {
		positions = positions[:size]
		next = base64.RawURLEncoding.EncodeToString([]byte(markerPrefix + positions[size-1]))
	}
	return shuffled(c, mapped(positions, func(p string) T { return rest[p] })), next, nil
}

func (c *Cloud) position(key string) string {
	if c.opts.NoShuffle {
		return key
	}
	sum := sha256.Sum256(strconv.AppendUint([]byte(key), c.opts.Seed, 10))
	return string(sum[:16])
}

// listing pages through the objects that reads can see.
func listing[T object](c *Cloud, in paging, objects []T) ([]T, string, *failure) {
	visible := slices.DeleteFunc(slices.Clone(objects), func(o T) bool { return o.base().hidden })
	return page(c, in, visible, func(o T) string { return o.base().arn })
}

// seekGroup returns the index of a position in c.groupOrder, or where it would be.
func (c *Cloud) seekGroup(position string) int {
	i, _ := slices.BinarySearchFunc(c.groupOrder, position, func(g *group, p string) int { return strings.Compare(g.position, p) })
	return i
}

// listGroups is a listing of all groups, which looks only at those near the page.
func (c *Cloud) listGroups(in paging) ([]*group, string, *failure) {
	size, last, f := c.parsePaging(in)
	if f != nil {
		return nil, "", f
	}
	var near []*group
	for _, g := range c.groupOrder[c.seekGroup(last):] {
		if len(near) > size {
			break
		}
		if !g.hidden && g.position != last {
			near = append(near, g)
		}
	}
	return listing(c, in, near)
}

// batch looks up the objects that a call names. One miss fails it.
func batch[T comparable](c *Cloud, keys []string, find func(string) (T, *failure)) ([]T, *failure) {
	if len(keys) > maxBatch {
		return nil, invalid("You cannot describe more than '%d' resources at a time", maxBatch)
	}
	var found []T
	var lagging *failure
	for _, key := range keys {
		switch o, f := find(key); {
		case f != nil && f.refusal == Rejected:
			return nil, f
		case f != nil:
			lagging = f
		case !slices.Contains(found, o):
			found = append(found, o)
		}
	}
	return shuffled(c, found), lagging
}

// shuffled returns a copy, which is never nil.
func shuffled[T any](c *Cloud, items []T) []T {
	out := append([]T{}, items...)
	if !c.opts.NoShuffle {
		c.rand.Shuffle(len(out), func(i, j int) { out[i], out[j] = out[j], out[i] })
	}
	return out
}

// mapped never returns nil, so an empty list appears in a reply.
func mapped[T, U any](items []T, f func(T) U) []U {
	out := make([]U, len(items))
	for i, item := range items {
		out[i] = f(item)
	}
	return out
}

func without[T comparable](items []T, item T) []T {
	return slices.DeleteFunc(slices.Clone(items), func(other T) bool { return other == item })
}

// A pair is a tag, an attribute or a query-string value on the wire.
type pair struct {
	Key   string
	Value *string
}

func (c *Cloud) pairs(m map[string]string) []pair {
	return shuffled(c, mapped(slices.Sorted(maps.Keys(m)), func(key string) pair { return pair{key, new(m[key])} }))
}
