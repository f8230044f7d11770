package elb

import (
	"slices"

	"github.com/interlock/interlock/provider"
)

// priorityGap is left between assigned priorities, so that most insertions move nothing.
const priorityGap = 100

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
	} else {
		assignPriorities(wanted, l.livePriorities())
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

func (l *listener) livePriorities() (taken []int) {
	for _, r := range l.rules {
		if r.live != nil {
			taken = append(taken, r.live.priority)
		}
	}
	slices.Sort(taken)
	return taken
}

// assignPriorities keeps as many priorities as it can, and spreads the other rules
// over the free numbers between those.
func assignPriorities(rules []*rule, taken []int) {
	// Positions -1 and len(rules) stand for the two ends of the range.
	at := func(i int) int {
		switch i {
		case -1:
			return 0
		case len(rules):
			return maxPriority + 1
		}
		return rules[i].from
	}
	free := func(low, high int) int {
		first, _ := slices.BinarySearch(taken, low+1)
		last, _ := slices.BinarySearch(taken, high)
		return high - low - 1 - (last - first)
	}
	// kept[j] is the most rules that can keep their priority up to and including j.
	kept, previous := map[int]int{-1: 0}, map[int]int{}
	for j := 0; j <= len(rules); j++ {
		if j < len(rules) && rules[j].live == nil {
			continue
		}
		for i := -1; i < j; i++ {
			count, possible := kept[i]
			if possible && at(i) < at(j) && free(at(i), at(j)) >= j-i-1 && count+1 > kept[j] {
				kept[j], previous[j] = count+1, i
			}
		}
	}
	for j := len(rules); j >= 0; j = previous[j] {
		i := previous[j]
		if j < len(rules) {
			rules[j].to = rules[j].from
		}
		step := min(priorityGap, (free(at(i), at(j))+1)/(j-i))
		number := at(i)
		for _, r := range rules[i+1 : j] {
			for left := step; left > 0; {
				number++
				if _, held := slices.BinarySearch(taken, number); !held {
					left--
				}
			}
			r.to = number
		}
	}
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

// spare finds the number above floor and nearest to near that no rule has or will have.
func (p *planner) spare(l *listener, floor, near int) (int, bool) {
	taken := map[int]bool{}
	for _, r := range l.rules {
		taken[r.from], taken[r.to] = true, true
	}
	near = max(near, floor+1)
	for distance := 0; distance <= maxPriority; distance++ {
		for _, number := range []int{near + distance, near - distance} {
			if floor < number && number <= maxPriority && !taken[number] {
				return number, true
			}
		}
	}
	p.problems.Add(string(l.ID), "its rules can change safely only through a free priority above the highest in use, and there is none",
		"lower the highest priorities in an apply of their own")
	return 0, false
}
