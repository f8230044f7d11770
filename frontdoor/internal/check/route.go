package check

import (
	"fmt"
	"slices"
	"strings"
)

// Patterns checks the paths that a route takes.
func (v *Checker) Patterns(path string, patterns []string) {
	Each(path, patterns, func(at, pattern string) {
		if !strings.HasPrefix(pattern, "/") || HasBlankOr(strings.TrimSuffix(pattern, "*"), "*?#") {
			v.Add(at, fmt.Sprintf("%q is not a path pattern", pattern), `start it with "/", put "*" only at the end, and leave out spaces, "?" and "#"`)
		} else {
			v.Unique(at, path, pattern, "list it once; case does not count")
		}
	})
}

// OriginPath checks what takes the place of a pattern in a forwarded path.
func (v *Checker) OriginPath(path, text string) {
	if HasBlankOr(text, "*?#") {
		v.Add(path, fmt.Sprintf("%q is not a path", text), `leave out spaces, "*", "?" and "#"`)
	}
}

// CacheKey checks which part of a query a route caches by.
func (v *Checker) CacheKey(path, query string, parameters []string) {
	selective := []string{"IncludeSpecifiedQueryStrings", "IgnoreSpecifiedQueryStrings"}
	switch listed := slices.Contains(selective, query); {
	case !Known(v, path+".Query", query, append([]string{"UseQueryString", "IgnoreQueryString"}, selective...)...):
	case listed && len(parameters) == 0:
		v.Add(path+".Parameters", fmt.Sprintf("%s needs parameters", query), "list some, or use UseQuery or IgnoreQuery")
	case !listed && len(parameters) > 0:
		v.Add(path+".Parameters", "Query takes no parameters as it is", "set Query to IncludeParameters or IgnoreParameters, or list none")
	}
	Each(path+".Parameters", parameters, func(at, parameter string) {
		// The service takes them as one text, with commas between.
		if parameter == "" || HasBlankOr(parameter, ",") {
			v.Add(at, fmt.Sprintf("%q is not the name of a parameter", parameter), "give one name in each element, with no comma or space")
		}
	})
}
