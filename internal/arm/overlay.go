package arm

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"
)

// Overlay makes a PUT body that keeps what the caller does not model. live is the service's
// document, was the caller's encoding of what it read from live, and want its encoding of
// what is wanted. The result is want, plus the members of live that was lacks, less the
// read-only ones. The nulls of want stay, and those of live do not.
//
// Elements of arrays are paired by "name", "id" or "address". A live element with a name that was does
// not have, such as a newer kind of rule action, is kept.
func Overlay(live, was, want []byte) ([]byte, error) {
	var documents [3]object
	for i, document := range [][]byte{live, was, want} {
		var err error
		if documents[i], err = decode(document); err != nil {
			return nil, fmt.Errorf("reading the %s document: %w", []string{"live", "former", "wanted"}[i], err)
		}
	}
	if documents[2] == nil {
		documents[2] = object{}
	}
	prune("", documents[1], false)
	prune("", documents[2], false)
	return json.Marshal(overlay(writable(documents[0]), documents[1], documents[2]))
}

// overlay may change want.
func overlay(live, was, want any) any {
	switch want := want.(type) {
	case object:
		liveObject, _ := live.(object)
		wasObject, _ := was.(object)
		for name, value := range liveObject {
			wasKey, modelled := member(wasObject, name)
			if key, wanted := member(want, name); wanted {
				want[key] = overlay(value, wasObject[wasKey], want[key])
			} else if !modelled {
				want[name] = value
			}
		}
	case []any:
		liveList, _ := live.([]any)
		wasList, _ := was.([]any)
		return overlayList(liveList, wasList, want)
	}
	return want
}

func overlayList(live, was, want []any) []any {
	toWas, toWant := pair(live, was), pair(live, want)
	var unknown []int
	for i, element := range live {
		var before any
		if j, ok := toWas[i]; ok {
			before = was[j]
		}
		key := identity(element)
		j, wanted := toWant[i]
		switch {
		case wanted && key == "":
			// Nothing says that two elements without a name are the same one, unless nothing changed.
			if len(live) == len(was) && reflect.DeepEqual(before, want[j]) {
				want[j] = overlay(element, before, want[j])
			}
		case wanted && (before != nil || !has(was, key)):
			want[j] = overlay(element, before, want[j])
		case strings.HasPrefix(key, "name ") && !has(was, key):
			unknown = append(unknown, i)
		}
	}
	for _, i := range unknown {
		want = slices.Insert(want, min(i, len(want)), live[i])
	}
	return want
}

// identity is what pairs an element, or "" if it has no name, ID or address.
func identity(element any) string {
	o, _ := element.(object)
	for _, field := range []string{"name", "id", "address"} {
		if text, _ := o[field].(string); text != "" {
			return field + " " + strings.ToLower(text)
		}
	}
	return ""
}

func has(list []any, key string) bool {
	return slices.ContainsFunc(list, func(element any) bool { return identity(element) == key })
}

// pair maps the indexes of objects in a to those in b. A rule can have several conditions or
// actions of one name, and then the most alike are paired first.
func pair(a, b []any) map[int]int {
	byKey := map[string][]int{}
	for j, element := range b {
		if _, ok := element.(object); ok {
			key := identity(element)
			byKey[key] = append(byKey[key], j)
		}
	}
	type match struct{ i, j, likeness int }
	var matches []match
	for i, element := range a {
		for _, j := range byKey[identity(element)] {
			matches = append(matches, match{i, j, likeness(element, b[j])})
		}
	}
	slices.SortStableFunc(matches, func(x, y match) int { return y.likeness - x.likeness })
	pairs, taken := map[int]int{}, map[int]bool{}
	for _, m := range matches {
		if _, paired := pairs[m.i]; !paired && !taken[m.j] {
			pairs[m.i], taken[m.j] = m.j, true
		}
	}
	return pairs
}

// likeness counts the members that are equal in both, at any depth.
func likeness(a, b any) int {
	x, ok := a.(object)
	if !ok {
		if covers("", a, b) {
			return 1
		}
		return 0
	}
	y, _ := b.(object)
	n := 0
	for name, value := range x {
		n += likeness(value, y[name])
	}
	return n
}
