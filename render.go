package interlock

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/interlock/interlock/provider"
)

// actionSigns lists the actions in the order of a plan's first line.
var actionSigns = []actionSign{
	{Create, "+"}, {Replace, "±"}, {Update, "~"}, {Adopt, ">"}, {Retire, "-"}, {Delete, "-"}, {Hold, "="}, {Release, "<"},
}

type actionSign struct {
	action Action
	sign   string
}

// lines builds text in which a user's value cannot start a line or move the cursor.
type lines struct{ strings.Builder }

func (l *lines) add(indent int, text string) {
	l.WriteString(strings.Repeat(" ", indent) + printable(text) + "\n")
}

func (l *lines) heading(text string) { l.WriteString("\n" + text + "\n") }

func printable(text string) string {
	var out strings.Builder
	for _, r := range text {
		if unicode.IsPrint(r) {
			out.WriteRune(r)
		} else {
			out.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		}
	}
	return out.String()
}

// String shows the changes with their field diffs, the steps with the reason for
// each order, and the hazards.
func (p *Plan) String() string {
	var out lines
	out.add(0, fmt.Sprintf("Plan for stack %s: %s.", p.Stack, p.headline()))
	if len(p.Changes) > 0 {
		out.heading("Changes")
	}
	p.renderChanges(&out)
	p.renderSteps(&out)
	if len(p.Held) > 0 {
		out.heading("Held")
	}
	for _, id := range p.Held {
		out.add(2, "= "+string(id))
	}
	if len(p.Hazards) > 0 {
		out.heading("Hazards")
	}
	for _, hazard := range p.Hazards {
		out.add(2, "! "+hazard.String())
	}
	return out.String()
}

func (p *Plan) headline() string {
	if p.Empty() {
		return "nothing to do"
	}
	counts := map[Action]int{}
	for _, change := range p.Changes {
		counts[change.Action]++
	}
	var parts []string
	for _, a := range actionSigns {
		if counts[a.action] > 0 {
			parts = append(parts, fmt.Sprintf("%d to %s", counts[a.action], a.action))
		}
	}
	return strings.Join(append(parts, plural(len(p.Steps), "step"), plural(len(p.Hazards), "hazard")), ", ")
}

func plural(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}

// renderChanges gives the cause of a replacement once, with the successor.
func (p *Plan) renderChanges(out *lines) {
	causes := map[ObjectID]string{}
	for _, change := range p.Changes {
		if change.Action == Replace {
			causes[change.Object] = change.Why
		}
	}
	for _, change := range p.Changes {
		if change.Action != Replace && change.Why == causes[address(change.Object)] {
			change.Why = ""
		}
		change.render(out)
	}
}

// render leaves a provider's bookkeeping out, unless that is all there is to the change.
func (c Change) render(out *lines) {
	sign := "·"
	if at := slices.IndexFunc(actionSigns, func(a actionSign) bool { return a.action == c.Action }); at >= 0 {
		sign = actionSigns[at].sign
	}
	title := fmt.Sprintf("%s %s %s", sign, c.Action, c.Object)
	if !strings.HasSuffix(string(c.Object), c.PhysicalName) {
		title += " (" + c.PhysicalName + ")"
	}
	out.add(2, title)
	if c.Why != "" && c.Action != Delete {
		out.add(6, c.Why)
	}
	routine := c.routine()
	for _, diff := range c.Diffs {
		if routine || diff.Kind != provider.Bookkeeping {
			out.add(6, describeDiff(diff, c.LiveID == ""))
		}
	}
}

func describeDiff(d provider.Diff, creating bool) string {
	side := func(text string) string {
		if text == "" {
			return "(none)"
		}
		return text
	}
	to := side(d.To)
	if d.Kind == provider.Unknown {
		to += " (known after apply)"
	}
	if creating && d.From == "" {
		return d.Field + ": " + to
	}
	return d.Field + ": " + side(d.From) + " → " + to
}

func (p *Plan) renderSteps(out *lines) {
	if p.Empty() {
		return
	}
	out.heading("Steps")
	number := make(map[StepID]int, len(p.Steps))
	width := len(strconv.Itoa(len(p.Steps)))
	for i, step := range p.Steps {
		number[step.ID] = i + 1
		title := fmt.Sprintf("%*d. %s", width, i+1, step.ID)
		if slices.Contains(p.Part.SkipWaits, step.ID) {
			title += " (skipped)"
		}
		out.add(2, title)
		for _, order := range step.After {
			out.add(width+6, fmt.Sprintf("after %d: %s", number[order.Step], step.shorten(order.Reason)))
		}
	}
}

// shorten says "it" where a reason begins with the object that the step's line has just named.
func (s Step) shorten(reason string) string {
	if len(s.Objects) == 1 {
		if rest, ok := strings.CutPrefix(reason, string(s.Objects[0])+" "); ok {
			return "it " + rest
		}
	}
	return reason
}
