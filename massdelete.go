package interlock

import "fmt"

// massDeleteFloor keeps small stacks, where one object is a large share, quiet.
const massDeleteFloor = 10

// massDelete returns the hazard if more than percent of the objects are removed.
func massDelete(removed []ObjectID, total, percent int) (Hazard, bool) {
	if total < massDeleteFloor || len(removed)*100 <= total*percent {
		return Hazard{}, false
	}
	reason := fmt.Sprintf("%d of %d objects are removed, which is over %d%%", len(removed), total, percent)
	return Hazard{Kind: MassDelete, Objects: removed, Reason: reason}, true
}
