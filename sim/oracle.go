package sim

import (
	"fmt"
	"slices"
	"time"
)

// An Oracle checks that, while a world changes, every probe goes where it went
// at the start or where it goes in the wanted world.
type Oracle struct {
	w      *World
	probes []probe
	report Report
}

type probe struct {
	req      Request
	old, new []Outcome
	wrong    []Outcome // not allowed when last asked, and so reported already
}

// A Report is what an [Oracle] saw.
type Report struct {
	Sent      int // probes asked: each once at the start and at every change
	Dropped   int // drops that were not allowed
	Misrouted int // other outcomes that were not allowed

	// Violations is in time order. An outcome that lasts over several changes
	// is counted at each of them, but listed only at the first.
	Violations []Violation
}

// A Violation is an outcome that a request should not have had.
type Violation struct {
	At      time.Time
	Request Request
	Got     Outcome

	// Old and New are the outcomes at the start and in the wanted world. From
	// [World.Compare], Old is what the compared world answers.
	Old, New []Outcome

	// Missing, set only by [World.Compare], turns the meaning round: Got is a
	// wanted outcome that the request cannot have.
	Missing bool
}

// String describes the violation on one line.
func (v Violation) String() string {
	verb := "was"
	if v.Missing {
		verb = "is never"
	}
	return fmt.Sprintf("%s %v %s %v; old %v, new %v",
		v.At.UTC().Format("15:04:05.000"), v.Request, verb, v.Got, v.Old, v.New)
}

// Watch starts an oracle. Each probe's old outcomes are those it has now, and
// its new ones those it has in want, a second world built from the new
// declaration alone. Watch first lets want settle.
//
// An outcome is allowed if it matches an old or a new one. Served outcomes
// match if they have the same path, host and guard, and either the same backend
// or the same group. Any drop matches any other, and so does any denial. Where
// an old outcome is a drop, a denial or a fixed 5xx response is allowed too: the
// request failed before and fails still.
func (w *World) Watch(want *World, probes []Request) *Oracle {
	want.Settle()
	o := &Oracle{w: w, probes: make([]probe, len(probes))}
	for i, req := range probes {
		o.probes[i] = probe{req: req, new: want.Route(req)}
	}
	w.do(func() {
		for i, req := range probes {
			o.probes[i].old = w.route(req.normalized())
		}
		w.oracles = append(w.oracles, o)
		o.ask()
	})
	return o
}

// Stop ends the watch and reports on every change up to now. Call
// [World.Settle] first to include those still on their way.
func (o *Oracle) Stop() Report {
	var report Report
	o.w.do(func() {
		o.w.oracles = slices.DeleteFunc(o.w.oracles, func(other *Oracle) bool { return other == o })
		report = o.report
	})
	return report
}

func (o *Oracle) ask() {
	for i := range o.probes {
		p := &o.probes[i]
		o.report.Sent++
		wrong := slices.DeleteFunc(o.w.route(p.req.normalized()), p.allows)
		for _, got := range wrong {
			if got.Kind == Dropped {
				o.report.Dropped++
			} else {
				o.report.Misrouted++
			}
			if !slices.Contains(p.wrong, got) {
				o.report.Violations = append(o.report.Violations,
					Violation{At: o.w.now, Request: p.req, Got: got, Old: p.old, New: p.new})
			}
		}
		p.wrong = wrong
	}
}

func (p *probe) allows(got Outcome) bool {
	if slices.ContainsFunc(p.old, got.like) || slices.ContainsFunc(p.new, got.like) {
		return true
	}
	fails := got.Kind == Denied || got.Kind == Answered && got.Status/100 == 5
	return fails && slices.ContainsFunc(p.old, Outcome{Kind: Dropped}.like)
}

// Compare lets both worlds settle, then returns each outcome that a probe has
// in only one of them. Outcomes must be equal in all but Group and Reason, so
// served ones must have the same backend, path, host and guard.
func (w *World) Compare(want *World, probes []Request) []Violation {
	w.Settle()
	want.Settle()
	var violations []Violation
	for _, req := range probes {
		v := Violation{At: time.Now(), Request: req, Old: w.Route(req), New: want.Route(req)}
		addUnmatched := func(these, those []Outcome, missing bool) {
			for _, o := range these {
				if !slices.ContainsFunc(those, o.same) {
					v.Got, v.Missing = o, missing
					violations = append(violations, v)
				}
			}
		}
		addUnmatched(v.Old, v.New, false)
		addUnmatched(v.New, v.Old, true)
	}
	return violations
}
