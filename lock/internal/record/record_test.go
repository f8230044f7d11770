package record_test

import (
	"bytes"
	"errors"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/interlock/interlock/lock"
	"github.com/interlock/interlock/lock/internal/record"
)

func TestFormat1IsPinned(t *testing.T) {
	golden, err := os.ReadFile("testdata/format1.json")
	if err != nil {
		t.Fatal(err)
	}
	since := time.Date(2026, 3, 4, 6, 6, 7, 0, time.FixedZone("", 3600))
	r := record.New("stack shop", lock.Holder{ID: "run-1", Name: "ann@host, process 7", Since: since}, time.Minute-time.Microsecond)
	r.Token, r.Serial, r.Released = "00000000-0000-4000-8000-000000000001", 3, true
	if got, err := r.Encode(); err != nil || !bytes.Equal(got, golden) {
		t.Errorf("got %s, %v, want %s", got, err, golden)
	}
	if got, err := record.Decode(golden); err != nil || got != r {
		t.Errorf("got %+v, %v, want %+v", got, err, r)
	}
}

func TestNamesArePinned(t *testing.T) {
	for key, want := range map[string]string{
		"":           "lock-e3b0c44298fc1c149afbf4c8996fb924",
		"stack shop": "stack-shop-b50b217591709c234e08cf9472572268",
		"../Ключ/A":  "a-e3a9788584ee5c386ace4a41b683395a",
		"/subscriptions/0000/resourceGroups/edge/providers/Microsoft.Cdn/profiles/shared": "subscriptions-0000-r--ge-providers-microsoft-cdn-profiles-shared-9ff097162918795e43709e0555e926d2",
	} {
		if got := record.Name(key); got != want {
			t.Errorf("%q is named %s, want %s", key, got, want)
		}
	}
}

func TestANameIsNeverAPath(t *testing.T) {
	form := regexp.MustCompile(`^[a-z0-9][a-z0-9-]{33,96}$`)
	rapid.Check(t, func(t *rapid.T) {
		key := strings.Repeat(rapid.String().Draw(t, "text"), rapid.IntRange(1, 50).Draw(t, "times"))
		if name := record.Name(key); !form.MatchString(name) {
			t.Errorf("%q is named %q", key, name)
		}
	})
}

func TestWhatIsNotARecordIsRefused(t *testing.T) {
	for _, data := range []string{
		"", "null", "[]", `{"format":1}`, `{"format":"1","token":"t"}`, `{"format":2,"token":"t"}`,
		`{"format":1,"token":"t","termMillis":-1}`, `{"format":1,"token":"t"}x`, `{"format":1,"token":"t"}` + strings.Repeat(" ", 1<<20),
	} {
		if _, err := record.Decode([]byte(data)); !errors.Is(err, record.ErrUnreadable) {
			t.Errorf("%.50q gives %v", data, err)
		}
	}
	if _, err := record.New(strings.Repeat("k", 1<<20), lock.Holder{}, 0).Encode(); err == nil {
		t.Error("a record too large to be read was encoded")
	}
}
