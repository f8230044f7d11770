package arm

import (
	"errors"
	"fmt"
	"net/http"
	"testing"
	"testing/synctest"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	azarm "github.com/Azure/azure-sdk-for-go/sdk/azcore/arm"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/google/go-cmp/cmp"
)

func TestID(t *testing.T) {
	got := []string{route.Name(), route.Key(), string(route.Parent().Parent()), string(profile.Parent()), string(group.Parent()), string(ID("").Parent())}
	want := []string{
		"r", "/subscriptions/s/resourcegroups/g/providers/microsoft.cdn/profiles/p/afdendpoints/e/routes/r",
		string(profile), "/subscriptions/s/resourceGroups/g", "/subscriptions/s", "",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestBadNamesReachNoURL(t *testing.T) {
	play(t, nil, func(t *testing.T, c *Client, _ *script) {
		for _, name := range []string{"", ".", "..", "a/b", "a/routes/b", "a?b", "a#b", "a%2e", `a\b`, "a\n", "a\x7f", "\xff"} {
			for _, id := range []ID{profile.Child("secrets", name), GroupID("s", name).Provider("Microsoft.Cdn", "profiles", "p")} {
				_, get := c.Get(t.Context(), id)
				_, list := c.List(t.Context(), id, "routes")
				_, put := c.Put(t.Context(), id, nil, Hooks{})
				for _, err := range []error{get, list, put, c.Delete(t.Context(), id, Hooks{})} {
					wantError(t, err, "not a valid name")
				}
			}
		}
		_, err := c.Post(t.Context(), profile, "../other", nil, Hooks{})
		wantError(t, err, "not a valid name")
		_, err = c.Get(t.Context(), "profiles/p")
		wantError(t, err, "not an ARM ID")
		_, err = c.Get(t.Context(), group.Provider("Microsoft.Web", "sites", "x"))
		wantError(t, err, "no API version")
	})
}

func TestURLs(t *testing.T) {
	play(t, []turn{on("GET a b", 200, "{}"), on("GET profiles", 200, `{"value":[]}`)}, func(t *testing.T, c *Client, s *script) {
		_, get := c.Get(t.Context(), group.Provider("microsoft.network", "frontDoors", "a b"))
		_, list := c.List(t.Context(), group, "providers/Microsoft.Cdn/profiles")
		wantError(t, errors.Join(get, list))
		base := armURL + string(group) + "/providers/"
		want := []string{base + "microsoft.network/frontDoors/a%20b?api-version=2025-10-01", base + "Microsoft.Cdn/profiles?api-version=2024-02-01"}
		if diff := cmp.Diff(want, s.urls); diff != "" {
			t.Error(diff)
		}
	})
}

func TestList(t *testing.T) {
	page := func(next string) turn { return on("GET secrets", 200, `{"value":[1,2],"nextLink":"`+next+`"}`) }
	more := armURL + ":443/more?skip=2"
	for name, tc := range map[string]struct {
		turns  []turn
		err    []string
		absent bool
	}{
		"pages":          {turns: []turn{page(more), on("GET more", 503, ""), on("GET more", 200, `{"value":[`), on("GET more", 200, `{"value":[3],"nextLink":null}`)}},
		"missing parent": {turns: []turn{on("GET secrets", 404, refusal("ParentResourceNotFound", "gone"))}, err: []string{"gone"}, absent: true},
		"missing page":   {turns: []turn{page(more), on("GET more", 404, refusal("NotFound", "gone"))}, err: []string{"gone"}},
		"not a list":     {turns: []turn{on("GET secrets", 200, `{}`)}, err: []string{"not a list"}},
		"loop":           {turns: []turn{page(more), on("GET more", 200, `{"value":[],"nextLink":"`+more+`"}`)}, err: []string{"loop"}},
		"other host":     {turns: []turn{page("https://other.example/more")}, err: []string{"not Resource Manager"}},
		"other port":     {turns: []turn{page(armURL + ":8443/more")}, err: []string{"not Resource Manager"}},
		"no TLS":         {turns: []turn{page("http://management.azure.com/more")}, err: []string{"not Resource Manager"}},
		"redirect":       {turns: []turn{on("GET secrets", 307, "", "Location", "https://other.example/more")}, err: []string{"status 307"}},
	} {
		t.Run(name, func(t *testing.T) {
			play(t, tc.turns, func(t *testing.T, c *Client, _ *script) {
				items, err := c.List(t.Context(), profile, "secrets")
				wantError(t, err, tc.err...)
				if got := fmt.Sprintf("%s", items); err == nil && got != "[1 2 3]" || err != nil && items != nil {
					t.Errorf("got %s", got)
				}
				if errors.Is(err, ErrNotFound) != tc.absent {
					t.Errorf("%v: want absent to be %t", err, tc.absent)
				}
			})
		})
	}
}

func TestErrors(t *testing.T) {
	turns := []turn{
		on("GET r", 404, refusal("ResourceGroupNotFound", "No group."), "x-ms-request-id", "id-1"),
		on("GET r", 404, `{"code":"NotFound","message":"No wrapper."}`),
		on("GET r", 403, "<html>Forbidden</html>"),
		on("GET r", 400, `{"error":{"code":"BadRequest","message":"Invalid.","details":[{"message":"Too long."}]}}`),
	}
	play(t, turns, func(t *testing.T, c *Client, _ *script) {
		for _, want := range []struct {
			text          string
			object, group bool
		}{
			{"GET " + string(route) + ": status 404: ResourceGroupNotFound: No group. (request ID id-1)", true, true},
			{"NotFound: No wrapper.", true, false},
			{"status 403: <html>Forbidden", false, false},
			{"Invalid. Too long.", false, false},
		} {
			_, err := c.Get(t.Context(), route)
			wantError(t, err, want.text)
			_, sdk := errors.AsType[*azcore.ResponseError](err)
			if !sdk || errors.Is(err, ErrNotFound) != want.object || errors.Is(err, ErrGroupNotFound) != want.group {
				t.Errorf("%v matches the wrong errors", err)
			}
		}
	})
}

func TestLongRetryAfter(t *testing.T) {
	play(t, []turn{on("GET r", 429, "", "Retry-After", "150"), on("GET r", 200, "{}")}, func(t *testing.T, c *Client, s *script) {
		_, err := c.Get(t.Context(), route)
		wantError(t, err)
		if s.times[1] < 150*time.Second || s.times[1] > 180*time.Second {
			t.Errorf("retried after %s", s.times[1])
		}
	})
}

func TestReadsStayInTheBucket(t *testing.T) {
	play(t, []turn{always(on("GET r", 200, "{}"))}, func(t *testing.T, c *Client, s *script) {
		for i := range 500 {
			_, err := c.Get(t.Context(), route)
			wantError(t, err)
			if float64(i+1) > 250+25*s.times[i].Seconds() {
				t.Fatalf("read %d was sent at %s", i+1, s.times[i])
			}
		}
	})
}

func TestSignInFailureIsFinal(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		denied, start := errors.New("no such tenant"), time.Now()
		c, err := NewClient(credential{denied}, &azarm.ClientOptions{ClientOptions: policy.ClientOptions{Transport: &http.Client{Transport: &script{t: t}}}})
		wantError(t, err)
		if _, err = c.Put(t.Context(), route, nil, Hooks{}); !errors.Is(err, denied) || time.Since(start) > 0 {
			t.Errorf("got %v after %s", err, time.Since(start))
		}
	})
	_, err := NewClient(nil, nil)
	wantError(t, err, "credential")
}
