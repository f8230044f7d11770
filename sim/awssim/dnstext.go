package awssim

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// How Route 53 reads and writes names and text.

// A dnsName is in lower case, unescaped and without the final dot.
type dnsName string

// badData refuses a name or a value. The frame of its message is reported.
func badData(problem, text string) *failure {
	return badBatch("Invalid Resource Record: 'FATAL problem: %s encountered with '%s''", problem, text)
}

// unescape reads one character, which may be escaped by a backslash alone or with
// three octal digits. Whatever is not printable ASCII must come the second way.
func unescape(text string) (char byte, rest string, ok bool) {
	if text[0] == '\\' {
		if text = text[1:]; text == "" {
			return 0, "", false
		}
		if text[0] >= '0' && text[0] <= '9' {
			n, err := strconv.ParseUint(text[:min(3, len(text))], 8, 8)
			return byte(n), text[min(3, len(text)):], err == nil && len(text) >= 3
		}
	}
	return text[0], text[1:], text[0] >= ' ' && text[0] <= '~'
}

func parseName(text string) (dnsName, *failure) {
	var name []byte
	for label := range strings.SplitSeq(strings.TrimSuffix(text, "."), ".") {
		start := len(name)
		for label != "" {
			char, rest, ok := unescape(label)
			if !ok || label[0] == ' ' || char == '.' {
				return "", badData("UnsupportedCharacter (Value contains unsupported characters)", text)
			}
			if char >= 'A' && char <= 'Z' {
				char += 'a' - 'A'
			}
			name, label = append(name, char), rest
		}
		switch n := len(name) - start; {
		case n == 0:
			return "", badData("DomainLabelEmpty (Domain label is empty)", text)
		case n > 63:
			return "", badData("DomainLabelTooLong (Domain label is too long)", text)
		}
		name = append(name, '.')
	}
	if len(name) > 254 {
		return "", badData("DomainNameTooLong (Domain name is too long)", text)
	}
	return dnsName(name[:len(name)-1]), nil
}

// wire returns the name as replies spell it.
func (n dnsName) wire() string {
	var b strings.Builder
	for _, char := range []byte(n + ".") {
		if char >= 'a' && char <= 'z' || char >= '0' && char <= '9' || char == '-' || char == '_' || char == '.' {
			b.WriteByte(char)
		} else {
			fmt.Fprintf(&b, `\%03o`, char)
		}
	}
	return b.String()
}

// reversed is what listings are sorted by. Its final dot puts "a-b" before "a".
func (n dnsName) reversed() string {
	labels := strings.Split(string(n), ".")
	slices.Reverse(labels)
	return strings.Join(labels, ".") + "."
}

func (n dnsName) within(zone dnsName) bool {
	return n == zone || strings.HasSuffix(string(n), "."+string(zone))
}

// parseText joins the quoted strings of a TXT value.
func parseText(value string) (string, *failure) {
	unquoted := func() *failure {
		return badData("InvalidCharacterString (Value should be enclosed in quotation marks)", value)
	}
	var text []byte
	for rest := value; ; {
		var ok bool
		if rest, ok = strings.CutPrefix(rest, `"`); !ok {
			return "", unquoted()
		}
		start := len(text)
		for rest != "" && rest[0] != '"' {
			var char byte
			if char, rest, ok = unescape(rest); !ok {
				return "", badData("UnsupportedCharacter (Value contains unsupported characters)", value)
			}
			text = append(text, char)
		}
		switch {
		case rest == "":
			return "", unquoted()
		case len(text)-start > 255:
			return "", badData("CharacterStringTooLong (Value is too long)", value)
		}
		if rest = strings.TrimLeft(rest[1:], " "); rest == "" {
			return string(text), nil
		}
	}
}
