package scenario

import (
	"regexp/syntax"
	"slices"
	"strings"
	"unicode"
)

const (
	mostAlternatives = 8
	// anchor stands for ^ or $ while a pattern is built.
	anchor = "\x00"
)

// asPatterns returns patterns with wildcards whose samples the expressions match, one for
// each of their first alternatives.
func asPatterns(expressions []string) (patterns []string) {
	for _, expression := range expressions {
		tree, err := syntax.Parse(expression, syntax.Perl)
		if err != nil {
			continue // the plan refuses it
		}
		for _, pattern := range spell(tree.Simplify()) {
			if !strings.HasPrefix(pattern, anchor) {
				pattern = "*" + pattern
			}
			if !strings.HasSuffix(pattern, anchor) {
				pattern += "*"
			}
			patterns = append(patterns, strings.ReplaceAll(pattern, anchor, ""))
		}
	}
	return patterns
}

func spell(tree *syntax.Regexp) (texts []string) {
	switch tree.Op {
	case syntax.OpLiteral:
		return []string{string(tree.Rune)}
	case syntax.OpCharClass:
		return []string{string(plainest(tree.Rune))}
	case syntax.OpAnyChar, syntax.OpAnyCharNotNL:
		return []string{"?"}
	case syntax.OpBeginText, syntax.OpEndText, syntax.OpBeginLine, syntax.OpEndLine:
		return []string{anchor}
	case syntax.OpStar, syntax.OpPlus:
		if texts = spell(tree.Sub[0]); slices.Equal(texts, []string{"?"}) {
			return []string{"*"}
		}
	case syntax.OpCapture, syntax.OpQuest, syntax.OpAlternate:
		for _, sub := range tree.Sub {
			texts = append(texts, spell(sub)...)
		}
	case syntax.OpConcat:
		texts = []string{""}
		for _, sub := range tree.Sub {
			texts = joined(texts, spell(sub))
		}
	default:
		return []string{""}
	}
	return texts
}

func joined(starts, ends []string) (texts []string) {
	for _, start := range starts {
		for _, end := range ends {
			texts = append(texts, start+end)
		}
	}
	return texts[:min(len(texts), mostAlternatives)]
}

// plainest picks from a class's ranges a character that a host or a path can hold, if it has one.
func plainest(ranges []rune) rune {
	for _, c := range "x1abcdefghijklmnopqrstuvwyz023456789" {
		for bounds := range slices.Chunk(ranges, 2) {
			if bounds[0] <= c && c <= bounds[1] {
				return c
			}
		}
	}
	if len(ranges) == 0 {
		return unicode.ReplacementChar
	}
	return ranges[0]
}
