package frontdoor

import (
	"cmp"
	"slices"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
)

// ruleMap returns nil for an empty list, as normal forms have it.
func ruleMap[T, U any](list []T, convert func(T) U) []U {
	var out []U
	for _, item := range list {
		out = append(out, convert(item))
	}
	return out
}

// ruleReadAll converts one of the SDK's lists, and skips its nulls.
func ruleReadAll[T, U any](list []*T, convert func(T) U) []U {
	var out []U
	for _, item := range list {
		if item != nil {
			out = append(out, convert(*item))
		}
	}
	return out
}

// ruleList is never nil, so that an empty list is sent and not left out.
func ruleList[T any](list []T) []T { return append([]T{}, list...) }

// ruleSortedBy returns a sorted copy without repeats.
func ruleSortedBy[T any](list []T, compare func(a, b T) int) []T {
	sorted := slices.SortedStableFunc(slices.Values(list), compare)
	return slices.CompactFunc(sorted, func(a, b T) bool { return compare(a, b) == 0 })
}

func ruleSortedSet[T cmp.Ordered](list []T) []T { return ruleSortedBy(list, cmp.Compare) }

func ruleCompareBools(a, b bool) int { return ruleChoose(a, 1, 0) - ruleChoose(b, 1, 0) }

func ruleChoose[T any](condition bool, yes, no T) T {
	if condition {
		return yes
	}
	return no
}

// ruleValue reads a null as the zero value.
func ruleValue[T any](p *T) T {
	if p == nil {
		return *new(T)
	}
	return *p
}

// ruleNullable sends the zero value as an explicit null.
func ruleNullable[T comparable](value T) *T {
	if value == *new(T) {
		return azcore.NullValue[*T]()
	}
	return &value
}
