package elb

import (
	"regexp/syntax"
	"slices"
	"unicode"
)

// expressions is a condition's regular expressions, of which any may match.
type expressions struct {
	texts    []string
	machines []machine
	// anyCase is for hosts, where AWS does not say which case an expression sees.
	anyCase bool
}

func expressionsOf(texts []string, anyCase bool) expressions {
	e := expressions{texts: setOf(texts), anyCase: anyCase}
	for _, text := range e.texts {
		e.machines = append(e.machines, expressionMachine(text, anyCase))
	}
	return e
}

// mayMeet reports whether some text could match these, and also the other side's expressions
// or patterns. A side that has none matches everything.
func (e expressions) mayMeet(other expressions, patterns []string) bool {
	if len(e.machines) == 0 {
		return true
	}
	machines := slices.Clone(other.machines)
	for _, pattern := range patterns {
		machines = append(machines, patternMachine(pattern, e.anyCase))
	}
	return anyPair(e.machines, machines, machine.meets)
}

// machine is a nondeterministic automaton that accepts at least the texts that its source
// matches. It starts at node 0.
type machine []machineNode

// machineNode either reads one of its letters, or has none and reads nothing.
type machineNode struct {
	letters letters
	next    []int
	// atStart and atEnd are the anchors. Other assertions are taken to hold.
	atStart, atEnd bool
	accepts        bool
}

// letters is a set of ASCII characters. Hosts and paths have no others on the wire.
type letters [2]uint64

var anyLetter = letters{^uint64(0), ^uint64(0)}

func (l *letters) add(c rune, anyCase bool) {
	if c > unicode.MaxASCII {
		return
	}
	if l[c/64] |= 1 << (c % 64); anyCase {
		l.add(unicode.ToLower(c), false)
		l.add(unicode.ToUpper(c), false)
	}
}

func patternMachine(pattern string, anyCase bool) (m machine) {
	for _, c := range pattern {
		at := len(m)
		switch c {
		case '*':
			m = append(m, machineNode{next: []int{at + 1, at + 2}}, machineNode{letters: anyLetter, next: []int{at}})
		case '?':
			m = append(m, machineNode{letters: anyLetter, next: []int{at + 1}})
		default:
			m = append(m, machineNode{next: []int{at + 1}})
			m[at].letters.add(c, anyCase)
		}
	}
	return append(m, machineNode{accepts: true})
}

// expressionMachine accepts everything if the expression, which may be another owner's, cannot be read.
func expressionMachine(text string, anyCase bool) machine {
	parsed, err := syntax.Parse(`(?s:.*)(?:`+text+`)(?s:.*)`, syntax.Perl)
	if err != nil {
		return patternMachine("*", false)
	}
	program, err := syntax.Compile(parsed.Simplify())
	if err != nil {
		return patternMachine("*", false)
	}
	m := make(machine, len(program.Inst))
	for i, inst := range program.Inst {
		node := &m[i]
		node.next = []int{int(inst.Out)}
		switch inst.Op {
		case syntax.InstFail:
			node.next = nil
		case syntax.InstMatch:
			node.next, node.accepts = nil, true
		case syntax.InstAlt, syntax.InstAltMatch:
			node.next = append(node.next, int(inst.Arg))
		case syntax.InstEmptyWidth:
			node.atStart, node.atEnd = syntax.EmptyOp(inst.Arg) == syntax.EmptyBeginText, syntax.EmptyOp(inst.Arg) == syntax.EmptyEndText
		case syntax.InstRune, syntax.InstRune1, syntax.InstRuneAny, syntax.InstRuneAnyNotNL:
			for c := range rune(unicode.MaxASCII + 1) {
				if inst.MatchRune(c) {
					node.letters.add(c, anyCase)
				}
			}
			if node.letters == (letters{}) {
				node.next = nil
			}
		case syntax.InstCapture, syntax.InstNop:
		}
	}
	// A program's first instruction is a failure. Starting again there accepts more, and never less.
	m[0] = machineNode{next: []int{program.Start}}
	return m
}

// meets reports whether both accept some one text, by running them side by side.
func (m machine) meets(other machine) bool {
	type state struct {
		a, b           int
		started, ended bool
	}
	seen := map[state]bool{}
	for todo := []state{{}}; len(todo) > 0; {
		s := todo[len(todo)-1]
		if todo = todo[:len(todo)-1]; seen[s] {
			continue
		}
		seen[s] = true
		switch a, b := &m[s.a], &other[s.b]; {
		case a.atStart && s.started || b.atStart && s.started:
		case a.silent():
			for _, next := range a.next {
				todo = append(todo, state{next, s.b, s.started, s.ended || a.atEnd})
			}
		case b.silent():
			for _, next := range b.next {
				todo = append(todo, state{s.a, next, s.started, s.ended || b.atEnd})
			}
		case a.accepts && b.accepts:
			return true
		case !s.ended && a.letters[0]&b.letters[0]|a.letters[1]&b.letters[1] != 0:
			todo = append(todo, state{a.next[0], b.next[0], true, false})
		}
	}
	return false
}

func (n *machineNode) silent() bool { return !n.accepts && n.letters == letters{} }
