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
	rise := 0
	for step, amount := range effect {
		if amount > 0 {
			takers, rise = append(takers, step), rise+amount
		}
	}
	if len(takers) == 0 || rise <= headroom {
		return false
	}
	slices.Sort(takers)
	// The largest sum of effects over any run is a maximum-weight closure: what is left
	// of the takers after a maximum flow from them, back along the edges, to the frees.
	f := &flow{before: v.before, effect: effect, carried: map[[2]int]int{}, senders: map[int][]int{}, spent: map[int]bool{}}
	for _, taker := range slices.Backward(takers) {
		rise -= f.drain(taker, effect[taker])
	}
	if headroom >= 0 {
		return rise > headroom
	}
	// The use is over the limit to begin with, so only runs with a taker count. Forcing
	// a taker into the worst run costs that run as much as the taker could still send.
	excess := rise - headroom
	return slices.ContainsFunc(v.earliest(takers), func(taker int) bool {
		f.sent = f.sent[:0]
		if f.drain(taker, excess) < excess {
			return true
		}
		for _, t := range f.sent {
			f.carry(transfer{t.route, -t.amount})
		}
		return false
	})
}

// earliest drops those of the sorted steps that follow another. A run that has any
// of the steps has one of the rest.
func (v *verifier) earliest(steps []int) (first []int) {
	offset := steps[0]
	reached := make([]bool, steps[len(steps)-1]+1-offset)
	for i := range reached {
		reached[i] = slices.ContainsFunc(v.before[offset+i], func(step int) bool { return step >= offset && reached[step-offset] })
		if steps[0] == offset+i {
			if !reached[i] {
				first = append(first, steps[0])
			}
			reached[i], steps = true, steps[1:]
		}
	}
	return first
}

type flow struct {
	before  [][]int
	effect  map[int]int    // negative for a free that has some left
	carried map[[2]int]int // from a step to a direct predecessor
	senders map[int][]int
	spent   map[int]bool // steps from which no free can be reached any more
	sent    []transfer
}

// transfer is flow along a route, which is listed from the free back to the taker.
type transfer struct {
	route  []int
	amount int
}

// drain sends as much as it can of an amount from the taker, and returns how much.
func (f *flow) drain(taker, amount int) (sent int) {
	for sent < amount {
		route := f.nearestFree(taker)
		if route == nil {
			break
		}
		t := transfer{route, min(amount-sent, -f.effect[route[0]])}
		for i, step := range route[1:] {
			if route[i] > step {
				t.amount = min(t.amount, f.carried[[2]int{route[i], step}])
			}
		}
		f.carry(t)
		f.sent, sent = append(f.sent, t), sent+t.amount
	}
	return sent
}

// nearestFree returns the route to a free that has some left. It goes back along
// any edge, and forward along those that carry flow.
func (f *flow) nearestFree(taker int) []int {
	from := map[int]int{taker: taker}
	queue := []int{taker}
	for i := 0; i < len(queue); i++ {
		step := queue[i]
		for _, neighbours := range [2][]int{f.before[step], f.senders[step]} {
			for _, next := range neighbours {
				if f.spent[next] || next > step && f.carried[[2]int{next, step}] == 0 {
					continue
				}
				if _, seen := from[next]; seen {
					continue
				}
				from[next], queue = step, append(queue, next)
				if f.effect[next] < 0 {
					route := []int{next}
					for ; next != taker; next = from[next] {
						route = append(route, from[next])
					}
					return route
				}
			}
		}
	}
	for _, step := range queue {
		f.spent[step] = true
	}
	return nil
}

func (f *flow) carry(t transfer) {
	f.effect[t.route[0]] += t.amount
	for i, sender := range t.route[1:] {
		step := t.route[i]
		if step > sender {
			f.carried[[2]int{step, sender}] -= t.amount
			continue
		}
		hop := [2]int{sender, step}
		if _, used := f.carried[hop]; !used {
			f.senders[step] = append(f.senders[step], sender)
		}
		f.carried[hop] += t.amount
	}
}
