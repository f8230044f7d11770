package graph

import "slices"

// pathSearch chooses each object's path. It remembers every combination that met
// a conflict, and moves to the least harmful one that avoids them all.
//
// A dial is one decision, and 0 is its usual setting. The dials after the objects'
// own switch a fallback batch on with 1. Dial o picks among those of object o's
// paths that join exactly the batches which are on.
type pathSearch struct {
	objects  []Object
	flexible []int               // objects that have fallbacks
	givers   map[Condition][]int // those of them that give a condition on some path
	batches  map[int][]batchOffer
	harm     map[int]int // of switching each batch on

	dials    map[int]int
	deadEnds []deadEnd
	work     int // counted against pathWork
}

// batchOffer is a batch that an object joins only as a fallback.
type batchOffer struct {
	dial int
	name string
}

type setting struct{ dial, value int }

type turn struct {
	setting
	harm int
}

// deadEnd is settings that must not all hold at once.
type deadEnd struct {
	settings []setting
	turns    []turn        // the single changes that leave it, least harmful first
	refusal  *RefusalError // nil if no path of some object joins just the batches that are on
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
			for i := range path {
				s.noteGiver(o, path[i].Gives)
				batch := path[i].Batch
				if batch == "" || slices.ContainsFunc(paths[:p], func(earlier Path) bool { return earlier.joins(batch) }) || p == 0 {
					continue
				}
				dial, known := batchDials[batch]
				if !known {
					dial = len(objects) + len(batchDials)
					batchDials[batch] = dial
				}
				s.batches[o] = append(s.batches[o], batchOffer{dial, batch})
				s.harm[dial] = max(s.harm[dial], harmOf(paths, p))
			}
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

// harmOf ranks a path: by its place in the list, and above all by having a hazard that the usual path has not.
// Neighbours with the same steps share a place, so offering a path twice does not make the later ones look worse.
func harmOf(paths []Path, index int) int {
	place := 0
	for i := range index {
		if !slices.EqualFunc(paths[i], paths[i+1], func(a, b State) bool { return a.Name == b.Name }) {
			place++
		}
	}
	harm, usual := 1<<min(2*place, 16), paths[0].hazards()
	for _, hazard := range paths[index].hazards() {
		if !slices.Contains(usual, hazard) {
			return harm + 1<<20
		}
	}
	return harm
}

func (p Path) hazards() (texts []string) {
	for _, state := range p {
		for _, hazard := range state.Hazards {
			texts = append(texts, hazard.String())
		}
	}
	return texts
}

// fitting lists the object's paths that join exactly the batches which are on.
func (s *pathSearch) fitting(object int) (paths []int) {
	for p, path := range s.objects[object].Paths {
		if !slices.ContainsFunc(s.batches[object], func(b batchOffer) bool { return path.joins(b.name) != (s.dials[b.dial] == 1) }) {
			paths = append(paths, p)
		}
	}
	return paths
}

func (s *pathSearch) pathOf(object int) int {
	if len(s.dials) == 0 || len(s.objects[object].Paths) < 2 {
		return 0
	}
	paths := s.fitting(object)
	return paths[min(s.dials[object], len(paths)-1)]
}

// ruleOut records that the objects must not all keep their present paths.
func (s *pathSearch) ruleOut(objects []int, refusal *RefusalError) {
	end := deadEnd{refusal: refusal}
	seen := map[int]bool{}
	for _, o := range objects {
		for _, offer := range s.batches[o] {
			if seen[offer.dial] {
				continue
			}
			seen[offer.dial] = true
			if end.settings = append(end.settings, setting{offer.dial, s.dials[offer.dial]}); s.dials[offer.dial] == 0 {
				end.turns = append(end.turns, turn{setting{offer.dial, 1}, s.harm[offer.dial]})
			}
		}
		paths := s.fitting(o)
		if len(paths) < 2 {
			continue
		}
		end.settings = append(end.settings, setting{o, s.dials[o]})
		for value := 1; s.dials[o] == 0 && value < len(paths); value++ {
			end.turns = append(end.turns, turn{setting{o, value}, harmOf(s.objects[o].Paths, paths[value])})
		}
	}
	slices.SortStableFunc(end.turns, func(a, b turn) int { return a.harm - b.harm })
	s.deadEnds = append(s.deadEnds, end)
}

// avoid turns the dials away from the conflicts, or returns those that no setting escapes.
func (s *pathSearch) avoid(conflicts []conflict) (refusals []error) {
	known := len(s.deadEnds)
	for _, c := range conflicts {
		s.ruleOut(distinct(c.blamed), c.refusal)
	}
	for known < len(s.deadEnds) && len(refusals) == 0 {
		for _, cluster := range s.clusters() {
			if cluster[len(cluster)-1] < known {
				continue
			}
			if refusal := s.escape(cluster); refusal != nil {
				refusals = append(refusals, refusal)
			}
		}
		known = len(s.deadEnds)
		for _, o := range s.flexible {
			if len(s.batches[o]) > 1 && len(s.fitting(o)) == 0 {
				s.ruleOut([]int{o}, nil)
			}
		}
	}
	return refusals
}

// clusters groups the dead ends that share dials, each group in the order met.
func (s *pathSearch) clusters() [][]int {
	byDial := map[int][]int{}
	for i, end := range s.deadEnds {
		s.work += 1 + len(end.settings)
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
