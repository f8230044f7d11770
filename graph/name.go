package graph

import (
	"crypto/sha256"
	"encoding/base32"
	"slices"
	"strconv"
	"strings"
)

const (
	markLength = 4
	hashLength = 8
)

// Naming says how a new generation of an object is named. The zero value keeps
// the declared name.
type Naming struct {
	// Pinned is a physical name that the caller chose.
	Pinned string
	// MaxLength turns hashed names on. They hold lower-case letters, digits and
	// inner hyphens, and are at least 14 long.
	MaxLength int
	// Reserved is a prefix that the service does not allow.
	Reserved string
}

// physicalName is a stored format: "PREFIX-MARKHASH". The mark depends on the
// stack alone. A counter steps past names that something else holds.
func physicalName(stack string, d *Declared, owner string, taken map[string]bool) string {
	switch {
	case d.Naming.Pinned != "":
		return d.Naming.Pinned
	case d.Naming.MaxLength == 0:
		return d.Name
	}
	fixed := slices.SortedFunc(slices.Values(d.Fixed), func(a, b Field) int { return strings.Compare(a.Name, b.Name) })
	parts := []string{stack, string(d.Kind), d.Name, owner}
	for _, field := range fixed {
		// A field that a later release adds is empty for the Specs of today, and must not move their names.
		if field.Value != "" {
			parts = append(parts, field.Name, field.Value)
		}
	}
	prefix := readablePrefix(stack, d.Name, d.Naming) + "-" + digest([]string{stack})[:markLength]
	for counter := 0; ; counter++ {
		if name := prefix + digest(append(parts, strconv.Itoa(counter)))[:hashLength]; !taken[name] {
			return name
		}
	}
}

// HasMark reports whether a physical name has the form of those that [Match] makes for the stack.
func HasMark(name, stack string) bool {
	return len(name) > hashLength && strings.HasSuffix(name[:len(name)-hashLength], "-"+digest([]string{stack})[:markLength])
}

// readablePrefix is "stack-name". The stack is cut first, since the mark tells stacks apart.
func readablePrefix(stack, name string, naming Naming) string {
	room := max(naming.MaxLength-1-markLength-hashLength, 1)
	stack, name = slug(stack), slug(name)
	stack = stack[:min(len(stack), max(room-1-len(name), 0))]
	prefix := strings.Trim(strings.TrimRight(stack, "-")+"-"+name, "-")
	fit := func(text string) string { return strings.TrimRight(text[:min(len(text), room)], "-") }
	// The test is on the prefix as cut, and holds whatever hash follows it.
	start, reserved := fit(prefix)+"-", strings.ToLower(naming.Reserved)
	switch {
	case prefix != "" && (reserved == "" || !strings.HasPrefix(start, reserved) && !strings.HasPrefix(reserved, start)):
		return fit(prefix)
	case strings.HasPrefix(reserved, "x"):
		return fit("y" + prefix)
	}
	return fit("x" + prefix)
}

func slug(text string) string {
	words := strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return (r < 'a' || r > 'z') && (r < '0' || r > '9') })
	return strings.Join(words, "-")
}

// digest hashes each part with its length, so that no two lists of parts read the same.
func digest(parts []string) string {
	var text []byte
	for _, part := range parts {
		text = append(append(strconv.AppendInt(text, int64(len(part)), 10), ':'), part...)
	}
	sum := sha256.Sum256(text)
	return strings.ToLower(base32.HexEncoding.EncodeToString(sum[:10]))
}
