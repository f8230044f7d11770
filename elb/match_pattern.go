package elb

import (
	"slices"
	"strings"
)

// allCovered reports whether each narrow pattern surely matches nothing that no wide one does.
func allCovered(wide, narrow []string) bool {
	return every(narrow, func(n string) bool {
		return slices.ContainsFunc(wide, func(w string) bool {
			prefix, open := strings.CutSuffix(w, "*")
			return w == n || open && strings.HasPrefix(n, prefix)
		})
	})
}

// anyIntersect treats an empty list as matching everything.
func anyIntersect(as, bs []string) bool { return anyPair(as, bs, intersect) }

// intersect reports whether some text matches both wildcard patterns.
func intersect(a, b string) bool {
	// Most pairs differ before their first star.
	for a != "" && b != "" && a[0] != '*' && b[0] != '*' {
		if !compatible(a[0], b[0]) {
			return false
		}
		a, b = a[1:], b[1:]
	}
	// next[j] says whether a[i+1:] and b[j:] intersect, and row[j] the same for a[i:].
	next, row := make([]bool, len(b)+1), make([]bool, len(b)+1)
	for i := len(a); i >= 0; i-- {
		for j := len(b); j >= 0; j-- {
			moreA, moreB := i < len(a), j < len(b)
			switch {
			case moreA && a[i] == '*' || moreB && b[j] == '*':
				row[j] = moreA && next[j] || moreB && row[j+1]
			case moreA && moreB:
				row[j] = compatible(a[i], b[j]) && next[j+1]
			default:
				row[j] = !moreA && !moreB
			}
		}
		next, row = row, next
	}
	return next[0]
}

func compatible(a, b byte) bool { return a == b || a == '?' || b == '?' }
