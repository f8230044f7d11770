package route53

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/interlock/interlock/internal/hostname"
)

// maxString is the most bytes in one string of a TXT record.
const maxString = 255

// unescape reads the first byte of a text, and says how long its spelling is. Route 53's
// three-digit escapes are octal, where those of a zone file are decimal.
func unescape(text string) (b byte, width int) {
	if text[0] != '\\' || len(text) == 1 {
		return text[0], 1
	}
	if len(text) >= 4 {
		if code, err := strconv.ParseUint(text[1:4], 8, 8); err == nil {
			return byte(code), 4
		}
	}
	return text[1], 2
}

func octal(b byte) string { return fmt.Sprintf(`\%03o`, b) }

// decodeName gives a name the form of [dns.Record.Name]. A dot or a backslash inside a
// label stays escaped, as does what is not printable ASCII, so that two names stay two.
func decodeName(text string) string {
	var name strings.Builder
	for text != "" {
		b, width := unescape(text)
		if b <= ' ' || b > '~' || b == '\\' || b == '.' && width > 1 {
			name.WriteString(octal(b))
		} else {
			name.WriteByte(b)
		}
		text = text[width:]
	}
	return strings.ToLower(strings.TrimSuffix(name.String(), "."))
}

// escapeName spells a name as Route 53 lists it. The escapes that decodeName left pass through.
func escapeName(name string) string {
	var text strings.Builder
	for _, b := range []byte(hostname.Normal(name)) {
		if 'a' <= b && b <= 'z' || '0' <= b && b <= '9' || strings.IndexByte(`-_.\`, b) >= 0 {
			text.WriteByte(b)
		} else {
			text.WriteString(octal(b))
		}
	}
	return text.String() + "."
}

// decodeText joins the quoted strings of one TXT value.
func decodeText(value string) string {
	var text []byte
	for quoted := false; value != ""; {
		b, width := unescape(value)
		switch {
		case b == '"' && width == 1:
			quoted = !quoted
		case quoted || width > 1 || b != ' ' && b != '\t':
			text = append(text, b)
		}
		value = value[width:]
	}
	return string(text)
}

func encodeText(text string) string {
	var parts []string
	for chunk := range slices.Chunk([]byte(text), maxString) {
		var part strings.Builder
		for _, b := range chunk {
			switch {
			case b == '"' || b == '\\':
				part.Write([]byte{'\\', b})
			case b < ' ' || b > '~':
				part.WriteString(octal(b))
			default:
				part.WriteByte(b)
			}
		}
		parts = append(parts, part.String())
	}
	return `"` + strings.Join(parts, `" "`) + `"`
}
