package frontdoor

// ruleMap returns nil for an empty list, as normal forms have it.
func ruleMap[T, U any](list []T, convert func(T) U) []U {
	var out []U
	for _, item := range list {
		out = append(out, convert(item))
	}
	return out
}

// ruleList is never nil, so that an empty list is sent and not left out.
func ruleList[T any](list []T) []T { return append([]T{}, list...) }

func ruleCompareBools(a, b bool) int { return ruleChoose(a, 1, 0) - ruleChoose(b, 1, 0) }

func ruleChoose[T any](condition bool, yes, no T) T {
	if condition {
		return yes
	}
	return no
}
