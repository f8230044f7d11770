// Package naming holds the names and tags by which a stack knows its objects in Front Door.
// They are a stored format.
package naming

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"regexp"
	"strings"

	"github.com/interlock/interlock/internal/hostname"
	"github.com/interlock/interlock/internal/tagging"
)

// A name in Azure is the declared name, then a successor's suffix if it is one, then the
// stack's mark if the profile is shared. It has only letters and digits, since that is all
// that some kinds allow.
const (
	markLead      = "il0"
	successorLead = "il1"
	// SuffixLength is that of a mark, and of a successor's suffix.
	SuffixLength = len(markLead) + 8
)

var nameParts = regexp.MustCompile(`^(.+?)(` + successorLead + `[0-9a-f]{8})?(` + markLead + `[0-9a-f]{8})?$`)

// Suffix is the lead and a hash of the parts.
func Suffix(lead string, parts ...string) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q", parts))
	return lead + hex.EncodeToString(sum[:4])
}

// Mark ends the names of a stack's objects in a shared profile.
func Mark(stack string) string { return Suffix(markLead, stack) }

// Successor tells an object from the one whose place it takes.
func Successor(parts ...string) string { return Suffix(successorLead, parts...) }

// Split returns the declared name and the mark, in lower case.
func Split(physical string) (name, mark string) {
	parts := nameParts.FindStringSubmatch(strings.ToLower(physical))
	if parts == nil {
		return "", ""
	}
	return parts[1], parts[3]
}

// OfHost is the name that follows from a host.
func OfHost(host string) string {
	return strings.ReplaceAll(strings.ReplaceAll(hostname.Normal(host), ".", "-"), "*", "wildcard")
}

// Scope names the place of a provider in a saved plan.
func Scope(subscription, resourceGroup string) string {
	return fmt.Sprintf("Azure subscription %s, resource group %s", strings.ToLower(subscription), strings.ToLower(resourceGroup))
}

// tagPrefix begins the stack's own tags in Azure, where Front Door takes no colon in a key.
const tagPrefix = "interlock-"

// ReadTags spells the stack's keys as package tagging does.
func ReadTags(live tagging.Set) tagging.Set { return respell(live, tagPrefix, tagging.Prefix) }

// WithTags sets a body's tags, which a PUT replaces whole. Nil leaves the body as it is.
func WithTags(body []byte, tags tagging.Set) ([]byte, error) {
	if tags == nil {
		return body, nil
	}
	var members map[string]json.RawMessage
	err := json.Unmarshal(body, &members)
	if err != nil {
		return nil, err
	}
	if members["tags"], err = json.Marshal(respell(tags, tagging.Prefix, tagPrefix)); err != nil {
		return nil, err
	}
	return json.Marshal(members)
}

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
