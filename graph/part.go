package graph

import "slices"

// Only returns the part of the plan that moves the picked objects, with all that
// those steps wait for. A harm that the part begins, it also ends.
func (p *Plan) Only(picked func(ID) bool) *Plan {
	return p.subset(p.closure(picked, p.requirements()), true)
}

// Without returns the plan less the steps that move the picked objects, and less
// all that wait for those. A harm that the part could not end, it does not begin.
func (p *Plan) Without(picked func(ID) bool) *Plan {
	requiredBy := make([][]int, len(p.Steps))
	for step, required := range p.requirements() {
		for _, other := range required {
			requiredBy[other] = append(requiredBy[other], step)
		}
	}
	return p.subset(p.closure(picked, requiredBy), false)
}

// requirements lists, for each step, the steps that a part must have if it has that one.
func (p *Plan) requirements() [][]int {
	last := map[ID]int{}
	for i, step := range p.Steps {
		for _, m := range step.Moves {
			last[m.Object] = i
		}
	}
	required := make([][]int, len(p.Steps))
	for i, step := range p.Steps {
		for _, e := range step.After {
			required[i] = append(required[i], e.Step)
		}
		for _, release := range step.Releases {
			required[release] = append(required[release], i)
		}
		if len(step.Hazards) > 0 {
			for _, m := range step.Moves {
				required[i] = append(required[i], last[m.Object])
			}
		}
	}
	return required
}

func (p *Plan) closure(picked func(ID) bool, next [][]int) []bool {
	marked := make([]bool, len(p.Steps))
	var queue []int
	for i, step := range p.Steps {
		if slices.ContainsFunc(step.Moves, func(m Move) bool { return picked(m.Object) }) {
			queue = append(queue, i)
		}
	}
	for ; len(queue) > 0; queue = queue[1:] {
		if !marked[queue[0]] {
			marked[queue[0]] = true
			queue = append(queue, next[queue[0]]...)
		}
	}
	return marked
}

func (p *Plan) subset(marked []bool, keep bool) *Plan {
	part := &Plan{Fallbacks: p.Fallbacks, Partial: true}
	position := make([]int, len(p.Steps))
	for i, step := range p.Steps {
		if marked[i] != keep {
			continue
		}
		step.After, step.Releases = slices.Clone(step.After), slices.Clone(step.Releases)
		for e := range step.After {
			step.After[e].Step = position[step.After[e].Step]
		}
		for r := range step.Releases {
			step.Releases[r] = position[step.Releases[r]]
		}
		position[i] = len(part.Steps)
		part.Steps = append(part.Steps, step)
	}
	return part
}
