package graph

import (
	"fmt"
	"maps"
	"slices"
)

// checkQuotas fails if a step that raises a quota's use can leave it over the limit.
func (v *verifier) checkQuotas() error {
	effects := map[Quota]map[int]int{}
	note := func(uses []Use, step, sign int) {
		for _, use := range uses {
			if _, capped := v.in.Limits[use.Quota]; capped {
				if effects[use.Quota] == nil {
					effects[use.Quota] = map[int]int{}
				}
				effects[use.Quota][step] += sign * use.Amount
			}
		}
	}
	for _, m := range v.moving {
		for s, step := range m.steps {
			note(m.factsAt(s).Uses, step, -1)
			note(m.factsAt(s+1).Uses, step, +1)
		}
	}
	live := make(map[Quota]int, len(effects))
	for o := range v.in.Objects {
		for _, use := range v.in.Objects[o].Live.Uses {
			if effects[use.Quota] != nil {
				live[use.Quota] += use.Amount
			}
		}
	}
	for _, quota := range slices.Sorted(maps.Keys(effects)) {
		if limit := v.in.Limits[quota]; v.canExceed(effects[quota], limit-live[quota]) {
			return fmt.Errorf("%s can go over the limit of %d", quota, limit)
		}
	}
	return nil
}

func (v *verifier) canExceed(effect map[int]int, headroom int) bool {
	var takers []int
	rise, fall := 0, 0
	for step, amount := range effect {
		if amount > 0 {
			takers = append(takers, step)
		}
		rise, fall = rise+max(amount, 0), fall-min(amount, 0)
	}
	if len(takers) == 0 || rise <= headroom {
		return false
	}
	slices.Sort(takers)
	if headroom >= 0 {
		return v.greatestRise(takers, maps.Clone(effect)) > headroom
	}
	// The use is over the limit to begin with, so only runs with a taker count. A
	// bonus that outweighs all frees puts each taker in turn into the worst run.
	return slices.ContainsFunc(takers, func(taker int) bool {
		weighted := maps.Clone(effect)
		weighted[taker] += fall
		return v.greatestRise(takers, weighted)-fall > headroom
	})
}

// greatestRise is the largest sum of effects over any run. That is a maximum-weight
// closure: what is left of the takers after a maximum flow from them, back along
// the edges, to the frees. It uses effect up.
func (v *verifier) greatestRise(takers []int, effect map[int]int) int {
	f := &flow{before: v.before, effect: effect, carried: map[[2]int]int{}, senders: map[int][]int{}, spent: map[int]bool{}}
	rise := 0
	for _, taker := range slices.Backward(takers) {
		for effect[taker] > 0 {
			if !f.augment(taker) {
				break
			}
		}
		rise += effect[taker]
	}
	return rise
}

type flow struct {
	before  [][]int
	effect  map[int]int
	carried map[[2]int]int // from a step to a direct predecessor
	senders map[int][]int
	spent   map[int]bool // steps from which no free can be reached any more
}

// augment sends flow from the taker to the nearest free that has some left.
func (f *flow) augment(taker int) bool {
	from := map[int]int{taker: taker}
	queue := []int{taker}
	for i := 0; i < len(queue); i++ {
		step := queue[i]
		if f.effect[step] < 0 {
			f.send(from, taker, step)
			return true
		}
		for _, next := range slices.Concat(f.before[step], f.senders[step]) {
			_, seen := from[next]
			if !seen && !f.spent[next] && (next < step || f.carried[[2]int{next, step}] > 0) {
				from[next] = step
				queue = append(queue, next)
			}
		}
	}
	for _, step := range queue {
		f.spent[step] = true
	}
	return false
}

func (f *flow) send(from map[int]int, taker, free int) {
	amount := min(f.effect[taker], -f.effect[free])
	for step := free; step != taker; step = from[step] {
		if step > from[step] {
			amount = min(amount, f.carried[[2]int{step, from[step]}])
		}
	}
	for step := free; step != taker; step = from[step] {
		if step > from[step] {
			f.carried[[2]int{step, from[step]}] -= amount
			continue
		}
		hop := [2]int{from[step], step}
		if _, used := f.carried[hop]; !used {
			f.senders[step] = append(f.senders[step], from[step])
		}
		f.carried[hop] += amount
	}
	f.effect[taker] -= amount
	f.effect[free] += amount
}
