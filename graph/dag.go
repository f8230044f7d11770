package graph

import (
	"container/heap"
	"slices"
)

type edge struct {
	from, to int
	cause    cause
	// chosenBy is one more than the index of the choice that added the edge, and
	// 0 for an edge that every order has.
	chosenBy int
}

// dag is a directed graph whose edges form a stack, so that a search can take them back.
type dag struct {
	edges     []edge
	out, into [][]int // indexes into edges
	// rank is a topological order. It is valid from a successful findCycles on,
	// for as long as edges are added through insert.
	rank []int
}

func (d *dag) grow() int {
	d.out, d.into = append(d.out, nil), append(d.into, nil)
	return len(d.out) - 1
}

// link adds an edge unchecked. A step is never ordered against itself: its effects are simultaneous.
func (d *dag) link(e edge) {
	if e.from == e.to {
		return
	}
	d.out[e.from] = append(d.out[e.from], len(d.edges))
	d.into[e.to] = append(d.into[e.to], len(d.edges))
	d.edges = append(d.edges, e)
}

// truncate takes back all edges but the first n.
func (d *dag) truncate(n int) {
	for _, e := range slices.Backward(d.edges[n:]) {
		d.out[e.from] = d.out[e.from][:len(d.out[e.from])-1]
		d.into[e.to] = d.into[e.to][:len(d.into[e.to])-1]
	}
	d.edges = d.edges[:n]
}

// insert adds an edge and mends rank (Pearce and Kelly's method), or returns the
// shortest cycle that the edge would close.
func (d *dag) insert(e edge) (cycle []edge) {
	low, high := d.rank[e.to], d.rank[e.from]
	if low < high {
		later, via := d.forward(e.to, func(n int) bool { return d.rank[n] <= high })
		if _, closes := via[e.from]; closes {
			return append(d.trace(via, e.to, e.from), e)
		}
		earlier := []int{e.from}
		seen := map[int]bool{e.from: true}
		for i := 0; i < len(earlier); i++ {
			for _, in := range d.into[earlier[i]] {
				if n := d.edges[in].from; !seen[n] && d.rank[n] > low {
					seen[n] = true
					earlier = append(earlier, n)
				}
			}
		}
		d.rerank(earlier, later)
	}
	d.link(e)
	return nil
}

// rerank deals the ranks of both sets out again, to all of earlier first.
func (d *dag) rerank(earlier, later []int) {
	byRank := func(a, b int) int { return d.rank[a] - d.rank[b] }
	slices.SortFunc(earlier, byRank)
	slices.SortFunc(later, byRank)
	nodes := slices.Concat(earlier, later)
	ranks := make([]int, len(nodes))
	for i, n := range nodes {
		ranks[i] = d.rank[n]
	}
	slices.Sort(ranks)
	for i, n := range nodes {
		d.rank[n] = ranks[i]
	}
}

// forward walks breadth first from start. It returns the nodes reached, and the
// edge by which each was first entered; start has one only if it is on a cycle.
func (d *dag) forward(start int, within func(node int) bool) (reached []int, via map[int]int) {
	reached, via = []int{start}, map[int]int{}
	for i := 0; i < len(reached); i++ {
		for _, e := range d.out[reached[i]] {
			n := d.edges[e].to
			if _, seen := via[n]; seen || !within(n) {
				continue
			}
			via[n] = e
			if n == start {
				return reached, via
			}
			reached = append(reached, n)
		}
	}
	return reached, via
}

// trace lists the edges by which forward went from start to end.
func (d *dag) trace(via map[int]int, start, end int) []edge {
	path := []edge{d.edges[via[end]]}
	for n := path[0].from; n != start; n = path[len(path)-1].from {
		path = append(path, d.edges[via[n]])
	}
	slices.Reverse(path)
	return path
}

// sorted lists the nodes in topological order, lowest first among those that are
// ready. Nodes on or behind a cycle are missing.
func (d *dag) sorted() []int {
	waiting := make([]int, len(d.into))
	order := make([]int, 0, len(d.into))
	for n := range d.into {
		waiting[n] = len(d.into[n])
	}
	// The scan takes nodes in turn; only those that it had to pass go through the heap.
	passed := &nodeHeap{less: func(a, b int) bool { return a < b }}
	for scan := range d.into {
		if waiting[scan] == 0 {
			passed.add(scan)
		}
		for passed.Len() > 0 {
			n := passed.take()
			order = append(order, n)
			for _, e := range d.out[n] {
				next := d.edges[e].to
				if waiting[next]--; waiting[next] == 0 && next < scan {
					passed.add(next)
				}
			}
		}
	}
	return order
}

func (d *dag) setRank(order []int) {
	d.rank = make([]int, len(order))
	for i, n := range order {
		d.rank[n] = i
	}
}

// nodeHeap is a priority queue of nodes, used through add and take.
type nodeHeap struct {
	nodes []int
	less  func(a, b int) bool
}

func (h *nodeHeap) add(n int) { heap.Push(h, n) }
func (h *nodeHeap) take() int { return heap.Pop(h).(int) }

func (h *nodeHeap) Len() int           { return len(h.nodes) }
func (h *nodeHeap) Less(i, j int) bool { return h.less(h.nodes[i], h.nodes[j]) }
func (h *nodeHeap) Swap(i, j int)      { h.nodes[i], h.nodes[j] = h.nodes[j], h.nodes[i] }
func (h *nodeHeap) Push(n any)         { h.nodes = append(h.nodes, n.(int)) }

func (h *nodeHeap) Pop() any {
	n := h.nodes[len(h.nodes)-1]
	h.nodes = h.nodes[:len(h.nodes)-1]
	return n
}
