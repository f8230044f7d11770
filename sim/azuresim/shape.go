package azuresim

import (
	"fmt"
	"math"
	"slices"
	"strings"
)

// A shape lists the known fields of an object. Others pass unchecked.
type shape []field

type field struct {
	name      string
	typ       fieldType
	isList    bool
	required  bool
	silent    bool // left out of replies when unset, instead of null
	fallback  any
	values    []string // allowed, if not any
	low, high float64
	inner     shape
}

type fieldType int

const (
	textType fieldType = iota
	numberType
	flagType
	objectType
	readOnlyType
)

func text(name string, values ...string) field { return field{name: name, values: values} }

func toggle(name string) field { return text(name, "Enabled", "Disabled") }

func flag(name string) field { return field{name: name, typ: flagType} }

func number(name string, low, high float64) field {
	return field{name: name, typ: numberType, low: low, high: high}
}

func nested(name string, inner ...field) field {
	return field{name: name, typ: objectType, inner: inner}
}

func reference(name string) field { return nested(name, text("id").needed(), readOnly("isActive")) }

// readOnly is a field that the service ignores in a request.
func readOnly(name string) field { return field{name: name, typ: readOnlyType} }

func (f field) needed() field { f.required = true; return f }

func (f field) optional() field { f.silent = true; return f }

func (f field) or(fallback any) field { f.fallback = fallback; return f }

// orEmpty fills in an object that is left out with its own defaults.
func (f field) orEmpty() field { return f.or(document{}) }

func (f field) list() field { f.isList = true; return f.or([]any{}) }

// parse reads the body of an action.
func (s shape) parse(body []byte, path string) (document, *failure) {
	d, f := parseDocument(body)
	if f == nil {
		f = s.apply(d, path)
	}
	return d, f
}

// apply checks d and fills in its defaults. The path names d in messages.
func (s shape) apply(d document, path string) *failure {
	for i := range s {
		f := &s[i]
		v := d[f.name]
		if v == nil {
			v = cloneValue(f.fallback)
		}
		items, isList := v.([]any)
		if f.required && (v == nil || v == "" || isList && len(items) == 0) {
			return missing(f.path(path))
		}
		if f.typ == readOnlyType || v == nil && f.silent {
			delete(d, f.name)
			continue
		}
		d[f.name] = v
		switch {
		case v == nil:
			continue
		case isList != f.isList:
			return wrongType(f.path(path))
		case !isList:
			items = []any{v}
		}
		for at, item := range items {
			if refusal := f.check(item, path, at); refusal != nil {
				return refusal
			}
		}
	}
	return nil
}

func (f *field) path(parent string) string {
	return parent + "." + strings.ToUpper(f.name[:1]) + f.name[1:]
}

func (f *field) check(v any, parent string, index int) *failure {
	switch v := v.(type) {
	case string:
		if f.typ != textType {
			break
		}
		if f.values != nil && !slices.Contains(f.values, v) {
			return badValue(f.path(parent), v, f.values)
		}
		return nil
	case float64:
		if f.typ != numberType || v != math.Trunc(v) {
			break
		}
		if v < f.low || v > f.high {
			return invented("Property '%s' must be between %.0f and %.0f.", f.path(parent), f.low, f.high)
		}
		return nil
	case bool:
		if f.typ == flagType {
			return nil
		}
	case map[string]any:
		if f.typ != objectType {
			break
		}
		path := f.path(parent)
		if f.isList {
			path = fmt.Sprintf("%s[%d]", path, index)
		}
		return f.inner.apply(v, path)
	}
	return wrongType(f.path(parent))
}

func missing(path string) *failure {
	return badRequest("Property '%s' is required but it was not set", path)
}

func badValue(path, value string, allowed []string) *failure {
	return badRequest("Property '%s' cannot be set to '%s'. Acceptable values are: %s", path, value, strings.Join(allowed, ", "))
}

func wrongType(path string) *failure { return invented("Property '%s' has the wrong type.", path) }

func fixed(path string) *failure {
	return badRequest("Property '%s' is read-only and cannot be changed", path)
}
