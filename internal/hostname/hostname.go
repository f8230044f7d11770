// Package hostname gives host names the one form in which they are compared and sent.
package hostname

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"unicode/utf8"

	"golang.org/x/net/idna"
)

const maxLength = 253

var (
	// Hyphens in the third and fourth place are common in hosts that already exist.
	profile = idna.New(idna.MapForLookup(), idna.BidiRule(), idna.CheckHyphens(false))
	label   = regexp.MustCompile(`^[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?$`)
)

// Parse returns a host name in lower-case ASCII with no final dot. Its first label may be "*".
func Parse(text string) (string, error) {
	rest, wildcard := strings.CutPrefix(text, "*.")
	name, err := profile.ToASCII(rest)
	if err != nil || !utf8.ValidString(text) {
		return "", fmt.Errorf("%q has a character that a host name cannot have", text)
	}
	name = strings.TrimSuffix(name, ".")
	labels := strings.Split(name, ".")
	for _, l := range labels {
		if !label.MatchString(l) {
			return "", fmt.Errorf("%q has a label that is empty, over 63 characters long, or begins or ends with a hyphen", text)
		}
	}
	if wildcard {
		name = "*." + name
	}
	switch {
	case len(labels) < 2 || strings.Trim(labels[len(labels)-1], "0123456789") == "":
		return "", fmt.Errorf("%q is not a full host name", text)
	case len(name) > maxLength:
		return "", errors.New("the host name is over 253 characters long")
	}
	return name, nil
}

// Normal is Parse for text that may be anything. What is not a host name only loses its
// case and its final dot.
func Normal(text string) string {
	if name, err := Parse(text); err == nil {
		return name
	}
	return strings.ToLower(strings.TrimSuffix(text, "."))
}

// Base is a name without its wildcard label.
func Base(name string) string { return strings.TrimPrefix(name, "*.") }

// Parent is a name without its first label.
func Parent(name string) string {
	_, parent, _ := strings.Cut(name, ".")
	return parent
}

// Within reports whether a name is the domain or lies under it.
func Within(name, domain string) bool { return name == domain || strings.HasSuffix(name, "."+domain) }

// Covers reports whether a name on a certificate is good for a host.
func Covers(name, host string) bool { return name == host || name == "*."+Parent(host) }
