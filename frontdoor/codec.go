package frontdoor

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/cdn/armcdn/v2"

	"github.com/interlock/interlock/graph"
)

// Each kind has three functions. normal gives the one form in which two objects that mean
// the same are equal: settings only, with no name, tags, ownership or children. wire encodes
// a normal form, with a null for what is unset, since a PATCH would leave an omitted field
// alone. read decodes the service's document to a normal form, taking an absent field as the
// service's default, which is not always ours.

const globalLocation = "Global"

func decodeModel[T any](kind graph.Kind, document []byte) (T, error) {
	var model T
	if err := json.Unmarshal(document, &model); err != nil {
		return model, fmt.Errorf("reading the %s: %w", kind, err)
	}
	return model, nil
}

// orElse returns what p points at, if it is set.
func orElse[T any](p *T, fallback T) T {
	if p == nil {
		return fallback
	}
	return *p
}

func orZero[T any](p *T) T {
	var zero T
	return orElse(p, zero)
}

// orNull encodes an empty string as null.
func orNull[T ~string](s T) *T {
	if s == "" {
		return azcore.NullValue[*T]()
	}
	return &s
}

// enumIs compares without case, as the service does with what it is sent.
func enumIs[T ~string](p *T, value T) bool {
	return strings.EqualFold(string(orZero(p)), string(value))
}

// enumOf spells a value as the known one that it matches. A newer one stays as it is.
func enumOf[T, S ~string](value S, known ...T) T {
	for _, k := range known {
		if strings.EqualFold(string(k), string(value)) {
			return k
		}
	}
	return T(value)
}

// enumIf returns a pointer to yes or to no.
func enumIf[T any](condition bool, yes, no T) *T {
	if condition {
		return &yes
	}
	return &no
}

func enabledIf(on bool) *armcdn.EnabledState {
	return enumIf(on, armcdn.EnabledStateEnabled, armcdn.EnabledStateDisabled)
}

// mapList never returns nil, so that an empty list is sent as [].
func mapList[A, B any](list []A, f func(A) B) []B {
	out := make([]B, len(list))
	for i, a := range list {
		out[i] = f(a)
	}
	return out
}

func wireTexts(list []string) []*string { return mapList(list, func(s string) *string { return &s }) }

// asSet returns a sorted copy with no repeats, or nil.
func asSet[T ~string](list []T) []T { return slices.Compact(slices.Sorted(slices.Values(list))) }

func asLowerSet(list []string) []string { return asSet(mapList(list, strings.ToLower)) }

func wireUnits(d Duration, unit time.Duration) *int32 { return new(int32(time.Duration(d) / unit)) }

func readUnits(n int32, unit time.Duration) Duration { return Duration(time.Duration(n) * unit) }

// wireReference encodes no ID as null. The service refuses {}.
func wireReference(id string) *armcdn.ResourceReference {
	if id == "" {
		return azcore.NullValue[*armcdn.ResourceReference]()
	}
	return &armcdn.ResourceReference{ID: &id}
}

func readReference(r *armcdn.ResourceReference) string { return orZero(orZero(r).ID) }

func wireLink(l links, kind graph.Kind, name string) *armcdn.ResourceReference {
	if name == "" {
		return wireReference("")
	}
	return wireReference(l.id(kind, name))
}

func readLink(l links, kind graph.Kind, r *armcdn.ResourceReference) string {
	if id := readReference(r); id != "" {
		return l.label(kind, id)
	}
	return ""
}

func wireHostLinks(l links, kind graph.Kind, names []string) []*armcdn.ActivatedResourceReference {
	return mapList(names, func(name string) *armcdn.ActivatedResourceReference {
		return &armcdn.ActivatedResourceReference{ID: new(l.id(kind, name))}
	})
}
