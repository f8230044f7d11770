package frontdoor

import (
	"fmt"
	"maps"
	"net/netip"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/interlock/interlock/internal/tagging"
)

const (
	// markRoom is kept free in a name for the stack's mark, and successorRoom for a hash as well.
	markRoom      = suffixLength
	successorRoom = 2 * suffixLength

	// Azure allows 50 tags, and the stack needs some.
	maxCallerTags     = tagging.MostCallerTags
	reservedTagPrefix = "interlock"
)

// nameRule is what Azure accepts as the name of one kind of object.
type nameRule struct {
	form              *regexp.Regexp
	shortest, longest int
	text              string
}

func hyphenatedNames(shortest, longest int) nameRule {
	return nameRule{regexp.MustCompile(`^[A-Za-z0-9]([A-Za-z0-9-]*[A-Za-z0-9])?$`), shortest, longest, "letters, digits and inner hyphens"}
}

func alphanumericNames(longest int) nameRule {
	return nameRule{regexp.MustCompile(`^[A-Za-z][A-Za-z0-9]*$`), 1, longest, "letters and digits, starting with a letter"}
}

var (
	// usualNames is for profiles, origin groups, origins and routes, and longNames for domains and secrets.
	usualNames    = hyphenatedNames(2, 90)
	longNames     = hyphenatedNames(2, 260)
	endpointNames = hyphenatedNames(2, 46)
	policyNames   = hyphenatedNames(1, 260)
	ruleSetNames  = alphanumericNames(60)
	ruleNames     = alphanumericNames(260)
	firewallNames = alphanumericNames(128)

	resourceGroupForm = regexp.MustCompile(`^[-\p{L}\p{N}_.()]{0,89}[-\p{L}\p{N}_()]$`)
	resourceIDForm    = regexp.MustCompile(`(?i)^/subscriptions/[^/]+/resourceGroups/[^/]+/providers/[^/]+(/[^/]+/[^/]+)+$`)
	hostLabelForm     = regexp.MustCompile(`^[A-Za-z0-9]([A-Za-z0-9-]{0,61}[A-Za-z0-9])?$`)
)

// name checks a name, which must leave room for a suffix and be alone in its scope.
func (v *validator) name(path, scope, name string, rule nameRule, room int) {
	fix := fmt.Sprintf("use %d to %d %s", rule.shortest, rule.longest-room, rule.text)
	switch {
	case !rule.form.MatchString(name) || len(name) < rule.shortest || len(name) > rule.longest:
		v.problems.Add(path, fmt.Sprintf("%q is not a valid name", name), fix)
	case len(name) > rule.longest-room:
		v.problems.Add(path, fmt.Sprintf("%q leaves no room for the %d characters that the stack may add", name, room), fix)
	default:
		v.unique(path, scope, name, "give each its own name; case does not count")
	}
}

// unique reports a value that another field of the scope already has, in any case.
func (v *validator) unique(path, scope, value, fix string) bool {
	key := [2]string{scope, strings.ToLower(value)}
	first, taken := v.seen[key]
	if taken {
		v.problems.Add(path, fmt.Sprintf("%q is also at %s", value, first), fix)
	} else {
		v.seen[key] = path
	}
	return !taken
}

func (v *validator) between(path string, value, low, high int) bool {
	ok := low <= value && value <= high
	if !ok {
		v.problems.Add(path, fmt.Sprintf("%d is out of range", value), fmt.Sprintf("use %d to %d", low, high))
	}
	return ok
}

// duration checks a time that Azure takes as a count of units.
func (v *validator) duration(path string, value Duration, low, high, unit time.Duration) {
	if d := time.Duration(value); d < low*unit || d > high*unit || d%unit != 0 {
		units := map[time.Duration]string{time.Millisecond: "milliseconds", time.Second: "seconds", time.Minute: "minutes"}[unit]
		v.problems.Add(path, fmt.Sprintf("%s is not allowed", d), fmt.Sprintf("use %d to %d whole %s", low, high, units))
	}
}

func (v *validator) atMost(path string, count, limit int, what, holder, fix string) {
	if count > limit {
		v.problems.Add(path, fmt.Sprintf("there are %d %s, and %s can have %d", count, what, holder, limit), fix)
	}
}

// knownValue checks an enum, whose zero value is always allowed.
func knownValue[T ~string](v *validator, path string, value T, allowed ...T) bool {
	ok := value == "" || slices.Contains(allowed, value)
	if !ok {
		v.problems.Add(path, fmt.Sprintf("%q is not known", value), fmt.Sprintf("use one of %q", allowed))
	}
	return ok
}

// unset reports those of an object's fields that are set.
func (v *validator) unset(path string, set map[string]bool, rule, fix string) {
	for _, field := range slices.Sorted(maps.Keys(set)) {
		if set[field] {
			v.problems.Add(path+"."+field, rule, fix)
		}
	}
}

func (v *validator) resourceGroup(path, name string) {
	if name != "" && !resourceGroupForm.MatchString(name) {
		v.problems.Add(path, fmt.Sprintf("%q is not a valid resource group name", name), "use up to 90 letters, digits and - _ . ( ), not ending in a dot")
	}
}

// resourceID checks an ARM ID of a type such as "Microsoft.KeyVault/vaults/secrets", or of any if that is empty.
func (v *validator) resourceID(path, id, resourceType string) {
	segments := strings.Split(id, "/")
	ok := resourceIDForm.MatchString(id) && !hasBlankOr(id, `?#%\`) && !slices.Contains(segments, "..") && !slices.Contains(segments, ".")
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
		v.problems.Add(path, fmt.Sprintf("%q is not the right kind of ARM ID", id), "use /subscriptions/{id}/resourceGroups/{name}/providers/"+form)
	}
}

// hasBlankOr reports whether text has a space, a control character or one of some others.
func hasBlankOr(text, others string) bool {
	return strings.ContainsFunc(text, func(r rune) bool {
		return unicode.IsSpace(r) || unicode.IsControl(r) || strings.ContainsRune(others, r)
	})
}

func isDNSName(host string) bool {
	return len(host) <= 253 && !slices.ContainsFunc(strings.Split(host, "."), func(label string) bool { return !hostLabelForm.MatchString(label) })
}

func isBareAddress(host string) bool {
	address, err := netip.ParseAddr(host)
	return err == nil && address.Zone() == ""
}

// badHost reports a host, with the way out that fits what is wrong with it.
func (v *validator) badHost(path, host, fix string) {
	if strings.ContainsFunc(host, func(r rune) bool { return r > unicode.MaxASCII }) {
		fix = `write it in ASCII, as punycode ("xn--")`
	}
	v.problems.Add(path, fmt.Sprintf("%q is not a valid host", host), fix)
}

func (v *validator) tags(path string, tags map[string]string) {
	if len(tags) > maxCallerTags {
		v.problems.Add(path, fmt.Sprintf("there are %d tags", len(tags)), fmt.Sprintf("use at most %d, which leaves room for the stack's own", maxCallerTags))
	}
	for _, key := range slices.Sorted(maps.Keys(tags)) {
		at := fmt.Sprintf("%s[%q]", path, key)
		switch {
		case strings.HasPrefix(strings.ToLower(key), reservedTagPrefix):
			v.problems.Add(at, "the key has a reserved prefix", fmt.Sprintf("use a key that does not start with %q", reservedTagPrefix))
		case strings.TrimSpace(key) == "" || utf8.RuneCountInString(key) > 512 || utf8.RuneCountInString(tags[key]) > 256:
			v.problems.Add(at, "the key is empty, or the key or value is too long", "use a key of 1 to 512 characters and a value of up to 256")
		case strings.ContainsAny(key, `<>%&\?/#:`) || strings.ContainsFunc(key, unicode.IsControl):
			v.problems.Add(at, "the key has a character that Azure refuses", `leave out < > % & \ ? / # : and control characters`)
		default:
			v.unique(at, path, key, "keep one; Azure ignores the case of keys")
		}
	}
}
