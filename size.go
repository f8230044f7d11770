package interlock

import (
	"fmt"

	"github.com/interlock/interlock/provider"
)

const (
	maxSpecBytes   = 32 << 20
	maxSpecStructs = 200_000
	maxPlanBytes   = 256 << 20
)

// checkSize comes before validation, which may take more than linear time.
func checkSize(path string, encoded []byte) (problems provider.Problems) {
	const fix = "split the stack"
	if len(encoded) > maxSpecBytes {
		problems.Add(path, fmt.Sprintf("the Spec has %d bytes as JSON, and the limit is %d MiB", len(encoded), maxSpecBytes>>20), fix)
	} else if structs := countUnquoted(encoded, '{'); structs > maxSpecStructs {
		problems.Add(path, fmt.Sprintf("the Spec has %d structs and maps, and the limit is %d", structs, maxSpecStructs), fix)
	}
	return problems
}

// countUnquoted counts a character of JSON's syntax.
func countUnquoted(encoded []byte, sought byte) (count int) {
	quoted := false
	for i := 0; i < len(encoded); i++ {
		switch c := encoded[i]; {
		case c == '\\':
			i++
		case c == '"':
			quoted = !quoted
		case c == sought && !quoted:
			count++
		}
	}
	return count
}
