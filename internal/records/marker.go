package records

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/interlock/interlock/dns"
)

// A marker's text and the name of its companion record are a stored format.
const (
	markerFormat = "1"
	markerLabel  = "_interlock"
	markerTTL    = 5 * time.Minute
)

// marker says who owns the records of one name and kind.
type marker struct {
	format, stack string
	kind          kind
	// A companion stands apart from its records, and has their name and types. Any other
	// marker has the name's digest, so that a copy of the record is not the stack's.
	name, of string
	types    []dns.Type
	timers
}

// timers is what a move has still to wait for. Targets are known by their digests.
type timers struct {
	// leadFor is the target that will serve at leadEnd.
	leadFor string
	leadEnd time.Time
	// from lists the stack's targets that caches may still hold, for ttl after the change has
	// spread. Once that is known to be so, until is the end.
	from    []string
	ttl     time.Duration
	receipt dns.Receipt
	until   time.Time
	// cached is when answers from before the present TTL run out.
	cached time.Time
	// memo is the stack's, for a record that others connect to and that is about to go.
	memo string
}

// at drops the timers that have run out.
func (t timers) at(now time.Time) timers {
	if !t.until.IsZero() && !t.until.After(now) {
		t.from, t.ttl, t.receipt, t.until = nil, 0, "", time.Time{}
	}
	if !t.cached.After(now) {
		t.cached = time.Time{}
	}
	return t
}

func digest(parts ...string) string {
	sum := sha256.Sum256([]byte(strings.ToLower(strings.Join(parts, " "))))
	return hex.EncodeToString(sum[:8])
}

// companionName keeps all markers under one label. One under its host would not fit a long or
// a wildcard name, and would hide the host from a wildcard record.
func companionName(zone, name string, k kind) string {
	return digest(string(k), name) + "." + markerLabel + "." + zone
}

func (m marker) String() string {
	var pairs []string
	add := func(key, value string) {
		if value != "" {
			pairs = append(pairs, key+"="+value)
		}
	}
	addTime := func(key string, t time.Time) {
		if !t.IsZero() {
			// Rounding up never shortens a wait.
			add(key, t.Add(time.Second-1).UTC().Format(time.RFC3339))
		}
	}
	var types []string
	for _, t := range m.types {
		types = append(types, string(t))
	}
	add("format", m.format)
	add("stack", m.stack)
	add("kind", string(m.kind))
	add("name", m.name)
	add("of", m.of)
	add("types", strings.Join(types, ","))
	add("lead-for", m.leadFor)
	addTime("lead-end", m.leadEnd)
	if add("from", strings.Join(m.from, ",")); len(m.from) > 0 {
		add("ttl", m.ttl.String())
	}
	add("receipt", url.QueryEscape(string(m.receipt)))
	addTime("until", m.until)
	addTime("cached", m.cached)
	add("memo", m.memo)
	return strings.Join(pairs, " ")
}

// parseMarker reads as much as it can. A timer that it cannot read is started again.
func parseMarker(text string) marker {
	fields := map[string]string{}
	for pair := range strings.FieldsSeq(text) {
		key, value, _ := strings.Cut(pair, "=")
		fields[key] = value
	}
	list := func(key string) []string {
		return strings.FieldsFunc(fields[key], func(r rune) bool { return r == ',' })
	}
	instant := func(key string) time.Time {
		t, _ := time.Parse(time.RFC3339, fields[key])
		return t
	}
	m := marker{format: fields["format"], stack: fields["stack"], kind: kind(fields["kind"]), name: fields["name"], of: fields["of"]}
	for _, t := range list("types") {
		m.types = append(m.types, dns.Type(t))
	}
	receipt, _ := url.QueryUnescape(fields["receipt"])
	m.timers = timers{
		leadFor: fields["lead-for"], leadEnd: instant("lead-end"),
		from: list("from"), receipt: dns.Receipt(receipt), until: instant("until"), cached: instant("cached"), memo: fields["memo"],
	}
	m.ttl, _ = time.ParseDuration(fields["ttl"])
	return m
}

// check fails for a marker of the stack that this release did not write.
func (m marker) check() error {
	if m.format != markerFormat {
		return fmt.Errorf("its marker has format %q, and this release reads format %s; use the release that wrote it", m.format, markerFormat)
	}
	if !slices.Contains(kinds, m.kind) {
		return errors.New("its marker has been edited; put it back, or delete it and adopt the record")
	}
	return nil
}
