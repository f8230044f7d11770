// Package tagging holds the tags by which providers record ownership. They are a stored format.
package tagging

import (
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/interlock/interlock/provider"
)

// The keys that mean the same in every provider.
const (
	Prefix     = "interlock:"
	FormatKey  = Prefix + "format"
	StackKey   = Prefix + "stack"
	NameKey    = Prefix + "name"
	ProtectKey = Prefix + "protect"
	// keysKey holds a digest of each of the caller's keys, which tells a tag that left
	// the Spec from one that somebody else set.
	keysKey = Prefix + "keys"
)

const (
	// MostCallerTags fits into the value of keysKey, and leaves ten of the 50 that both clouds allow.
	MostCallerTags = 40
	format         = "1"
	digestLength   = 6
)

// StackNames matches the name of a stack, which goes into a tag in every cloud.
var StackNames = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._-]{0,63}$`)

// Set is the tags of one object.
type Set map[string]string

// Digest stands for a key in a tag that lists many.
func Digest(key string) string {
	sum := sha256.Sum256([]byte(key))
	return base64.RawURLEncoding.EncodeToString(sum[:])[:digestLength]
}

// Wanted is the caller's tags with the stack's own.
func Wanted(stack, name string, protect bool, callers map[string]string) Set {
	tags := Set{FormatKey: format, StackKey: stack}
	for _, key := range slices.Sorted(maps.Keys(callers)) {
		tags[key] = callers[key]
		tags[keysKey] += Digest(key)
	}
	if name != "" {
		tags[NameKey] = name
	}
	if protect {
		tags[ProtectKey] = "true"
	}
	return tags
}

// Managed reports whether the stack set the key.
func (s Set) Managed(key string) bool {
	return strings.HasPrefix(key, Prefix) || slices.Contains(Digests(s[keysKey]), Digest(key))
}

// Digests splits such a tag.
func Digests(value string) (digests []string) {
	for one := range slices.Chunk([]byte(value), digestLength) {
		digests = append(digests, string(one))
	}
	return digests
}

// CheckFormat fails for an object of the stack that another release has tagged.
func (s Set) CheckFormat(stack, id string) error {
	if s[StackKey] == stack && s[FormatKey] != format {
		return fmt.Errorf("%s has tags of format %q, and this release reads format %s; use the release that wrote them", id, s[FormatKey], format)
	}
	return nil
}

// Over returns s with the tags that others have set among the live ones.
func (s Set) Over(live Set) Set {
	all := Set{}
	for key, value := range live {
		if !live.Managed(key) {
			all[key] = value
		}
	}
	maps.Copy(all, s)
	return all
}

// Owner describes who holds an object that is not ours.
func (s Set) Owner() string {
	if stack := s[StackKey]; stack != "" {
		return "stack " + strconv.Quote(stack)
	}
	return "no stack"
}

// Change takes an object's tags from live to wanted.
type Change struct {
	Set   Set
	Unset []string
	Diffs []provider.Diff
}

// Compare leaves alone the live tags that the stack never set.
func Compare(live, want Set) Change {
	change := Change{Set: Set{}}
	all := Set{}
	maps.Copy(all, want)
	maps.Copy(all, live)
	for _, key := range slices.Sorted(maps.Keys(all)) {
		from, had := live[key]
		to, wanted := want[key]
		switch {
		case wanted && (!had || from != to):
			change.Set[key] = to
		case !wanted && live.Managed(key):
			change.Unset = append(change.Unset, key)
		default:
			continue
		}
		diff := provider.Diff{Field: "Tags[" + key + "]", From: quoteIf(had, from), To: quoteIf(wanted, to), Kind: provider.Tag}
		if key == ProtectKey {
			diff = provider.Diff{Field: "Protect", From: from, To: to, Kind: provider.Tag}
		} else if strings.HasPrefix(key, Prefix) {
			diff.Kind = provider.Bookkeeping
		}
		change.Diffs = append(change.Diffs, diff)
	}
	return change
}

func quoteIf(present bool, text string) string {
	if !present {
		return ""
	}
	return strconv.Quote(text)
}

// Release removes the stack's own tags, and leaves the caller's.
func (s Set) Release() Change {
	return Change{Unset: slices.DeleteFunc(slices.Sorted(maps.Keys(s)), func(key string) bool { return !strings.HasPrefix(key, Prefix) })}
}

// Released is what is left after [Set.Release].
func (s Set) Released() Set {
	left := Set{}
	for key, value := range s {
		if !strings.HasPrefix(key, Prefix) {
			left[key] = value
		}
	}
	return left
}

// CallerDiffs is what a plan shows of a new object's tags.
func (s Set) CallerDiffs() []provider.Diff {
	return slices.DeleteFunc(Compare(nil, s).Diffs, func(d provider.Diff) bool { return d.Kind == provider.Bookkeeping })
}
