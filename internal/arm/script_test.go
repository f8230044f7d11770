package arm

import (
	"context"
	"errors"
	"io"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	azarm "github.com/Azure/azure-sdk-for-go/sdk/azcore/arm"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
)

const (
	armURL      = "https://management.azure.com"
	statusURL   = armURL + "/operations/op?s=signature"
	locationURL = armURL + "/operations/result"
	succeeded   = `{"status":"Succeeded","error":{"code":"None","message":null}}`
	inProgress  = `{"status":"InProgress","error":{"code":"None","message":null}}`
)

var (
	group   = GroupID("s", "g")
	profile = group.Provider("Microsoft.Cdn", "profiles", "p")
	route   = profile.Child("afdEndpoints", "e").Child("routes", "r")
	errLost = errors.New("connection reset")
)

type credential struct{ err error }

func (c credential) GetToken(context.Context, policy.TokenRequestOptions) (azcore.AccessToken, error) {
	return azcore.AccessToken{Token: "dummy", ExpiresOn: time.Now().Add(time.Hour)}, c.err
}

// turn is an expected request, as its method and last segment, and the reply.
type turn struct {
	call    string
	status  int
	body    string
	header  []string
	err     error
	forever bool
}

func on(call string, status int, body string, header ...string) turn {
	return turn{call: call, status: status, body: body, header: header}
}

func lost(call string) turn { return turn{call: call, err: errLost} }

func always(t turn) turn {
	t.forever = true
	return t
}

func accepted(call string, header ...string) turn {
	return on(call, 202, "", append(header, "Azure-AsyncOperation", statusURL, "Location", locationURL, "x-ms-request-id", "write-1")...)
}

func inState(state string) string { return `{"properties":{"provisioningState":"` + state + `"}}` }

func refusal(code, message string) string {
	return `{"error":{"code":"` + code + `","message":"` + message + `"}}`
}

func failure(code, message string) string { return `{"status":"Failed",` + refusal(code, message)[1:] }

// script is an in-process transport that takes exactly its turns, in order.
type script struct {
	t      *testing.T
	turns  []turn
	start  time.Time
	urls   []string
	bodies []string
	times  []time.Duration
}

func (s *script) RoundTrip(req *http.Request) (*http.Response, error) {
	var body []byte
	if req.Body != nil {
		body, _ = io.ReadAll(req.Body)
	}
	s.urls, s.bodies, s.times = append(s.urls, req.URL.String()), append(s.bodies, string(body)), append(s.times, time.Since(s.start))
	call := req.Method + " " + ID(req.URL.Path).Name()
	if len(s.turns) == 0 || s.turns[0].call != call || req.Header.Get("Authorization") != "Bearer dummy" {
		s.t.Fatalf("unexpected request %d: %s %s", len(s.urls), req.Method, req.URL)
	}
	next := s.turns[0]
	if !next.forever {
		s.turns = s.turns[1:]
	}
	if next.status == 0 {
		return nil, next.err
	}
	reply := &http.Response{StatusCode: next.status, Header: http.Header{}, Request: req, Body: io.NopCloser(strings.NewReader(next.body))}
	for i := 0; i < len(next.header); i += 2 {
		reply.Header.Set(next.header[i], next.header[i+1])
	}
	return reply, nil
}

// play runs a test in virtual time, and fails it if a turn is left.
func play(t *testing.T, turns []turn, test func(t *testing.T, c *Client, s *script)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		s := &script{t: t, turns: turns, start: time.Now()}
		c, err := NewClient(credential{}, &azarm.ClientOptions{ClientOptions: policy.ClientOptions{
			Transport: &http.Client{Transport: s}, APIVersion: "1999-01-01", Retry: policy.RetryOptions{MaxRetries: 5},
		}})
		if err != nil {
			t.Fatal(err)
		}
		test(t, c, s)
		if len(s.turns) > 0 && !s.turns[0].forever {
			t.Errorf("%s was never sent", s.turns[0].call)
		}
	})
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	if (err == nil) != (len(parts) == 0) {
		t.Fatalf("got error %v, want one with %q", err, parts)
	}
	for _, part := range parts {
		if !strings.Contains(err.Error(), part) {
			t.Errorf("%q lacks %q", err, part)
		}
	}
}
