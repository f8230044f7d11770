package frontdoor

import (
	"slices"

	"github.com/interlock/interlock/graph"
	"github.com/interlock/interlock/provider"
)

// awaitUpdatedOrigins holds back the writes for which Azure wants an enabled origin in a group, if all
// that stay enabled are updated. One whose update has failed does not count, and the write would be refused.
//
// A refused write harms nothing, so where the update must itself come later, the write goes ahead.
func (s *site) awaitUpdatedOrigins() {
	updates := map[graph.Condition][]*node{}
	for _, group := range s.all(groupKind) {
		updates[group.hasOrigin()] = group.updatedOrigins()
	}
	for _, n := range s.nodes {
		var paths [][]provider.Step
		for _, path := range n.Paths {
			held, differs := slices.Clone(path), false
			for i, step := range path {
				for _, condition := range n.countsOn(step) {
					if origins := updates[condition]; len(origins) > 0 {
						held[i].Facts, differs = held[i].With(needsOf((*node).finished, origins...)), true
					}
				}
			}
			if differs {
				paths = append(paths, held)
			}
			paths = append(paths, path)
		}
		n.Paths = paths
	}
}

// countsOn lists what must hold when a step is sent. Azure takes an origin away only while another is
// enabled, and one that has failed may have stayed enabled.
func (n *node) countsOn(step provider.Step) (conditions []graph.Condition) {
	if n.kind == originKind && (n.enabledIn(n.Live) || n.live.in("Failed")) && !n.enabledIn(step.Facts) {
		conditions = append(conditions, n.parent.hasOrigin())
	}
	for _, need := range step.Needs {
		conditions = append(conditions, need.Condition)
	}
	return conditions
}

// updatedOrigins lists the origins of a group that are enabled on both sides, unless one of them is left alone.
func (n *node) updatedOrigins() (updated []*node) {
	for _, origin := range n.children {
		switch step := origin.step(); {
		case !origin.enabledIn(origin.Live):
		case step == nil:
			return nil
		case origin.enabledIn(step.Facts):
			updated = append(updated, origin)
		}
	}
	return updated
}

func (n *node) enabledIn(state graph.Facts) bool {
	return slices.Contains(state.Gives, n.parent.hasOrigin())
}
