package graph

import (
	"cmp"
	"math"
	"slices"
)

// handover is a serving slot, or several, that one step releases and a later one takes.
type handover struct {
	release, acquire int
	cause            cause
	objects          []int
	claims           []*Claim
}

// narrowGaps holds each release of a serving slot back until all else that its
// taker waits for is done. Holding one back can give the taker of another more to
// wait for, so it goes on until nothing changes.
func (l *layout) narrowGaps() {
	l.findHandovers()
	l.keepWayBack()
	latestFirst := slices.Clone(l.handover)
	slices.SortStableFunc(latestFirst, func(a, b handover) int { return l.rank[b.release] - l.rank[a.release] })
	added := map[[2]int]bool{}
	for known := -1; known < len(added); {
		known = len(added)
		for _, h := range latestFirst {
			for _, before := range l.awaitedOutside(h) {
				if pair := [2]int{before, h.release}; !added[pair] {
					added[pair] = true
					l.insert(edge{from: before, to: h.release, cause: h.cause})
				}
			}
		}
	}
}

// keepWayBack holds what follows a release until the slot is taken, so that if the taker
// fails, the old holder and all that it needed are still there to take it back.
func (l *layout) keepWayBack() {
	takers := map[int][]int{}
	for _, h := range l.handover {
		takers[h.release] = append(takers[h.release], h.acquire)
	}
	for _, h := range l.handover {
		for _, e := range slices.Clone(l.out[h.release]) {
			if next := l.edges[e].to; !slices.ContainsFunc(takers[h.release], func(taker int) bool { return l.leadsTo(next, taker) }) {
				why := h.cause
				why.rule = wayBack
				l.insert(edge{from: h.acquire, to: next, cause: why})
			}
		}
	}
}

func (l *layout) leadsTo(from, to int) bool {
	_, via := l.forward(from, func(n int) bool { return l.rank[n] <= l.rank[to] })
	_, reached := via[to]
	return reached || from == to
}

// awaitedOutside lists the steps that the taker, or a step inside the gap, directly
// waits for, and that do not follow the release. An edge from one to the release closes no cycle.
func (l *layout) awaitedOutside(h handover) (steps []int) {
	latest := 0
	for _, e := range l.into[h.acquire] {
		latest = max(latest, l.rank[l.edges[e].from])
	}
	_, inGap := l.forward(h.release, func(n int) bool { return l.rank[n] <= latest })
	seen := map[int]bool{h.release: true}
	for queue := []int{h.acquire}; len(queue) > 0; queue = queue[1:] {
		for _, e := range l.into[queue[0]] {
			before := l.edges[e].from
			if seen[before] {
				continue
			}
			seen[before] = true
			if _, inside := inGap[before]; inside {
				queue = append(queue, before)
			} else {
				steps = append(steps, before)
			}
		}
	}
	return steps
}

// findHandovers replays each slot that has a serving holder, and looks at each change of owner.
func (l *layout) findHandovers() {
	found := map[[2]int]int{}
	for _, s := range l.facts.slots {
		if !s.contested() || !slices.ContainsFunc(s.holders, serves) {
			continue
		}
		arrivals := slices.Clone(s.holders)
		slices.SortStableFunc(arrivals, func(a, b claimSpan) int { return cmp.Compare(l.moment(a.from), l.moment(b.from)) })
		var tenure []claimSpan // the holders since the owner last changed
		mixed := false         // only the live state can have two owners
		for _, taker := range arrivals {
			changes := len(tenure) > 0 && (mixed || tenure[0].owner != taker.owner)
			if mixed = changes && taker.from == atStart; changes && !mixed {
				l.noteHandover(found, s.slot, tenure, taker)
				tenure = slices.DeleteFunc(tenure, func(h claimSpan) bool { return h.owner != taker.owner })
			}
			tenure = append(tenure, taker)
		}
	}
}

func serves(h claimSpan) bool { return len(h.serving) > 0 }

// moment ranks the end of a span.
func (l *layout) moment(node int) int {
	switch node {
	case atStart:
		return -1
	case never:
		return math.MaxInt
	}
	return l.rank[node]
}

// noteHandover records a gap if any of the outgoing holders served, and all holders have gone before the taker comes.
func (l *layout) noteHandover(found map[[2]int]int, slot Slot, tenure []claimSpan, taker claimSpan) {
	if slices.ContainsFunc(tenure, func(h claimSpan) bool { return l.moment(h.to) >= l.rank[taker.from] }) {
		return
	}
	outgoing := slices.DeleteFunc(slices.Clone(tenure), func(h claimSpan) bool { return h.owner == taker.owner })
	if !slices.ContainsFunc(outgoing, serves) {
		return
	}
	last := slices.MaxFunc(outgoing, func(a, b claimSpan) int { return l.rank[a.to] - l.rank[b.to] })
	steps := [2]int{last.to, taker.from}
	if _, known := found[steps]; !known {
		found[steps] = len(l.handover)
		why := cause{rule: takerReady, first: taker.object, second: last.object, subject: string(slot)}
		l.handover = append(l.handover, handover{release: last.to, acquire: taker.from, cause: why})
	}
	h := &l.handover[found[steps]]
	for _, holder := range outgoing {
		h.objects, h.claims = append(h.objects, holder.object), append(h.claims, holder.serving...)
	}
	h.objects = append(h.objects, taker.object)
}

func (l *layout) gapHazard(h handover) Hazard {
	return Hazard{
		Kind:    TrafficGap,
		Objects: firstMentions(h.objects, l.id),
		Hosts:   namesOrAll(firstMentions(h.claims, func(c *Claim) string { return c.Host })),
		Paths:   namesOrAll(firstMentions(h.claims, func(c *Claim) string { return c.Path })),
		Reason:  "nothing serves " + h.cause.subject + " between its release and its taking",
	}
}

// namesOrAll returns none, which means all, if any claim leaves its requests open.
func namesOrAll(names []string) []string {
	if slices.Contains(names, "") {
		return nil
	}
	return names
}

func firstMentions[T any, N comparable](items []T, name func(T) N) (names []N) {
	seen := map[N]bool{}
	for _, item := range items {
		if n := name(item); !seen[n] {
			seen[n] = true
			names = append(names, n)
		}
	}
	return names
}
