package executor

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"
)

const nominalEstimate = time.Second

func (s *Step) usual() time.Duration {
	if s.Estimate <= 0 {
		return nominalEstimate
	}
	return s.Estimate
}

// link checks the steps and joins them into a graph of tasks. It reports every
// problem with single steps at once, and otherwise one cycle.
func link(steps []Step, toRun bool) ([]*task, error) {
	var problems []error
	problem := func(format string, args ...any) {
		problems = append(problems, fmt.Errorf("executor: "+format, args...))
	}
	tasks := make([]*task, len(steps))
	byID := make(map[StepID]*task, len(steps))
	ofKind := map[string]int{}
	for i := range steps {
		step := &steps[i]
		tasks[i] = &task{step: step, order: i, turn: ofKind[step.Kind], result: StepResult{ID: step.ID}}
		ofKind[step.Kind]++
		switch {
		case step.ID == "":
			problem("step at index %d has no ID", i)
		case byID[step.ID] != nil:
			problem("step ID %q is used more than once", step.ID)
		default:
			byID[step.ID] = tasks[i]
		}
		if toRun && step.Run == nil {
			problem("step %q has no Run", step.ID)
		}
		if step.Wait && len(step.Locks) > 0 {
			problem("step %q is a wait, and cannot hold locks", step.ID)
		}
	}
	for _, t := range tasks {
		for i, id := range slices.Concat(t.step.After, t.step.Releases) {
			before := byID[id]
			if before == nil {
				problem("step %q comes after unknown step %q", t.step.ID, id)
				continue
			}
			if !endsWith(before.next, t) {
				before.next, t.prev = append(before.next, t), append(t.prev, before)
				t.unmet++
			}
			if i >= len(t.step.After) && !endsWith(before.acquires, t) {
				before.acquires, t.releases = append(before.acquires, t), append(t.releases, before)
				before.unsettled++
			}
		}
	}
	if len(problems) > 0 {
		return nil, errors.Join(problems...)
	}
	return tasks, measurePaths(tasks)
}

// endsWith spots a repeated edge, since one task's edges are added together.
func endsWith(list []*task, t *task) bool { return len(list) > 0 && list[len(list)-1] == t }

// measurePaths sets each task's path, working back from the ends of the graph.
func measurePaths(tasks []*task) error {
	unmeasured := make([]int, len(tasks)) // each task's dependants that have no path yet
	var sorted []*task
	for i, t := range tasks {
		if unmeasured[i] = len(t.next); unmeasured[i] == 0 {
			sorted = append(sorted, t)
		}
	}
	for i := 0; i < len(sorted); i++ {
		t := sorted[i]
		t.path += min(t.step.usual(), math.MaxInt64-t.path)
		for _, before := range t.prev {
			before.path = max(before.path, t.path)
			if unmeasured[before.order]--; unmeasured[before.order] == 0 {
				sorted = append(sorted, before)
			}
		}
	}
	if len(sorted) == len(tasks) {
		return nil
	}
	return cycleError(tasks, func(t *task) bool { return unmeasured[t.order] > 0 })
}

// cycleError names one cycle. Every stuck task has a stuck dependant, so a walk
// among them must come round.
func cycleError(tasks []*task, stuck func(*task) bool) error {
	var walk []string
	seenAt := make(map[*task]int)
	for t := tasks[slices.IndexFunc(tasks, stuck)]; ; t = t.next[slices.IndexFunc(t.next, stuck)] {
		walk = append(walk, fmt.Sprintf("%q", t.step.ID))
		if start, seen := seenAt[t]; seen {
			return fmt.Errorf("executor: steps form a cycle: %s", strings.Join(walk[start:], " before "))
		}
		seenAt[t] = len(walk) - 1
	}
}
