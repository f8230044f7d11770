// Package fields compares two settings, field by field, for a plan.
package fields

import (
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/interlock/interlock/frontdoor/internal/val"
	"github.com/interlock/interlock/provider"
)

// Diff lists the fields in which two normal forms differ. A nil from is a creation, which
// lists every field that is set. A field's text depends on its value alone, so what was
// approved for a creation also covers the update that finishes it.
func Diff[T any](from, to *T) []provider.Diff {
	var d fieldDiffs
	d.compare("", reflect.ValueOf(from), reflect.ValueOf(to))
	return d
}

// fieldDiffs gathers diffs. In its methods an invalid Value is a side that lacks the field.
type fieldDiffs []provider.Diff

func (d *fieldDiffs) add(path, from, to string) {
	if from != to {
		*d = append(*d, provider.Diff{Field: path, From: from, To: to})
	}
}

func (d *fieldDiffs) compare(path string, from, to reflect.Value) {
	either := from
	if !either.IsValid() {
		either = to
	}
	switch t := either.Type(); {
	case t.Kind() == reflect.Bool:
		if was, is := from.IsValid() && from.Bool(), to.IsValid() && to.Bool(); was != is {
			d.add(path, fieldText(from), fieldText(to))
		}
	case printsWhole(t):
		d.add(path, fieldText(from), fieldText(to))
	case t.Kind() == reflect.Pointer:
		d.optional(path, reflect.Indirect(from), reflect.Indirect(to))
	case t.Kind() == reflect.Slice:
		d.list(path, from, to)
	case t.Kind() == reflect.Map:
		d.keyed(path, entriesOf(from), entriesOf(to))
	default:
		for i := range t.NumField() {
			if field := t.Field(i); field.IsExported() {
				d.compare(strings.TrimPrefix(path+"."+field.Name, "."), fieldAt(from, i), fieldAt(to, i))
			}
		}
	}
}

// optional compares what may be absent, and shows its coming or going even if it is empty.
func (d *fieldDiffs) optional(path string, from, to reflect.Value) {
	if !from.IsValid() && !to.IsValid() {
		return
	}
	before := len(*d)
	d.compare(path, from, to)
	if len(*d) == before && path != "" {
		presence := map[bool]string{true: "set"}
		d.add(path, presence[from.IsValid()], presence[to.IsValid()])
	}
}

// list compares structs by name if all have their own, and else by index.
func (d *fieldDiffs) list(path string, from, to reflect.Value) {
	before, after := elementsOf(from), elementsOf(to)
	was, wasNamed := byOwnName(before)
	is, isNamed := byOwnName(after)
	if wasNamed && isNamed {
		d.add(path, listText(was.keys), listText(is.keys))
		for _, name := range is.union(was) {
			var inner fieldDiffs
			at := path + "[" + name + "]"
			inner.compare(at, was.values[name], is.values[name])
			*d = append(*d, slices.DeleteFunc(inner, func(diff provider.Diff) bool { return diff.Field == at+".Name" })...)
		}
		return
	}
	n := max(len(before), len(after))
	before, after = append(before, make([]reflect.Value, n-len(before))...), append(after, make([]reflect.Value, n-len(after))...)
	for i := range n {
		d.optional(fmt.Sprintf("%s[%d]", path, i), before[i], after[i])
	}
}

func (d *fieldDiffs) keyed(path string, from, to keyedValues) {
	for _, key := range val.Set(to.union(from)) {
		d.optional(path+"["+key+"]", from.values[key], to.values[key])
	}
}

type keyedValues struct {
	keys   []string
	values map[string]reflect.Value
}

// union returns k's keys, and then those that only other has.
func (k keyedValues) union(other keyedValues) []string {
	only := slices.DeleteFunc(slices.Clone(other.keys), func(key string) bool { return k.values[key].IsValid() })
	return slices.Concat(k.keys, only)
}

func byOwnName(elements []reflect.Value) (keyedValues, bool) {
	k := keyedValues{values: map[string]reflect.Value{}}
	for _, element := range elements {
		if element.Kind() != reflect.Struct {
			return k, false
		}
		name := fieldText(element.FieldByName("Name"))
		if name == "" || k.values[name].IsValid() {
			return k, false
		}
		k.keys, k.values[name] = append(k.keys, name), element
	}
	return k, true
}

func entriesOf(m reflect.Value) keyedValues {
	k := keyedValues{values: map[string]reflect.Value{}}
	if m.IsValid() {
		for key, value := range m.Seq2() {
			k.keys, k.values[key.String()] = append(k.keys, key.String()), value
		}
	}
	return k
}

func elementsOf(list reflect.Value) []reflect.Value {
	var elements []reflect.Value
	if list.IsValid() {
		for _, element := range list.Seq2() {
			elements = append(elements, element)
		}
	}
	return elements
}

func fieldAt(v reflect.Value, i int) reflect.Value {
	if !v.IsValid() {
		return v
	}
	return v.Field(i)
}

// printsWhole reports whether a type is a scalar, or a list of them.
func printsWhole(t reflect.Type) bool {
	switch t.Kind() {
	case reflect.Pointer, reflect.Slice:
		return printsWhole(t.Elem())
	case reflect.Struct:
		return t == reflect.TypeFor[provider.Value]()
	}
	return t.Kind() != reflect.Map
}

// fieldText is empty for what is not set. A pointer to zero is set.
func fieldText(v reflect.Value) string {
	switch {
	case !v.IsValid() || v.IsZero() && v.Kind() != reflect.Bool:
		return ""
	case v.Kind() == reflect.Slice:
		return listText(val.Map(elementsOf(v), func(element reflect.Value) string { return fmt.Sprint(element.Interface()) }))
	}
	return fmt.Sprint(reflect.Indirect(v).Interface())
}

// listText quotes the items that would make two lists look the same.
func listText(items []string) string {
	return strings.Join(val.Map(items, func(item string) string {
		if item == "" || strings.Contains(item, ", ") || strings.HasPrefix(item, `"`) {
			return strconv.Quote(item)
		}
		return item
	}), ", ")
}
