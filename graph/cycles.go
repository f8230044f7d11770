package graph

// shortestCycleWork bounds the nodes visited in looking for a knot's shortest
// cycle. Past it, the shortest so far stands.
const shortestCycleWork = 1 << 18

// findCycles returns the shortest cycle of each knot of edges that every order
// must have. With none, it sets rank.
func (l *layout) findCycles() []conflict {
	if order := l.sorted(); len(order) == len(l.nodes) {
		l.setRank(order)
		return nil
	}
	var conflicts []conflict
	knots, knotOf := l.knots()
	for _, knot := range knots {
		var shortest []edge
		work := 0
		for _, start := range knot {
			reached, via := l.forward(start, func(n int) bool { return knotOf[n] == knotOf[start] })
			if cycle := l.trace(via, start, start); shortest == nil || len(cycle) < len(shortest) {
				shortest = cycle
			}
			if work += len(reached); len(shortest) == 2 || work > shortestCycleWork {
				break
			}
		}
		conflicts = append(conflicts, l.cycleConflict(shortest))
	}
	return conflicts
}

// knots finds the strongly connected components of two or more nodes (Tarjan's
// method), and labels every node with its component.
func (d *dag) knots() (knots [][]int, knotOf []int) {
	visited, low := make([]int, len(d.out)), make([]int, len(d.out))
	knotOf = make([]int, len(d.out))
	var stack []int
	clock := 0
	var visit func(n int)
	visit = func(n int) {
		clock++
		visited[n], low[n] = clock, clock
		base := len(stack)
		stack = append(stack, n)
		for _, e := range d.out[n] {
			next := d.edges[e].to
			if visited[next] == 0 {
				visit(next)
			}
			if knotOf[next] == 0 {
				low[n] = min(low[n], low[next])
			}
		}
		if low[n] != visited[n] {
			return
		}
		for _, member := range stack[base:] {
			knotOf[member] = visited[n]
		}
		if len(stack)-base > 1 {
			knots = append(knots, distinct(append([]int(nil), stack[base:]...)))
		}
		stack = stack[:base]
	}
	for n := range d.out {
		if visited[n] == 0 {
			visit(n)
		}
	}
	return knots, knotOf
}
