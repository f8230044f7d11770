package elb

import (
	"fmt"
	"slices"

	"github.com/interlock/interlock/internal/numbering"
	"github.com/interlock/interlock/provider"
)

// number sets each rule's final priority. It is false if there is no room.
func (p *planner) number(l *listener) bool {
	var wanted, others []*rule
	for _, r := range l.rules {
		if r.spec != nil {
			wanted = append(wanted, r)
		} else {
			others = append(others, r)
		}
	}
	if l.spec.numbered() {
		for _, r := range wanted {
			r.to = r.spec.Priority
		}
	} else if !l.assignPriorities(wanted) {
		p.problems.Add(string(l.ID), fmt.Sprintf("there are too few free priorities from %d to %d", l.first, l.last), "widen the range")
		return false
	}
	for _, r := range wanted {
		if r.live == nil {
			r.from = r.to
		}
	}
	slices.SortFunc(others, func(a, b *rule) int { return a.from - b.from })
	for _, r := range others {
		r.to = r.from
	}
	return !slices.ContainsFunc(others, func(r *rule) bool { return r.Role != provider.Foreign && !p.park(r) })
}

// assignPriorities prefers numbers that no rule has. In a narrow range it also reuses the stack's own.
func (l *listener) assignPriorities(rules []*rule) bool {
	offset := l.first - 1
	present := slices.Repeat([]int{numbering.None}, len(rules))
	var taken, theirs []int
	for _, r := range l.rules {
		if r.live == nil || r.live.priority < l.first || r.live.priority > l.last {
			continue
		}
		if taken = append(taken, r.live.priority-offset); r.Role == provider.Foreign {
			theirs = append(theirs, r.live.priority-offset)
		} else if at := slices.Index(rules, r); at >= 0 {
			present[at] = r.live.priority - offset
		}
	}
	numbers := numbering.Assign(present, slices.Sorted(slices.Values(taken)), l.last-offset)
	if numbers == nil {
		numbers = numbering.Assign(slices.Repeat([]int{numbering.None}, len(rules)), slices.Sorted(slices.Values(theirs)), l.last-offset)
	}
	for i, number := range numbers {
		rules[i].to = number + offset
	}
	return numbers != nil
}

// park moves a rule that is about to be deleted out of the way of the wanted ones. It
// must stay below every overlapping rule that is above it now, or it would gain requests.
func (p *planner) park(r *rule) bool {
	floor, wanted := 0, false
	for _, other := range r.listener.rules {
		if other.live != nil && other.from < r.from && r.overlaps(other) {
			floor = max(floor, other.to)
		}
		wanted = wanted || other.spec != nil && other.to == r.from
	}
	if !wanted && r.from > floor {
		return true
	}
	var found bool
	r.to, found = p.spare(r.listener, floor, r.from)
	return found
}

// placeEarly finds the new rules that must exist before the renumbering, because it
// moves rules past each other that match their requests. Until then each waits below
// all that will be above it.
func (p *planner) placeEarly(l *listener) bool {
	for _, r := range l.rules {
		r.flipped = r.live != nil && slices.ContainsFunc(l.rules, func(other *rule) bool {
			return other.live != nil && (r.from < other.from) != (r.to < other.to) && r.overlaps(other)
		})
	}
	ordered := slices.SortedFunc(slices.Values(l.rules), bottomUp)
	for _, r := range ordered {
		r.early = r.fresh() && slices.ContainsFunc(l.rules, func(other *rule) bool {
			return (other.flipped || other.early && other.to > r.to) && r.overlaps(other)
		})
	}
	for _, r := range slices.Backward(ordered) {
		if !r.early {
			continue
		}
		floor, held := 0, false
		for _, other := range l.rules {
			if !other.doomed() && other.to < r.to && r.overlaps(other) {
				floor = max(floor, other.from)
			}
			held = held || other != r && other.from == r.to
		}
		if held || r.to <= floor {
			var found bool
			if r.from, found = p.spare(l, floor, r.to); !found {
				return false
			}
		}
	}
	return true
}

func (p *planner) spare(l *listener, floor, near int) (int, bool) {
	number, found := l.free(floor, near)
	if !found {
		p.problems.Add(string(l.ID), "its rules can change safely only through a free priority above the highest in use, and there is none",
			"lower the highest priorities in an apply of their own, or on a shared listener widen the range")
	}
	return number, found
}

// free finds the number above floor and nearest to near that no rule has or will have.
func (l *listener) free(floor, near int) (int, bool) {
	taken := map[int]bool{}
	for _, r := range l.rules {
		taken[r.from], taken[r.to] = true, true
	}
	floor = max(floor, l.first-1)
	near = min(max(near, floor+1), l.last)
	for distance := 0; distance <= maxPriority; distance++ {
		for _, number := range []int{near + distance, near - distance} {
			if floor < number && number <= l.last && !taken[number] {
				return number, true
			}
		}
	}
	return 0, false
}
