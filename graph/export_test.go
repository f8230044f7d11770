package graph

// MeetsDeadEnd reports whether, on the usual paths, some choice has no option
// left unless an earlier one is taken back.
func MeetsDeadEnd(in Input) bool {
	index, _ := indexObjects(in)
	l := newLayout(in, index, newPathSearch(in.Objects))
	l.collectFacts()
	l.orderExplicit()
	if len(l.orderNeeds())+len(l.orderClaims())+len(l.findCycles()) > 0 {
		return false
	}
	for i, c := range l.choices {
		if c.mark = len(l.edges); !l.advance(i) {
			return true
		}
	}
	return false
}
