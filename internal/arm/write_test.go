package arm

import (
	"context"
	"encoding/json"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

const (
	sent = `{"properties":{"originPath":"/a","cacheConfiguration":null,"originGroup":{"id":"/G"}}}`
	made = `{"name":"r","properties":{"originPath":"/a","originGroup":{"id":"/g"},"ruleSets":[],"provisioningState":"Succeeded"}}`
)

func TestPut(t *testing.T) {
	done, read := on("GET op", 200, succeeded), on("GET r", 200, made)
	busy := refusal("Conflict", "Another operation is in progress.")
	for name, tc := range map[string]struct {
		turns     []turn
		err       []string
		conflicts int
	}{
		"synchronous":      {turns: []turn{on("PUT r", 201, made)}},
		"state alone":      {turns: []turn{on("PUT r", 201, inState("Creating")), on("GET r", 200, inState("Creating")), read}},
		"state fails":      {turns: []turn{on("PUT r", 201, inState("Creating")), on("GET r", 200, inState("Failed"))}, err: []string{"state Failed"}},
		"location":         {turns: []turn{on("PUT r", 202, "", "Location", locationURL), on("GET result", 202, "", "Location", statusURL), on("GET op", 200, ""), read}},
		"location fails":   {turns: []turn{on("PUT r", 202, "", "Location", locationURL), on("GET result", 400, refusal("BadRequest", "No.")), read}, err: []string{"operation failed", "No."}},
		"polls are shaky":  {turns: []turn{accepted("PUT r"), on("GET op", 404, ""), lost("GET op"), on("GET op", 500, ""), on("GET op", 429, ""), done, read}},
		"poll is refused":  {turns: []turn{accepted("PUT r"), on("GET op", 409, busy), read}, err: []string{"outcome is not known"}},
		"read lags":        {turns: []turn{accepted("PUT r"), done, on("GET r", 404, ""), read}},
		"canceled":         {turns: []turn{accepted("PUT r"), on("GET op", 200, `{"status":"Canceled"}`), read}, err: []string{"Canceled"}},
		"foreign poll":     {turns: []turn{on("PUT r", 202, "", "Azure-AsyncOperation", "https://other.example/op"), read}, err: []string{"not Resource Manager"}},
		"refused":          {turns: []turn{on("PUT r", 400, refusal("BadRequest", "No."))}, err: []string{"PUT", "No."}},
		"throttled":        {turns: []turn{on("PUT r", 429, ""), on("PUT r", 200, made)}},
		"lagging":          {turns: []turn{on("PUT r", 400, refusal("BadRequest", "lag")), accepted("PUT r"), on("GET op", 200, failure("BadRequest", "lag")), read, on("PUT r", 200, made)}},
		"concurrent":       {turns: []turn{on("PUT r", 409, busy), accepted("PUT r"), on("GET op", 200, `{"status":"Failed",`+busy[1:]), read, on("PUT r", 200, made)}, conflicts: 2},
		"other conflict":   {turns: []turn{on("PUT r", 409, refusal("Conflict", "Not validated yet.")), on("PUT r", 200, made)}},
		"not registered":   {turns: []turn{on("PUT r", 409, refusal("MissingSubscriptionRegistration", "Register."))}, err: []string{"Register."}},
		"lost, made":       {turns: []turn{lost("PUT r"), on("GET r", 200, inState("Creating")), read}},
		"garbled, made":    {turns: []turn{on("PUT r", 200, `{"na`), read}},
		"lost, absent":     {turns: []turn{on("PUT r", 502, ""), on("GET r", 404, ""), on("PUT r", 201, made)}},
		"lost, other":      {turns: []turn{lost("PUT r"), on("GET r", 200, strings.Replace(made, "/a", "/A", 1)), on("PUT r", 200, made)}},
		"lost, not pruned": {turns: []turn{lost("PUT r"), on("GET r", 200, strings.Replace(made, "[]", `[{"id":"/x"}]`, 1)), on("PUT r", 200, made)}},
		"lost, failed":     {turns: []turn{lost("PUT r"), on("GET r", 200, strings.Replace(made, "Succeeded", "Failed", 1)), on("PUT r", 200, made)}},
	} {
		t.Run(name, func(t *testing.T) {
			play(t, tc.turns, func(t *testing.T, c *Client, s *script) {
				conflicts := 0
				got, err := c.Put(t.Context(), route, []byte(sent), Hooks{OnConflict: func() { conflicts++ }, Lagging: func(e *Error) bool { return e.Message == "lag" }})
				wantError(t, err, tc.err...)
				if err == nil && string(got) != made || conflicts != tc.conflicts {
					t.Errorf("got %s after %d conflicts", got, conflicts)
				}
				for i, turn := range tc.turns {
					if turn.call == "PUT r" && s.bodies[i] != sent {
						t.Errorf("request %d had the body %q", i, s.bodies[i])
					}
				}
			})
		})
	}
}

func TestFailureBehindASucceededReply(t *testing.T) {
	first := accepted("PATCH r", "Retry-After", "10")
	first.body = inState("Succeeded")
	turns := []turn{
		first, on("GET op", 200, inProgress), on("GET op", 200, inProgress, "Retry-After", "90"),
		on("GET op", 200, failure("NotFound", "No such group.")), on("GET r", 200, inState("Failed")),
	}
	play(t, turns, func(t *testing.T, c *Client, s *script) {
		var reports []string
		_, err := c.Patch(t.Context(), route, []byte(sent), Hooks{Report: func(status string) { reports = append(reports, status) }})
		wantError(t, err, "PATCH "+string(route)+": the operation failed: NotFound: No such group. (provisioning state Failed) (request ID write-1)")
		if e, _ := errors.AsType[*Error](err); !e.Operation || e.Status != 200 || errors.Is(err, ErrNotFound) || len(reports) != 1 {
			t.Errorf("got %+v, with reports %q", *e, reports)
		}
		if diff := cmp.Diff([]time.Duration{0, 10 * time.Second, 12 * time.Second, 102 * time.Second, 102 * time.Second}, s.times); diff != "" {
			t.Error(diff)
		}
	})
}

func TestRetriesAreBounded(t *testing.T) {
	for limit, reply := range map[time.Duration]turn{
		conflictLimit: on("PUT r", 409, refusal("Conflict", "Still no.")),
		writeLagLimit: on("PUT r", 400, refusal("BadRequest", "Still no.")),
		retryLimit:    on("PUT r", 429, refusal("TooManyRequests", "Still no.")),
	} {
		play(t, []turn{always(reply)}, func(t *testing.T, c *Client, s *script) {
			_, err := c.Put(t.Context(), route, nil, Hooks{Lagging: func(*Error) bool { return true }})
			wantError(t, err, "Still no.")
			if took := time.Since(s.start); (took - limit).Abs() > time.Minute {
				t.Errorf("gave up on %d after %s, want %s", reply.status, took, limit)
			}
		})
	}
}

func TestCancelEndsPolling(t *testing.T) {
	play(t, []turn{accepted("PUT r"), always(on("GET op", 200, inProgress))}, func(t *testing.T, c *Client, s *script) {
		ctx, cancel := context.WithTimeout(t.Context(), 61*time.Second)
		defer cancel()
		if _, err := c.Put(ctx, route, nil, Hooks{}); !errors.Is(err, context.DeadlineExceeded) || time.Since(s.start) != 61*time.Second {
			t.Errorf("got %v after %s", err, time.Since(s.start))
		}
	})
}

func TestLostPollHidesItsSignature(t *testing.T) {
	play(t, []turn{accepted("PUT r"), always(lost("GET op"))}, func(t *testing.T, c *Client, _ *script) {
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		if _, err := c.Put(ctx, route, nil, Hooks{}); !errors.Is(err, errLost) || strings.Contains(err.Error(), "signature") {
			t.Errorf("got %v", err)
		}
	})
}

func TestDelete(t *testing.T) {
	gone, stuck := on("GET r", 404, ""), on("GET op", 200, failure("BadRequest", "still referenced by partners"))
	for name, tc := range map[string]struct {
		turns []turn
		err   []string
	}{
		"lingers":          {turns: []turn{accepted("DELETE r"), on("GET op", 200, succeeded), on("GET r", 200, inState("Deleting")), gone}},
		"never goes":       {turns: []turn{on("DELETE r", 200, ""), always(on("GET r", 200, made))}, err: []string{"still there"}},
		"absent":           {turns: []turn{on("DELETE r", 204, ""), gone}},
		"parent is absent": {turns: []turn{on("DELETE r", 404, refusal("ParentResourceNotFound", ""))}},
		"fails, but gone":  {turns: []turn{accepted("DELETE r"), stuck, gone}},
		"fails":            {turns: []turn{accepted("DELETE r"), stuck, on("GET r", 200, inState("Failed"))}, err: []string{"by partners", "state Failed"}},
		"location is gone": {turns: []turn{on("DELETE r", 202, "", "Location", locationURL), on("GET result", 404, ""), on("GET r", 200, made)}, err: []string{"operation failed"}},
		"lost, in flight":  {turns: []turn{lost("DELETE r"), on("GET r", 200, inState("Deleting")), gone}},
		"lost, not begun":  {turns: []turn{lost("DELETE r"), on("GET r", 200, made), on("DELETE r", 200, ""), gone}},
	} {
		t.Run(name, func(t *testing.T) {
			play(t, tc.turns, func(t *testing.T, c *Client, _ *script) {
				wantError(t, c.Delete(t.Context(), route, Hooks{}), tc.err...)
			})
		})
	}
}

func TestPost(t *testing.T) {
	const result = `{"sku":"Premium"}`
	upgraded := func(object json.RawMessage) bool { return string(object) == result }
	for name, turns := range map[string][]turn{
		"synchronous":     {on("POST upgrade", 200, result)},
		"operation":       {accepted("POST upgrade"), on("GET op", 200, succeeded), on("GET result", 200, result)},
		"lost, made":      {lost("POST upgrade"), on("GET p", 200, inState("Updating")), on("GET p", 200, result)},
		"lost, not begun": {lost("POST upgrade"), on("GET p", 200, "{}"), on("POST upgrade", 200, result)},
	} {
		t.Run(name, func(t *testing.T) {
			play(t, turns, func(t *testing.T, c *Client, _ *script) {
				if got, err := c.Post(t.Context(), profile, "upgrade", nil, Hooks{Done: upgraded}); err != nil || string(got) != result {
					t.Errorf("got %s, %v", got, err)
				}
			})
		})
	}
}

func TestLostPatchIsJudgedByItsFields(t *testing.T) {
	live := `{"tags":{"a":"1","b":"2"},"properties":{"x":1,"y":2}}`
	for body, want := range map[string]bool{
		`{"properties":{"x":1}}`: true, `{"properties":{"x":2}}`: false, `{"properties":{"y":null}}`: false,
		`{"tags":{"a":"1","b":"2"}}`: true, `{"tags":{"a":"1"}}`: false,
	} {
		if got := shows([]byte(live), []byte(body), false); got != want {
			t.Errorf("%s: got %t", body, got)
		}
	}
}

func TestLostProfileUpdateIsSentAgain(t *testing.T) {
	turns := []turn{lost("PUT p"), on("GET p", 200, made), on("PUT p", 409, refusal("Conflict", "Another operation is in progress.")), on("PUT p", 200, made)}
	play(t, turns, func(t *testing.T, c *Client, _ *script) {
		_, err := c.Put(t.Context(), profile, []byte(sent), Hooks{})
		wantError(t, err)
	})
}
