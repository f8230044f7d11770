package graph

import (
	"cmp"
	"fmt"
	"math"
	"slices"
)

// ledger tracks one quota while the steps are played through.
type ledger struct {
	quota      Quota
	limit      int
	live, rise int // the use now, and the sum of all increases

	headroom int      // negative while the use is over the limit
	repaid   []change // the frees that brought it back within the limit
	freed    []change // frees that no taker has spent yet
	spare    int      // their sum
	blocked  nodeHeap
}

// change is one step's net effect on one quota.
type change struct {
	ledger       *ledger
	node, object int
	amount       int
}

// orderQuotas applies the fourth rule. It plays the steps through, putting off
// each that takes quota until nothing else can run, and pays for it from the
// headroom or else from an earlier free, which it must then follow.
func (l *layout) orderQuotas() []conflict {
	ledgers, changes := l.tightQuotas()
	if len(ledgers) == 0 {
		return nil
	}
	p := newQuotaPlay(l, ledgers, changes)
	p.run()
	if len(p.order) < len(l.nodes) {
		return p.conflicts()
	}
	for _, e := range p.found {
		l.link(e)
	}
	l.setRank(p.order)
	return nil
}

// tightQuotas finds the quotas that some order could exceed, and each node's changes to them.
func (l *layout) tightQuotas() (tight []*ledger, changes [][]change) {
	byQuota := map[Quota]*ledger{}
	var ledgers []*ledger
	changes = make([][]change, len(l.nodes))
	record := func(node, object int, uses []Use, sign int) {
		for _, use := range uses {
			limit, capped := l.in.Limits[use.Quota]
			if !capped {
				continue
			}
			if byQuota[use.Quota] == nil {
				byQuota[use.Quota] = &ledger{quota: use.Quota, limit: limit}
				ledgers = append(ledgers, byQuota[use.Quota])
			}
			at := slices.IndexFunc(changes[node], func(c change) bool { return c.ledger.quota == use.Quota })
			if at < 0 {
				at = len(changes[node])
				changes[node] = append(changes[node], change{ledger: byQuota[use.Quota], node: node, object: object})
			}
			changes[node][at].amount += sign * use.Amount
		}
	}
	for _, o := range l.moving {
		t, before := l.tracks[o], l.in.Objects[o].Live.Uses
		for s := range t.path {
			record(t.nodes[s], o, before, -1)
			record(t.nodes[s], o, t.path[s].Uses, +1)
			before = t.path[s].Uses
		}
	}
	for o := range l.in.Objects {
		for _, use := range l.in.Objects[o].Live.Uses {
			if q := byQuota[use.Quota]; q != nil {
				q.live += use.Amount
			}
		}
	}
	for _, list := range changes {
		for _, c := range list {
			c.ledger.rise += max(c.amount, 0)
		}
	}
	roomy := func(q *ledger) bool { return q.rise == 0 || q.live+q.rise <= q.limit }
	for n := range changes {
		changes[n] = slices.DeleteFunc(changes[n], func(c change) bool { return c.amount == 0 || roomy(c.ledger) })
	}
	return slices.DeleteFunc(ledgers, roomy), changes
}

type quotaPlay struct {
	*layout
	ledgers []*ledger
	changes [][]change
	// payoff is the rank of the first free that each node leads to.
	payoff  []int
	waiting []int
	ready   nodeHeap
	order   []int
	found   []edge
}

func newQuotaPlay(l *layout, ledgers []*ledger, changes [][]change) *quotaPlay {
	p := &quotaPlay{layout: l, ledgers: ledgers, changes: changes, payoff: make([]int, len(l.nodes)), waiting: make([]int, len(l.nodes))}
	for _, n := range slices.Backward(l.sorted()) {
		p.payoff[n] = math.MaxInt
		if slices.ContainsFunc(changes[n], func(c change) bool { return c.amount < 0 }) {
			p.payoff[n] = l.rank[n]
		}
		for _, e := range l.out[n] {
			p.payoff[n] = min(p.payoff[n], p.payoff[l.edges[e].to])
		}
	}
	// Takers that lead to the same free go together, and those that lead to none go last.
	urgency := func(n int) int {
		if slices.ContainsFunc(changes[n], func(c change) bool { return c.amount > 0 }) {
			return p.payoff[n]
		}
		return -1
	}
	p.ready.less = func(a, b int) bool { return cmp.Or(cmp.Compare(urgency(a), urgency(b)), a-b) < 0 }
	for _, q := range ledgers {
		q.headroom, q.blocked.less = q.limit-q.live, p.ready.less
	}
	for n := range l.nodes {
		if p.waiting[n] = len(l.into[n]); p.waiting[n] == 0 {
			p.ready.add(n)
		}
	}
	return p
}

// run plays steps until none is left that fits.
func (p *quotaPlay) run() {
	for played := -1; played < len(p.order); {
		played = len(p.order)
		for _, q := range p.ledgers {
			p.wake(q, q.blocked.Len())
		}
		for p.ready.Len() > 0 {
			n := p.ready.take()
			short := slices.IndexFunc(p.changes[n], func(c change) bool { return c.amount > max(c.ledger.headroom, 0)+c.ledger.spare })
			if short >= 0 {
				p.changes[n][short].ledger.blocked.add(n)
			} else {
				p.play(n)
			}
		}
	}
}

func (p *quotaPlay) wake(q *ledger, count int) {
	for ; count > 0 && q.blocked.Len() > 0; count-- {
		p.ready.add(q.blocked.take())
	}
}

func (p *quotaPlay) play(n int) {
	p.order = append(p.order, n)
	for _, c := range p.changes[n] {
		if c.amount > 0 {
			p.take(c)
		} else {
			p.free(c)
		}
	}
	for _, e := range p.out[n] {
		next := p.edges[e].to
		if p.waiting[next]--; p.waiting[next] == 0 {
			p.ready.add(next)
		}
	}
}

func (p *quotaPlay) free(c change) {
	q := c.ledger
	c.amount = -c.amount
	if debt := min(-q.headroom, c.amount); debt > 0 {
		q.headroom, c.amount = q.headroom+debt, c.amount-debt
		q.repaid = append(q.repaid, c)
	}
	if c.amount > 0 {
		q.freed, q.spare = append(q.freed, c), q.spare+c.amount
		p.wake(q, c.amount)
	}
}

func (p *quotaPlay) take(c change) {
	q := c.ledger
	follow := func(free change) {
		p.found = append(p.found, edge{from: free.node, to: c.node, cause: cause{rule: freeFirst, first: free.object, second: c.object, subject: string(q.quota)}})
	}
	for _, free := range q.repaid {
		follow(free)
	}
	fromHeadroom := min(c.amount, q.headroom)
	q.headroom -= fromHeadroom
	for owed := c.amount - fromHeadroom; owed > 0; {
		free := &q.freed[0]
		follow(*free)
		spent := min(owed, free.amount)
		owed, q.spare, free.amount = owed-spent, q.spare-spent, free.amount-spent
		if free.amount == 0 {
			q.freed = q.freed[1:]
		}
	}
}

// conflicts describes each quota that left steps blocked. It blames those steps, the
// frees that they lead to, and what ties the first to its free: another path for one
// of them may make room earlier.
func (p *quotaPlay) conflicts() []conflict {
	net, unreached := map[*ledger]int{}, map[*ledger][]int{}
	for n, list := range p.changes {
		for _, c := range list {
			if net[c.ledger] += c.amount; c.amount < 0 && p.waiting[n] > 0 {
				unreached[c.ledger] = append(unreached[c.ledger], c.object)
			}
		}
	}
	var conflicts []conflict
	for _, q := range p.ledgers {
		if q.blocked.Len() == 0 {
			continue
		}
		first := p.nodes[q.blocked.nodes[0]].moves[0].object
		final, blamed := q.live+net[q], unreached[q]
		for _, n := range q.blocked.nodes {
			for _, m := range p.nodes[n].moves {
				blamed = append(blamed, m.object)
			}
		}
		for _, e := range p.chainToFree(q) {
			blamed = p.blame(blamed, e.cause)
		}
		detail := fmt.Sprintf("%s needs room in %s: the limit is %d, and %d are in use. The new must exist before the old can go, so free some in an apply of their own, or raise the limit",
			p.id(first), q.quota, q.limit, q.live)
		if final > q.limit {
			detail = fmt.Sprintf("%s would be %d, and the limit is %d; declare fewer, or raise the limit", q.quota, final, q.limit)
			blamed = nil // every path ends in the same wanted state
		}
		conflicts = append(conflicts, conflict{&RefusalError{Kind: NoHeadroom, Objects: []ID{p.id(first)}, Detail: detail}, blamed})
	}
	return conflicts
}

// chainToFree returns the fewest edges from a quota's first blocked step to one that frees it.
func (p *quotaPlay) chainToFree(q *ledger) []edge {
	start := q.blocked.nodes[0]
	reached, via := p.forward(start, func(int) bool { return true })
	for _, n := range reached[1:] {
		if slices.ContainsFunc(p.changes[n], func(c change) bool { return c.ledger == q && c.amount < 0 }) {
			return p.trace(via, start, n)
		}
	}
	return nil
}
