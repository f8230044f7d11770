package numbering

import (
	"slices"
	"testing"
)

func TestAssignKeepsWhatItCan(t *testing.T) {
	for _, c := range []struct{ present, others, want []int }{
		{[]int{None, None}, nil, []int{100, 200}},
		{[]int{100, None, 200}, nil, []int{100, 150, 200}},
		{[]int{100, None}, []int{200}, []int{100, 201}},
		{[]int{300, 100, 200}, nil, []int{50, 100, 200}},
		{[]int{1, 2, None, 3}, nil, []int{1, 2, 103, 203}},
		{[]int{0, 1}, nil, []int{0, 1}},
		{[]int{None, 0}, nil, []int{100, 200}},
	} {
		taken := slices.DeleteFunc(slices.Sorted(slices.Values(slices.Concat(c.present, c.others))), func(n int) bool { return n == None })
		if got := Assign(c.present, taken, 1000); !slices.Equal(got, c.want) {
			t.Errorf("Assign(%v) beside %v = %v, want %v", c.present, c.others, got, c.want)
		}
	}
}
