package scenario

import (
	"regexp"
	"slices"
	"strings"

	"github.com/interlock/interlock/internal/hostname"
)

var fillWildcards = strings.NewReplacer("*", "x", "?", "x")

// sample is the host that probes use for a name or a pattern.
func sample(host string) string { return hostname.Normal(fillWildcards.Replace(host)) }

func lowered(texts []string) (lower []string) {
	for _, text := range texts {
		lower = append(lower, strings.ToLower(text))
	}
	return lower
}

// pathsFor returns the root, a path for each pattern, and one for each way in which
// the start of one pattern and the end of another can meet.
func pathsFor(patterns []string) []string {
	paths := []string{"/"}
	add := func(pattern string) {
		paths = append(paths, "/"+strings.TrimPrefix(fillWildcards.Replace(pattern), "/"))
	}
	for _, a := range patterns {
		add(a)
		for _, b := range patterns {
			if star := strings.LastIndex(b, "*"); strings.HasSuffix(a, "*") && star >= 0 {
				add(a + b[star+1:])
			}
		}
	}
	return distinct(paths)
}

func distinct(texts []string) []string {
	return slices.Compact(slices.Sorted(slices.Values(texts)))
}

var wildcardsToRegexp = strings.NewReplacer(`\*`, ".*", `\?`, ".")

func matchesAny(patterns []string, text string) bool {
	return len(patterns) == 0 || slices.ContainsFunc(patterns, func(pattern string) bool {
		return regexp.MustCompile("^" + wildcardsToRegexp.Replace(regexp.QuoteMeta(pattern)) + "$").MatchString(text)
	})
}
