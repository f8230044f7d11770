package frontdoor

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"regexp"
	"strings"

	"github.com/interlock/interlock/internal/tagging"
)

// A name in Azure is the declared name, then a successor's suffix if it is one, then the
// stack's mark if the profile is shared. This is a stored format. It has only letters and
// digits, since that is all that some kinds allow.
const (
	markLead      = "il0"
	successorLead = "il1"
	suffixLength  = len(markLead) + 8
)

var nameParts = regexp.MustCompile(`^(.+?)(` + successorLead + `[0-9a-f]{8})?(` + markLead + `[0-9a-f]{8})?$`)

func suffixOf(lead string, parts ...string) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q", parts))
	return lead + hex.EncodeToString(sum[:4])
}

func markOf(stack string) string { return suffixOf(markLead, stack) }

// splitName returns the declared name and the mark, in lower case.
func splitName(physical string) (name, mark string) {
	parts := nameParts.FindStringSubmatch(strings.ToLower(physical))
	if parts == nil {
		return "", ""
	}
	return parts[1], parts[3]
}

// tagPrefix begins the stack's own tags in Azure, where Front Door takes no colon in a key.
const tagPrefix = "interlock-"

func respell(tags tagging.Set, from, to string) tagging.Set {
	respelt := tagging.Set{}
	for key, value := range tags {
		if rest, own := strings.CutPrefix(key, from); own {
			key = to + rest
		}
		respelt[key] = value
	}
	return respelt
}
