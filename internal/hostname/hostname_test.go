package hostname_test

import (
	"strings"
	"testing"

	"github.com/interlock/interlock/internal/hostname"
)

func TestSpellingsOfAHostHaveOneForm(t *testing.T) {
	for text, want := range map[string]string{
		"WWW.Example.COM.":       "www.example.com",
		"*.Example.com":          "*.example.com",
		"Bücher.example":         "xn--bcher-kva.example",
		"XN--BCHER-KVA.example.": "xn--bcher-kva.example",
		"*.straße.example":       "*.xn--strae-oqa.example",
		"例え。テスト。":                "xn--r8jz45g.xn--zckzah",
		"r3--edge.example.com":   "r3--edge.example.com",
	} {
		if got, err := hostname.Parse(text); got != want || err != nil {
			t.Errorf("Parse(%q) = %q, %v; want %q", text, got, err, want)
		}
	}
}

func TestWhatIsNoHostIsRefused(t *testing.T) {
	for _, text := range []string{
		"", ".", "com", "*.com", "a..example.com", "example.com..", "a.*.example.com", "*a.example.com", "-a.example.com", "a_b.example.com",
		"a b.example.com", "a/b.example.com", "example.com:443", "10.0.0.1", "\xff.example.com", "xn--a.example.com",
		strings.Repeat("a", 64) + ".example.com", strings.Repeat("a.", 126) + "com",
	} {
		if got, err := hostname.Parse(text); err == nil {
			t.Errorf("Parse(%q) = %q, want an error", text, got)
		}
	}
}
