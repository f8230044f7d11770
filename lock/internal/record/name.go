package record

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"strings"
)

// An ARN or an ARM ID says its kind at the start and its name at the end, so both are kept.
const head, tail = 20, 42

// Name is the name of a key's file or object, without an extension: a hint for people, then
// 128 bits of the key's hash. It has only a-z, 0-9 and hyphens, and at most 97 of them.
func Name(key string) string {
	lowered := strings.Map(func(r rune) rune {
		switch {
		case 'A' <= r && r <= 'Z':
			return r - 'A' + 'a'
		case 'a' <= r && r <= 'z', '0' <= r && r <= '9':
			return r
		}
		return ' '
	}, key)
	hint := strings.Join(strings.Fields(lowered), "-")
	if len(hint) > head+2+tail {
		hint = hint[:head] + "--" + hint[len(hint)-tail:]
	}
	sum := sha256.Sum256([]byte(key))
	return fmt.Sprintf("%s-%x", cmp.Or(hint, "lock"), sum[:16])
}
