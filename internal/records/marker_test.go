package records

import (
	"reflect"
	"testing"
	"time"

	"github.com/interlock/interlock/dns"
)

// Markers are in users' zones, so neither of these may change.

func TestTheCompanionsNameIsPinned(t *testing.T) {
	if got, want := companionName("example.com", "*.example.com", addressKind), "d9d88883f6d6d8db._interlock.example.com"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestTheMarkersTextIsPinned(t *testing.T) {
	const text = "format=1 stack=shop kind=record name=www.example.com of=3d types=A,AAAA lead-for=0a lead-end=2030-01-02T03:04:05Z " +
		"from=1b,2c ttl=1m0s receipt=C+1%2F2 until=2030-01-02T03:04:06Z cached=2030-01-02T03:04:07Z memo=20m0s"
	at := func(second int) time.Time { return time.Date(2030, 1, 2, 3, 4, second, 0, time.UTC) }
	m := marker{format: "1", stack: "shop", kind: addressKind, name: "www.example.com", of: "3d", types: []dns.Type{dns.A, dns.AAAA}, timers: timers{
		leadFor: "0a", leadEnd: at(5), from: []string{"1b", "2c"}, ttl: time.Minute, receipt: "C 1/2", until: at(6), cached: at(7), memo: "20m0s",
	}}
	if got := parseMarker(text); !reflect.DeepEqual(got, m) {
		t.Errorf("read %+v, want %+v", got, m)
	}
	m.until = at(5).Add(time.Nanosecond)
	if got := m.String(); got != text {
		t.Errorf("wrote\n%s\nwant\n%s", got, text)
	}
}
