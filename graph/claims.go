package graph

import (
	"fmt"
	"iter"
	"slices"
)

// orderClaims applies the third rule: of two owners of a slot, one has gone
// before the other comes.
func (l *layout) orderClaims() []conflict {
	var conflicts []conflict
	for _, s := range l.facts.slots {
		if !s.contested() {
			continue
		}
		for a, b := range s.rivals() {
			if a.from == atStart && b.from == atStart {
				continue
			}
			options := slices.Concat(releaseThenTake(s.slot, a.span, b.span), releaseThenTake(s.slot, b.span, a.span))
			if len(options) == 0 {
				conflicts = append(conflicts, l.clash(s.slot, a.span, b.span))
				continue
			}
			l.require(slices.Values(options), func() []int { return []int{a.object, b.object} })
		}
	}
	return conflicts
}

func (s *slotSpans) contested() bool {
	return slices.ContainsFunc(s.holders, func(h claimSpan) bool { return h.owner != s.holders[0].owner })
}

// rivals yields each pair of holders with different owners, the earlier first. It
// jumps over runs of one owner, so that many who share a slot cost no more than their number.
func (s *slotSpans) rivals() iter.Seq2[*claimSpan, *claimSpan] {
	return func(yield func(a, b *claimSpan) bool) {
		runStart := make([]int, len(s.holders))
		for i := range s.holders {
			later := &s.holders[i]
			if runStart[i] = i; i > 0 && s.holders[i-1].owner == later.owner {
				runStart[i] = runStart[i-1]
			}
			for j := i - 1; j >= 0; j-- {
				if s.holders[j].owner == later.owner {
					j = runStart[j]
				} else if !yield(&s.holders[j], later) {
					return
				}
			}
		}
	}
}

// releaseThenTake returns the one way for holder to precede taker, or none.
func releaseThenTake(slot Slot, holder, taker span) [][]edge {
	switch {
	case holder.to == never || taker.from == atStart:
		return nil
	case holder.to == taker.from:
		return [][]edge{nil}
	}
	why := cause{rule: releaseFirst, first: holder.object, second: taker.object, subject: string(slot)}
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
