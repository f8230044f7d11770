// Package val converts between plain values and the pointers, enums and lists of Azure's SDK.
package val

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/cdn/armcdn/v2"

	"github.com/interlock/interlock/provider"
)

// OrElse returns what p points at, if it is set.
func OrElse[T any](p *T, fallback T) T {
	if p == nil {
		return fallback
	}
	return *p
}

// OrZero reads a null as the zero value.
func OrZero[T any](p *T) T { return OrElse(p, *new(T)) }

// OrNull sends the zero value as an explicit null.
func OrNull[T comparable](value T) *T {
	if value == *new(T) {
		return azcore.NullValue[*T]()
	}
	return &value
}

// EnumIs compares without case, as the service does with what it is sent.
func EnumIs[T ~string](p *T, value T) bool {
	return strings.EqualFold(string(OrZero(p)), string(value))
}

// EnumOf spells a value as the known one that it matches. A newer one stays as it is.
func EnumOf[T, S ~string](value S, known ...T) T {
	for _, k := range known {
		if strings.EqualFold(string(k), string(value)) {
			return k
		}
	}
	return T(value)
}

// EnumIf returns a pointer to yes or to no.
func EnumIf[T any](condition bool, yes, no T) *T {
	if condition {
		return &yes
	}
	return &no
}

// Map never returns nil, so that an empty list is sent as [].
func Map[A, B any](list []A, f func(A) B) []B {
	out := make([]B, len(list))
	for i, a := range list {
		out[i] = f(a)
	}
	return out
}

// Pointers is a list as the SDK sends it.
func Pointers[T any](list []T) []*T { return Map(list, func(item T) *T { return &item }) }

// ReadAll converts one of the SDK's lists, and skips its nulls.
func ReadAll[T, U any](list []*T, convert func(T) U) []U {
	var out []U
	for _, item := range list {
		if item != nil {
			out = append(out, convert(*item))
		}
	}
	return out
}

// Set returns a sorted copy with no repeats, or nil.
func Set[T cmp.Ordered](list []T) []T { return slices.Compact(slices.Sorted(slices.Values(list))) }

// LowerSet is Set in lower case.
func LowerSet(list []string) []string { return Set(Map(list, strings.ToLower)) }

// SetBy is Set in another order.
func SetBy[T any](list []T, compare func(a, b T) int) []T {
	sorted := slices.SortedStableFunc(slices.Values(list), compare)
	return slices.CompactFunc(sorted, func(a, b T) bool { return compare(a, b) == 0 })
}

// Units counts a duration in seconds, minutes or the like.
func Units(d provider.Duration, unit time.Duration) *int32 {
	return new(int32(time.Duration(d) / unit))
}

// FromUnits undoes Units.
func FromUnits(n int32, unit time.Duration) provider.Duration {
	return provider.Duration(time.Duration(n) * unit)
}

// LowerLiteral puts a host in lower case. A reference stays as it is.
func LowerLiteral(v provider.Value) provider.Value {
	if _, reference := v.Ref(); reference {
		return v
	}
	return provider.Literal(strings.ToLower(v.String()))
}

// Identity encodes that of a profile.
func Identity(system bool, ids []string) *armcdn.ManagedServiceIdentity {
	if len(ids) == 0 {
		return &armcdn.ManagedServiceIdentity{Type: EnumIf(system, armcdn.ManagedServiceIdentityTypeSystemAssigned, armcdn.ManagedServiceIdentityTypeNone)}
	}
	users := map[string]*armcdn.UserAssignedIdentity{}
	for _, id := range ids {
		users[id] = &armcdn.UserAssignedIdentity{}
	}
	return &armcdn.ManagedServiceIdentity{
		Type:                   EnumIf(system, armcdn.ManagedServiceIdentityTypeSystemAssignedUserAssigned, armcdn.ManagedServiceIdentityTypeUserAssigned),
		UserAssignedIdentities: users,
	}
}
