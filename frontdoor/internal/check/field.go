// Package check validates what the Specs of both generations of Front Door have in common.
package check

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/interlock/interlock/internal/tagging"
	"github.com/interlock/interlock/provider"
)

const (
	// Azure allows 50 tags, and the stack needs some.
	maxCallerTags     = tagging.MostCallerTags
	reservedTagPrefix = "interlock"
)

// Checker gathers the problems of a Spec.
type Checker struct {
	*provider.Problems
	// seen maps a lower-case value, within its scope, to the field that first had it.
	seen map[[2]string]string
}

// Into returns a checker that adds to problems.
func Into(problems *provider.Problems) *Checker { return &Checker{problems, map[[2]string]string{}} }

// Index is the path of an element.
func Index(path string, i int) string { return fmt.Sprintf("%s[%d]", path, i) }

// Each checks the elements of a list.
func Each[T any](path string, list []T, check func(path string, item T)) {
	for i, item := range list {
		check(Index(path, i), item)
	}
}

// NameRule is what Azure accepts as the name of one kind of object.
type NameRule struct {
	form              *regexp.Regexp
	shortest, Longest int
	text              string
}

// HyphenatedNames is the commonest kind of rule.
func HyphenatedNames(shortest, longest int) NameRule {
	return NameRule{regexp.MustCompile(`^[A-Za-z0-9]([A-Za-z0-9-]*[A-Za-z0-9])?$`), shortest, longest, "letters, digits and inner hyphens"}
}

func alphanumericNames(longest int) NameRule {
	return NameRule{regexp.MustCompile(`^[A-Za-z][A-Za-z0-9]*$`), 1, longest, "letters and digits, starting with a letter"}
}

var (
	// UsualNames is for profiles, origin groups, origins and routes, and LongNames for domains and secrets.
	UsualNames    = HyphenatedNames(2, 90)
	LongNames     = HyphenatedNames(2, 260)
	EndpointNames = HyphenatedNames(2, 46)
	PolicyNames   = HyphenatedNames(1, 260)
	RuleSetNames  = alphanumericNames(60)
	RuleNames     = alphanumericNames(260)
	FirewallNames = alphanumericNames(128)

	resourceGroupForm = regexp.MustCompile(`^[-\p{L}\p{N}_.()]{0,89}[-\p{L}\p{N}_()]$`)
	resourceIDForm    = regexp.MustCompile(`(?i)^/subscriptions/[^/]+/resourceGroups/[^/]+/providers/[^/]+(/[^/]+/[^/]+)+$`)
	HostLabelForm     = regexp.MustCompile(`^[A-Za-z0-9]([A-Za-z0-9-]{0,61}[A-Za-z0-9])?$`)
)

// Name checks a name, which must leave room for a suffix and be alone in its scope.
func (v *Checker) Name(path, scope, name string, rule NameRule, room int) {
	fix := fmt.Sprintf("use %d to %d %s", rule.shortest, rule.Longest-room, rule.text)
	switch {
	case !rule.form.MatchString(name) || len(name) < rule.shortest || len(name) > rule.Longest:
		v.Add(path, fmt.Sprintf("%q is not a valid name", name), fix)
	case len(name) > rule.Longest-room:
		v.Add(path, fmt.Sprintf("%q leaves no room for the %d characters that the stack may add", name, room), fix)
	default:
		v.Unique(path, scope, name, "give each its own name; case does not count")
	}
}

// Unique reports a value that another field of the scope already has, in any case.
func (v *Checker) Unique(path, scope, value, fix string) bool {
	key := [2]string{scope, strings.ToLower(value)}
	first, taken := v.seen[key]
	if taken {
		v.Add(path, fmt.Sprintf("%q is also at %s", value, first), fix)
	} else {
		v.seen[key] = path
	}
	return !taken
}

func (v *Checker) Between(path string, value, low, high int) bool {
	ok := low <= value && value <= high
	if !ok {
		v.Add(path, fmt.Sprintf("%d is out of range", value), fmt.Sprintf("use %d to %d", low, high))
	}
	return ok
}

// Duration checks a time that Azure takes as a count of units.
func (v *Checker) Duration(path string, value provider.Duration, low, high, unit time.Duration) {
	if d := time.Duration(value); d < low*unit || d > high*unit || d%unit != 0 {
		units := map[time.Duration]string{time.Millisecond: "milliseconds", time.Second: "seconds", time.Minute: "minutes"}[unit]
		v.Add(path, fmt.Sprintf("%s is not allowed", d), fmt.Sprintf("use %d to %d whole %s", low, high, units))
	}
}

func (v *Checker) AtMost(path string, count, limit int, what, holder, fix string) {
	if count > limit {
		v.Add(path, fmt.Sprintf("there are %d %s, and %s can have %d", count, what, holder, limit), fix)
	}
}

// Limit is AtMost for a limit of the object itself.
func (v *Checker) Limit(path string, count, limit int, what, fix string) {
	if count > limit {
		v.Add(path, fmt.Sprintf("there are %d %s, and the limit is %d", count, what, limit), fix)
	}
}

// Short checks the length of a text.
func (v *Checker) Short(path, text string, limit int) {
	v.Limit(path, utf8.RuneCountInString(text), limit, "characters", "shorten it")
}

// OneOf checks an enum. A caller fills in the default first, if there is one.
func OneOf[T ~string](v *Checker, path string, value T, allowed ...T) bool {
	ok := slices.Contains(allowed, value)
	if !ok {
		v.Add(path, fmt.Sprintf("%q is not allowed here", value), fmt.Sprintf("use one of %q", allowed))
	}
	return ok
}

// Known checks an enum, whose zero value is always allowed.
func Known[T ~string](v *Checker, path string, value T, allowed ...T) bool {
	ok := value == "" || slices.Contains(allowed, value)
	if !ok {
		v.Add(path, fmt.Sprintf("%q is not known", value), fmt.Sprintf("use one of %q", allowed))
	}
	return ok
}

// Unset reports those of an object's fields that are set.
func (v *Checker) Unset(path string, set map[string]bool, rule, fix string) {
	for _, field := range slices.Sorted(maps.Keys(set)) {
		if set[field] {
			v.Add(path+"."+field, rule, fix)
		}
	}
}

func (v *Checker) ResourceGroup(path, name string) {
	if name != "" && !resourceGroupForm.MatchString(name) {
		v.Add(path, fmt.Sprintf("%q is not a valid resource group name", name), "use up to 90 letters, digits and - _ . ( ), not ending in a dot")
	}
}

// ResourceID checks an ARM ID of a type such as "Microsoft.KeyVault/vaults/secrets", or of any if that is empty.
func (v *Checker) ResourceID(path, id, resourceType string) {
	segments := strings.Split(id, "/")
	ok := resourceIDForm.MatchString(id) && !HasBlankOr(id, `?#%\`) && !slices.Contains(segments, "..") && !slices.Contains(segments, ".")
	form := "{namespace}/{type}/{name}"
	if resourceType != "" {
		namespace, types, _ := strings.Cut(resourceType, "/")
		form = namespace + "/" + strings.ReplaceAll(types, "/", "/{name}/") + "/{name}"
		for i := 8; i < len(segments); i += 2 {
			segments[i] = "{name}"
		}
		ok = ok && strings.EqualFold(strings.Join(segments[6:], "/"), form)
	}
	if !ok {
		v.Add(path, fmt.Sprintf("%q is not the right kind of ARM ID", id), "use /subscriptions/{id}/resourceGroups/{name}/providers/"+form)
	}
}

// HasBlankOr reports whether text has a space, a control character or one of some others.
func HasBlankOr(text, others string) bool {
	return strings.ContainsFunc(text, func(r rune) bool {
		return unicode.IsSpace(r) || unicode.IsControl(r) || strings.ContainsRune(others, r)
	})
}

func (v *Checker) Tags(path string, tags map[string]string) {
	if len(tags) > maxCallerTags {
		v.Add(path, fmt.Sprintf("there are %d tags", len(tags)), fmt.Sprintf("use at most %d, which leaves room for the stack's own", maxCallerTags))
	}
	for _, key := range slices.Sorted(maps.Keys(tags)) {
		at := fmt.Sprintf("%s[%q]", path, key)
		switch {
		case strings.HasPrefix(strings.ToLower(key), reservedTagPrefix):
			v.Add(at, "the key has a reserved prefix", fmt.Sprintf("use a key that does not start with %q", reservedTagPrefix))
		case strings.TrimSpace(key) == "" || utf8.RuneCountInString(key) > 512 || utf8.RuneCountInString(tags[key]) > 256:
			v.Add(at, "the key is empty, or the key or value is too long", "use a key of 1 to 512 characters and a value of up to 256")
		case strings.ContainsAny(key, `<>%&\?/#:`) || strings.ContainsFunc(key, unicode.IsControl):
			v.Add(at, "the key has a character that Azure refuses", `leave out < > % & \ ? / # : and control characters`)
		default:
			v.Unique(at, path, key, "keep one; Azure ignores the case of keys")
		}
	}
}
