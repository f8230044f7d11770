package main

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"
)

// shortestPause is longer than either tool takes to start, or leaves between two looks at work that is nearly done.
const shortestPause = 5 * time.Second

// figures is what one command took.
type figures struct {
	usage
	// paused is the sum of the pauses between its requests.
	paused                      time.Duration
	requests, writes, throttled int
}

func figuresOf(u usage, calls []call) figures {
	f := figures{usage: u, requests: len(calls)}
	for i, c := range calls {
		if c.throttled {
			f.throttled++
		} else if c.write {
			f.writes++
		}
		if pause := c.at.Sub(calls[max(i-1, 0)].at); pause >= shortestPause {
			f.paused += pause
		}
	}
	return f
}

func (f figures) String() string {
	return fmt.Sprintf("%s | %.0f s | %s | %d | %d | %d | %d MiB", seconds(f.took), f.paused.Seconds(), seconds(f.processor), f.requests, f.writes, f.throttled, f.memory>>20)
}

func seconds(d time.Duration) string {
	if d >= 100*time.Second {
		return fmt.Sprintf("%.0f s", d.Seconds())
	}
	return fmt.Sprintf("%.3g s", d.Round(time.Millisecond).Seconds())
}

// medians takes each figure's own, so they may be of different runs.
func medians(runs []figures) (m figures) {
	m.took = median(runs, func(f figures) time.Duration { return f.took })
	m.paused = median(runs, func(f figures) time.Duration { return f.paused })
	m.processor = median(runs, func(f figures) time.Duration { return f.processor })
	m.requests = median(runs, func(f figures) int { return f.requests })
	m.writes = median(runs, func(f figures) int { return f.writes })
	m.throttled = median(runs, func(f figures) int { return f.throttled })
	m.memory = median(runs, func(f figures) int { return f.memory })
	return m
}

// median is the upper one of an even number.
func median[T cmp.Ordered](runs []figures, figure func(figures) T) T {
	var all []T
	for _, run := range runs {
		all = append(all, figure(run))
	}
	slices.Sort(all)
	return all[len(all)/2]
}

// speedTable leaves out a series with any lap that failed.
func speedTable(laps []*lap) string {
	var table strings.Builder
	table.WriteString("\n| Estate | Work | Tool | Time | Paused | Processor | Requests | Writes | Throttled | Memory |\n" + strings.Repeat("|---", 10) + "|\n")
	for _, e := range estates {
		for _, w := range works {
			for _, tool := range speedTools {
				var runs []figures
				whole := true
				for _, l := range laps {
					if f, done := l.figures[w.title]; l.name == e.name && l.size == e.size && l.tool == tool {
						runs, whole = append(runs, f), whole && done && l.err == nil
					}
				}
				if whole && len(runs) > 0 {
					fmt.Fprintf(&table, "| %s, %d | %s | %s | %s |\n", e.title, e.size, w.title, tool, medians(runs))
				}
			}
		}
	}
	return table.String()
}
