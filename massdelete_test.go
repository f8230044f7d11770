package interlock

import "testing"

func TestMassDeleteIsOverTheShareOfTenOrMore(t *testing.T) {
	for _, c := range []struct {
		removed, total, percent int
		want                    bool
	}{{9, 9, 30, false}, {3, 10, 30, false}, {4, 10, 30, true}, {10, 10, 100, false}, {1, 1000, 0, true}, {0, 10, 0, false}} {
		if _, got := massDelete(make([]ObjectID, c.removed), c.total, c.percent); got != c.want {
			t.Errorf("%+v: got %t", c, got)
		}
	}
	if hazard, _ := massDelete([]ObjectID{"a", "b"}, 10, 10); hazard.String() != "MassDelete on a, b: 2 of 10 objects are removed, which is over 10%" {
		t.Errorf("got %s", hazard)
	}
}
