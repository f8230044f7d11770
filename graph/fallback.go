package graph

import (
	"maps"
	"math"
	"slices"
)

const (
	// polishWork bounds the search for less harm once some way out is known.
	polishWork = 1 << 12
	// escapeWork bounds the search for any way out.
	escapeWork = 1 << 18
)

// pathSearch chooses each object's path. It remembers every combination that met
// a conflict, and moves to the least harmful one that avoids them all.
//
// A dial is one decision, and 0 is its usual setting. Dial o holds the index of
// object o's path. The dials after those switch a fallback batch on with 1.
type pathSearch struct {
	objects  []Object
	flexible []int               // objects that have fallbacks
	givers   map[Condition][]int // those of them that give a condition on some path
	batches  map[int][]batchOffer
	harm     map[int]int // of switching each batch on

	dials    map[int]int
	deadEnds []deadEnd
}

type batchOffer struct{ dial, path int }

type setting struct{ dial, value int }

// deadEnd is settings that must not all hold at once.
type deadEnd struct {
	settings []setting
	refusal  *RefusalError
}

func newPathSearch(objects []Object) *pathSearch {
	s := &pathSearch{objects: objects, givers: map[Condition][]int{}, batches: map[int][]batchOffer{}, harm: map[int]int{}, dials: map[int]int{}}
	batchDials := map[string]int{}
	for o := range objects {
		paths := objects[o].Paths
		if len(paths) < 2 {
			continue
		}
		s.flexible = append(s.flexible, o)
		s.noteGiver(o, objects[o].Live.Gives)
		for p, path := range paths {
			for _, state := range path {
				s.noteGiver(o, state.Gives)
			}
			at := slices.IndexFunc(path, func(state State) bool { return state.Batch != "" && !paths[0].joins(state.Batch) })
			if at < 0 {
				continue
			}
			dial, known := batchDials[path[at].Batch]
			if !known {
				dial = len(objects) + len(batchDials)
				batchDials[path[at].Batch] = dial
			}
			s.batches[o] = append(s.batches[o], batchOffer{dial, p})
			s.harm[dial] = max(s.harm[dial], harmOf(path, p))
		}
	}
	return s
}

func (s *pathSearch) noteGiver(o int, conditions []Condition) {
	for _, c := range conditions {
		if known := s.givers[c]; len(known) == 0 || known[len(known)-1] != o {
			s.givers[c] = append(known, o)
		}
	}
}

// harmOf ranks a path: by its place in the list, and above all by having a hazard.
func harmOf(path Path, index int) int {
	harm := 1 << min(2*index, 16)
	if slices.ContainsFunc(path, func(s State) bool { return len(s.Hazards) > 0 }) {
		harm += 1 << 20
	}
	return harm
}

func (s *pathSearch) pathOf(object int) int {
	if len(s.dials) == 0 {
		return 0
	}
	for _, offer := range s.batches[object] {
		if s.dials[offer.dial] == 1 {
			return offer.path
		}
	}
	return s.dials[object]
}

// settingsOf appends the settings that put an object on its present path.
func (s *pathSearch) settingsOf(settings []setting, object int) []setting {
	for _, offer := range s.batches[object] {
		if settings = append(settings, setting{offer.dial, s.dials[offer.dial]}); s.dials[offer.dial] == 1 {
			return settings
		}
	}
	if len(s.objects[object].Paths) > 1 {
		settings = append(settings, setting{object, s.dials[object]})
	}
	return settings
}

// avoid turns the dials away from the conflicts, or returns those that no setting escapes.
func (s *pathSearch) avoid(conflicts []conflict) (refusals []error) {
	known := len(s.deadEnds)
	for _, c := range conflicts {
		end := deadEnd{refusal: c.refusal}
		for _, o := range distinct(c.blamed) {
			end.settings = s.settingsOf(end.settings, o)
		}
		s.deadEnds = append(s.deadEnds, end)
	}
	for _, cluster := range s.clusters() {
		if cluster[len(cluster)-1] < known {
			continue
		}
		e := escape{pathSearch: s, cluster: cluster, turned: map[int]int{}, banned: map[setting]bool{}, least: math.MaxInt}
		e.search(0)
		if e.best == nil {
			refusal := s.deadEnds[cluster[0]].refusal
			refusal.GaveUp = refusal.GaveUp || e.work > escapeWork
			refusals = append(refusals, refusal)
			continue
		}
		for _, end := range cluster {
			for _, at := range s.deadEnds[end].settings {
				s.dials[at.dial] = e.best[at.dial]
			}
		}
	}
	return refusals
}

// clusters groups the dead ends that share dials, each group in the order met.
func (s *pathSearch) clusters() [][]int {
	byDial := map[int][]int{}
	for i, end := range s.deadEnds {
		for _, at := range end.settings {
			byDial[at.dial] = append(byDial[at.dial], i)
		}
	}
	var clusters [][]int
	placed := make([]bool, len(s.deadEnds))
	for first := range s.deadEnds {
		if placed[first] {
			continue
		}
		placed[first] = true
		cluster := []int{first}
		for i := 0; i < len(cluster); i++ {
			for _, at := range s.deadEnds[cluster[i]].settings {
				for _, other := range byDial[at.dial] {
					if !placed[other] {
						placed[other] = true
						cluster = append(cluster, other)
					}
				}
				delete(byDial, at.dial)
			}
		}
		clusters = append(clusters, distinct(cluster))
	}
	return clusters
}

// escape is a branch-and-bound search for the least harmful way out of one cluster.
type escape struct {
	*pathSearch
	cluster []int
	turned  map[int]int
	banned  map[setting]bool // tried already by an enclosing call
	best    map[int]int
	least   int
	work    int
}

type turn struct {
	setting
	harm int
}

func (e *escape) search(harm int) {
	e.work++
	at := slices.IndexFunc(e.cluster, func(end int) bool {
		return !slices.ContainsFunc(e.deadEnds[end].settings, func(s setting) bool { return e.turned[s.dial] != s.value })
	})
	if at < 0 {
		e.best, e.least = maps.Clone(e.turned), harm
		return
	}
	turns := e.turns(e.deadEnds[e.cluster[at]])
	for _, t := range turns {
		if harm+t.harm >= e.least || e.work > escapeWork || e.best != nil && e.work > polishWork {
			break
		}
		e.turned[t.dial] = t.value
		e.search(harm + t.harm)
		delete(e.turned, t.dial)
		e.banned[t.setting] = true
	}
	for _, t := range turns {
		delete(e.banned, t.setting)
	}
}

// turns lists the single changes that leave a dead end, least harmful first.
func (e *escape) turns(end deadEnd) []turn {
	var turns []turn
	offer := func(to setting, harm int) {
		if !e.banned[to] && !slices.Contains(turns, turn{to, harm}) {
			turns = append(turns, turn{to, harm})
		}
	}
	for _, at := range end.settings {
		if at.value != 0 {
			continue
		}
		if at.dial >= len(e.objects) {
			offer(setting{at.dial, 1}, e.harm[at.dial])
			continue
		}
		for p, path := range e.objects[at.dial].Paths {
			if p > 0 && !slices.ContainsFunc(e.batches[at.dial], func(b batchOffer) bool { return b.path == p }) {
				offer(setting{at.dial, p}, harmOf(path, p))
			}
		}
	}
	slices.SortStableFunc(turns, func(a, b turn) int { return a.harm - b.harm })
	return turns
}
