package graph

import (
	"fmt"
	"iter"
	"slices"
)

// givers sorts the spans that give one condition by how they begin and end.
type givers struct {
	condition Condition
	going     []span // live now, and ending
	coming    []span // beginning, and staying
	passing   []span // beginning and ending
}

// orderNeeds applies the first two rules: each need is covered from end to end.
func (l *layout) orderNeeds() []conflict {
	var conflicts []conflict
	for _, c := range l.facts.conditions {
		if len(c.needers) == 0 || slices.ContainsFunc(c.givers, func(g span) bool { return g.from == atStart && g.to == never }) {
			continue
		}
		g := &givers{condition: c.condition}
		for _, giver := range c.givers {
			switch {
			case giver.from == atStart:
				g.going = append(g.going, giver)
			case giver.to == never:
				g.coming = append(g.coming, giver)
			default:
				g.passing = append(g.passing, giver)
			}
		}
		for _, need := range c.needers {
			if need.from == atStart && len(g.going) == 0 {
				// It is unmet already, which only the live state is excused.
				if need.last == 0 {
					continue
				}
				need.from = l.tracks[need.object].nodes[0]
			}
			if len(c.givers) == 0 || need.to == never && len(g.coming) == 0 {
				conflicts = append(conflicts, l.unmet(need.span, g))
				continue
			}
			if need.linger > 0 && need.to != never {
				need.to = l.lingerNode(move{need.object, need.last}, need.linger)
			}
			needer := need.object
			l.require(g.covers(need.span), func() []int { return l.blameNeed(nil, needer, c.condition) })
		}
	}
	return conflicts
}

func (l *layout) unmet(need span, g *givers) conflict {
	needer := need.object
	refusal := &RefusalError{Kind: Unmet, Objects: []ID{l.id(needer)}}
	for _, giver := range slices.Concat(g.going, g.passing) {
		refusal.Objects = append(refusal.Objects, l.id(giver.object))
	}
	refusal.Detail = fmt.Sprintf("%s needs %q, which nothing gives", l.id(needer), g.condition)
	if gone := refusal.Objects[1:]; len(gone) > 0 {
		refusal.Detail = fmt.Sprintf("%s still needs %q, which the change to %s would end; remove that need first, or keep what gives it",
			l.id(needer), g.condition, joinIDs(gone))
	}
	blamed := l.blameNeed(nil, needer, g.condition)
	if need.to == never {
		// Only a giver that stays can help.
		blamed = slices.DeleteFunc(blamed, func(o int) bool { return o != needer && !canEndGiving(&l.in.Objects[o], g.condition) })
	}
	return conflict{refusal, blamed}
}

func canEndGiving(object *Object, condition Condition) bool {
	return slices.ContainsFunc(object.Paths, func(path Path) bool {
		if len(path) == 0 {
			return slices.Contains(object.Live.Gives, condition)
		}
		return slices.Contains(path[len(path)-1].Gives, condition)
	})
}

// covers yields the edges of each relay of givers that covers a need, shortest
// first. The first runner starts before the need does, each next one starts
// before the previous ends, and the last outlives the need.
func (g *givers) covers(need span) iter.Seq[[]edge] {
	return func(yield func([]edge) bool) {
		for length := 1; length <= len(g.passing)+2; length++ {
			if !g.relay(need, make([]span, 0, length), length, yield) {
				return
			}
		}
	}
}

func (g *givers) relay(need span, runners []span, length int, yield func([]edge) bool) bool {
	if len(runners) == length {
		return yield(g.relayEdges(need, runners))
	}
	first, last := len(runners) == 0, len(runners) == length-1
	mayEnd := !last || need.to != never
	mayBegin := !first || need.from != atStart
	var pools [3][]span
	if last && mayBegin {
		pools[0] = g.coming
	}
	if first && mayEnd {
		pools[1] = g.going
	}
	if mayBegin && mayEnd {
		pools[2] = g.passing
	}
	for _, pool := range pools {
		for _, runner := range pool {
			if !slices.Contains(runners, runner) && !g.relay(need, append(runners, runner), length, yield) {
				return false
			}
		}
	}
	return true
}

func (g *givers) relayEdges(need span, runners []span) []edge {
	var edges []edge
	add := func(from, to int, rule edgeRule, first, second int) {
		if from != atStart && to != never && from != to {
			edges = append(edges, edge{from: from, to: to, cause: cause{rule, first, second, string(g.condition), need.object}})
		}
	}
	add(runners[0].from, need.from, giverFirst, runners[0].object, need.object)
	for i, next := range runners[1:] {
		add(next.from, runners[i].to, nextGiverFirst, next.object, runners[i].object)
	}
	last := runners[len(runners)-1]
	add(need.to, last.to, neederFirst, need.object, last.object)
	return edges
}
