package check

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"net/netip"
	"regexp"
	"regexp/syntax"
	"slices"
	"strconv"
	"strings"
)

// The generic types here have the fields of their namesakes in package frontdoor, which convert to them.

var (
	countryForm    = regexp.MustCompile(`^[A-Z]{2}$`)
	headerNameForm = regexp.MustCompile("^[A-Za-z0-9!#$%&'*+.^_`|~-]+$")
	// redirectHostForm allows server variables, such as {hostname} and {url_path:seg0}.
	redirectHostForm = regexp.MustCompile(`^([^\s/?#@{}]|\{[^{}\s]+\})*$`)
)

// Transforms lists those that every kind of rule takes.
func Transforms[T ~string]() []T {
	return []T{"Lowercase", "Uppercase", "Trim", "RemoveNulls", "UrlDecode", "UrlEncode"}
}

// Selector checks the name that picks one of a variable's many values.
func (v *Checker) Selector(path, variable, selector string, allowed, required bool) {
	switch {
	case required && selector == "":
		v.Add(path+".Selector", fmt.Sprintf("%s needs a selector", variable), "name the header, cookie or argument to test")
	case !allowed && selector != "":
		v.Add(path+".Selector", fmt.Sprintf("%s takes no selector", variable), "leave it out")
	}
}

// Comparison checks a condition's operator, values and transforms.
func Comparison[O, T ~string](v *Checker, path string, operator O, values []string, transforms []T, operators []O) {
	switch {
	case !OneOf(v, path+".Operator", operator, operators...):
	case operator == "Any" && len(values) > 0:
		v.Add(path+".Values", "the operator Any takes no values", "leave them out, or use another operator")
	case operator != "Any" && len(values) == 0:
		v.Add(path+".Values", "there is no value to compare with", "list one or more, or use the operator Any where it is allowed")
	default:
		Each(path+".Values", values, func(at, value string) { v.operand(at, string(operator), value) })
	}
	for i, transform := range transforms {
		at := Index(path+".Transforms", i)
		if OneOf(v, at, transform, Transforms[T]()...) && slices.Contains(transforms[:i], transform) {
			v.Add(at, fmt.Sprintf("%s is listed twice", transform), "list it once")
		}
	}
}

func (v *Checker) operand(path, operator, value string) {
	if value == "" {
		v.Add(path, "the value is empty", "to test for no value, negate the operator Any")
		return
	}
	switch operator {
	case "IPMatch":
		if _, ok := AddressRange(value); !ok {
			v.Add(path, fmt.Sprintf("%q is not an address or a CIDR range", value), `write it like "192.0.2.7" or "192.0.2.0/24"`)
		}
	case "GeoMatch":
		if !countryForm.MatchString(value) {
			v.Add(path, fmt.Sprintf("%q is not a country code", value), `use two capital letters, such as "US"`)
		}
	case "LessThan", "LessThanOrEqual", "GreaterThan", "GreaterThanOrEqual":
		if _, err := strconv.ParseUint(value, 10, 63); err != nil {
			v.Add(path, fmt.Sprintf("%q is not a length", value), fmt.Sprintf("give %s a whole number", operator))
		}
	case "RegEx":
		// Azure's dialect is not Go's, so only what is wrong in every dialect is refused.
		_, err := syntax.Parse(value, syntax.Perl)
		broken := []syntax.ErrorCode{syntax.ErrMissingBracket, syntax.ErrMissingParen, syntax.ErrUnexpectedParen, syntax.ErrTrailingBackslash}
		if e, ok := errors.AsType[*syntax.Error](err); ok && slices.Contains(broken, e.Code) {
			v.Add(path, fmt.Sprintf("%q is not a regular expression: %s", value, e.Code), "close or escape it")
		}
	}
}

// AddressRange reads an address or a CIDR range.
func AddressRange(text string) (netip.Prefix, bool) {
	if address, err := netip.ParseAddr(text); err == nil {
		return netip.PrefixFrom(address, address.BitLen()), address.Zone() == ""
	}
	prefix, err := netip.ParsePrefix(text)
	return prefix.Masked(), err == nil
}

// HasControl reports whether text holds a character that cannot go into a header.
func HasControl(text string) bool {
	return strings.ContainsFunc(text, func(r rune) bool { return r < ' ' && r != '\t' || r == 0x7f })
}

// Redirect is an answer with another URL.
type Redirect[Protocol ~string] struct {
	Status                      int
	Protocol                    Protocol
	Host, Path, Query, Fragment string
}

// Check adds what is wrong with the redirect.
func (r Redirect[Protocol]) Check(v *Checker, path string) {
	if !slices.Contains([]int{0, http.StatusMovedPermanently, http.StatusFound, http.StatusTemporaryRedirect, http.StatusPermanentRedirect}, r.Status) {
		v.Add(path+".Status", fmt.Sprintf("%d is not a redirect that Front Door sends", r.Status), "use 301, 302, 307 or 308")
	}
	if r.Protocol != "" {
		OneOf(v, path+".Protocol", r.Protocol, "HTTP", "HTTPS")
	}
	if !redirectHostForm.MatchString(r.Host) {
		v.Add(path+".Host", fmt.Sprintf("%q is not a host", r.Host), "leave out the scheme and the path, which have fields of their own")
	}
	if r.Path != "" {
		v.URLPath(path+".Path", r.Path)
	}
	if strings.HasPrefix(r.Query, "?") || HasControl(r.Query) {
		v.Add(path+".Query", fmt.Sprintf("%q is not a query", r.Query), `write it like "a=1&b=2", with no "?"`)
	}
	if strings.HasPrefix(r.Fragment, "#") || HasControl(r.Fragment) {
		v.Add(path+".Fragment", fmt.Sprintf("%q is not a fragment", r.Fragment), `write it like "top", with no "#"`)
	}
	if r == (Redirect[Protocol]{Status: r.Status}) {
		v.Add(path, "the redirect changes nothing, so clients would loop", "set Protocol, Host, Path or Query")
	}
}

// URLPath lets a path start with a server variable, whose value may bring the slash.
func (v *Checker) URLPath(path, text string) {
	if !strings.HasPrefix(text, "/") && !strings.HasPrefix(text, "{") || HasControl(text) {
		v.Add(path, fmt.Sprintf("%q is not a path", text), `start it with "/", and use no control characters`)
	}
}

// HeaderChange sets, extends or removes a header.
type HeaderChange[Action ~string] struct {
	Action        Action
	Header, Value string
}

// Check adds what is wrong with the change.
func (h HeaderChange[Action]) Check(v *Checker, path string) {
	if !headerNameForm.MatchString(h.Header) {
		v.Add(path+".Header", fmt.Sprintf("%q is not the name of a header", h.Header), "use letters, digits and hyphens")
	}
	switch {
	case !OneOf(v, path+".Action", cmp.Or(h.Action, "Overwrite"), "Overwrite", "Append", "Delete"):
	case h.Action == "Delete" && h.Value != "":
		v.Add(path+".Value", "HeaderDelete takes no value", "leave it out")
	case h.Action != "Delete" && h.Value == "":
		v.Add(path+".Value", "the value is empty", "set it, or use HeaderDelete")
	case HasControl(h.Value):
		v.Add(path+".Value", "the value has a control character", "write it on one line")
	}
	v.Short(path+".Value", h.Value, 640)
}
