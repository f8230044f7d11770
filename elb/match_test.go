package elb

import (
	"path"
	"testing"
)

// words lists every text of up to length letters.
func words(alphabet string, length int) []string {
	all := []string{""}
	for i := 0; len(all[i]) < length; i++ {
		for _, c := range alphabet {
			all = append(all, all[i]+string(c))
		}
	}
	return all
}

func TestPatternsIntersectExactlyWhenSomeTextMatchesBoth(t *testing.T) {
	patterns, texts := words("ab*?", 3), words("ab", 6)
	matches := make([][]bool, len(patterns))
	for i, pattern := range patterns {
		for _, text := range texts {
			matched, err := path.Match(pattern, text)
			if err != nil {
				t.Fatal(err)
			}
			matches[i] = append(matches[i], matched)
		}
	}
	for i, a := range patterns {
		for j, b := range patterns {
			want := false
			for k := range texts {
				want = want || matches[i][k] && matches[j][k]
			}
			if got := intersect(a, b); got != want {
				t.Errorf("intersect(%q, %q) = %t", a, b, got)
			}
		}
	}
}
