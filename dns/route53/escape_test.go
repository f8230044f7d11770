package route53

import (
	"bytes"
	"strings"
	"testing"
)

func TestEveryByteOfATextSurvives(t *testing.T) {
	for b := range 256 {
		text := string(bytes.Repeat([]byte{byte(b), '1', '2', '3'}, 130))
		value := encodeText(text)
		if got := decodeText(value); got != text || strings.ContainsFunc(value, func(r rune) bool { return r < ' ' || r > '~' }) {
			t.Errorf("byte %d is sent as %q and read as %q", b, value, got)
		}
	}
}

func TestTextsAreSplitBeforeTheyAreEscaped(t *testing.T) {
	want := `"` + strings.Repeat(`\"`, 255) + `" "\303\251\\"`
	if got := encodeText(strings.Repeat(`"`, 255) + `é\`); got != want {
		t.Errorf("got %s", got)
	}
}

func TestSpellingsOfTexts(t *testing.T) {
	for value, want := range map[string]string{
		`"a" "b c"`: "ab c", `"a""b"`: "ab", `"\141\;\"\\101"`: `a;"\101`, `""`: "", `bare`: "bare", `"\999"`: "999", `"open\`: `open\`,
	} {
		if got := decodeText(value); got != want {
			t.Errorf("%s is read as %q, want %q", value, got, want)
		}
	}
}

func TestNamesGoBackAsTheyWereListed(t *testing.T) {
	for listed, want := range map[string]string{
		`\052.example.com.`: "*.example.com", `_a-1.example.com.`: "_a-1.example.com", `0\05726.example.com.`: "0/26.example.com",
		`a\056b.example.com.`: `a\056b.example.com`, `\134052\040\351.example.com.`: `\134052\040\351.example.com`,
	} {
		if got := decodeName(listed); got != want || escapeName(got) != listed {
			t.Errorf("%s is read as %s and sent as %s", listed, got, escapeName(got))
		}
	}
}
