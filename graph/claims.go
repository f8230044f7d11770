package graph

import (
	"fmt"
	"slices"
)

// handover is a serving slot that one step releases and a later one takes.
type handover struct {
	release, acquire int
	cause            cause
	hazard           Hazard
}

// orderClaims applies the third rule: of two owners of a slot, one has gone
// before the other comes.
func (l *layout) orderClaims() []conflict {
	var conflicts []conflict
	for _, s := range l.facts.slots {
		if !s.contested() {
			continue
		}
		for i, a := range s.holders {
			for _, b := range s.holders[:i] {
				if a.claim.Owner == b.claim.Owner || a.from == atStart && b.from == atStart {
					continue
				}
				options := slices.Concat(releaseThenTake(b, a), releaseThenTake(a, b))
				if len(options) == 0 {
					conflicts = append(conflicts, l.clash(s.slot, a.span, b.span))
					continue
				}
				l.require(slices.Values(options), []int{a.object, b.object})
			}
		}
	}
	return conflicts
}

func (s *slotSpans) contested() bool {
	return slices.ContainsFunc(s.holders, func(h claimSpan) bool { return h.claim.Owner != s.holders[0].claim.Owner })
}

// releaseThenTake returns the one way for holder to precede taker, or none.
func releaseThenTake(holder, taker claimSpan) [][]edge {
	switch {
	case holder.to == never || taker.from == atStart:
		return nil
	case holder.to == taker.from:
		return [][]edge{nil}
	}
	why := cause{rule: releaseFirst, first: holder.object, second: taker.object, subject: string(holder.claim.Slot)}
	return [][]edge{{{from: holder.to, to: taker.from, cause: why}}}
}

func (l *layout) clash(slot Slot, holder, taker span) conflict {
	if taker.from == atStart {
		holder, taker = taker, holder
	}
	detail := fmt.Sprintf("%s wants %s, which %s holds; choose another, or have the holder release it", l.id(taker.object), slot, l.id(holder.object))
	return conflict{
		&RefusalError{Kind: Clash, Objects: []ID{l.id(taker.object), l.id(holder.object)}, Detail: detail},
		[]int{holder.object, taker.object},
	}
}

// narrowGaps holds each release of a serving slot back until all else that its
// taker waits for is done.
func (l *layout) narrowGaps() {
	l.findHandovers()
	for _, h := range l.handover {
		inGap := l.descendants(h.release)
		seen := map[int]bool{h.release: true, h.acquire: true}
		for queue := []int{h.acquire}; len(queue) > 0; queue = queue[1:] {
			for _, e := range l.into[queue[0]] {
				before := l.edges[e].from
				if seen[before] {
					continue
				}
				seen[before] = true
				if inGap[before] {
					queue = append(queue, before)
				} else {
					l.link(edge{from: before, to: h.release, cause: h.cause})
				}
			}
		}
	}
}

// findHandovers replays each slot, and notes where a serving holder leaves it
// empty for another owner.
func (l *layout) findHandovers() {
	found := map[[2]int]int{}
	for _, s := range l.facts.slots {
		if !s.contested() {
			continue
		}
		for _, holder := range s.holders {
			taker, ok := l.successor(s, holder)
			if !ok {
				continue
			}
			steps := [2]int{holder.to, taker.from}
			at, known := found[steps]
			if !known {
				at = len(l.handover)
				found[steps] = at
				l.handover = append(l.handover, l.newHandover(holder, taker))
			}
			hazard := &l.handover[at].hazard
			hazard.Hosts = appendNew(hazard.Hosts, holder.claim.Host)
			hazard.Paths = appendNew(hazard.Paths, holder.claim.Path)
		}
	}
}

// successor finds who takes the slot after a serving holder has left it empty.
func (l *layout) successor(s *slotSpans, holder claimSpan) (taker claimSpan, ok bool) {
	if !holder.claim.Serving || holder.to == never {
		return taker, false
	}
	released := l.rank[holder.to]
	for _, other := range s.holders {
		begun := other.from == atStart || l.rank[other.from] <= released
		if begun && (other.to == never || l.rank[other.to] > released) {
			return taker, false
		}
		if !begun && (!ok || l.rank[other.from] < l.rank[taker.from]) {
			taker, ok = other, true
		}
	}
	return taker, ok && taker.claim.Owner != holder.claim.Owner
}

func (l *layout) newHandover(holder, taker claimSpan) handover {
	slot := string(holder.claim.Slot)
	return handover{
		release: holder.to,
		acquire: taker.from,
		cause:   cause{rule: takerReady, first: taker.object, second: holder.object, subject: slot},
		hazard: Hazard{
			Kind:    TrafficGap,
			Objects: slices.Compact([]ID{l.id(holder.object), l.id(taker.object)}),
			Reason:  "nothing serves " + slot + " between its release and its taking",
		},
	}
}

func appendNew(list []string, value string) []string {
	if value == "" || slices.Contains(list, value) {
		return list
	}
	return append(list, value)
}
