package bloblock_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/container"

	"github.com/interlock/interlock/lock"
	"github.com/interlock/interlock/lock/bloblock"
	"github.com/interlock/interlock/lock/internal/locktest"
)

const place, signature = "https://account.invalid/locks", "SECRET%2Bsig%3D"

// token is a credential that fails with its error, if it has one.
type token struct{ err error }

func (c token) GetToken(context.Context, policy.TokenRequestOptions) (azcore.AccessToken, error) {
	return azcore.AccessToken{Token: "dummy", ExpiresOn: time.Now().Add(time.Hour)}, c.err
}

// scripted returns a store whose requests stay in the process.
func scripted(url string, credential azcore.TokenCredential, script locktest.Transport) *bloblock.Store {
	return bloblock.New(url, credential, &bloblock.Options{Client: through(script)})
}

// header reads one that the SDK sets in lower case.
func header(r *http.Request, name string) string { return strings.Join(r.Header[name], "") }

func TestRenewalGoesByTheTermThatIsGranted(t *testing.T) {
	for asked, seconds := range map[time.Duration]int{time.Second: 15, 20500 * time.Millisecond: 21, time.Hour: 60} {
		synctest.Test(t, func(t *testing.T) {
			store := scripted(place, token{}, func(r *http.Request) (*http.Response, error) {
				if got := r.Header.Get("Authorization"); got != "Bearer dummy" {
					t.Errorf("the request has the authorization %q", got)
				}
				status := http.StatusCreated
				switch action := header(r, "x-ms-lease-action"); {
				case action == "renew":
					return locktest.Refuse(r, http.StatusServiceUnavailable, "ServerBusy"), nil
				case action == "acquire" && header(r, "x-ms-lease-duration") != fmt.Sprint(seconds):
					t.Errorf("%v became %s seconds, want %d", asked, header(r, "x-ms-lease-duration"), seconds)
				case action == "release" || r.Method == http.MethodGet:
					status = http.StatusOK
				}
				return locktest.Reply(r, status, http.Header{"Etag": {`"1"`}}, ""), nil
			})
			start := time.Now()
			held, err := lock.Acquire(t.Context(), store, "key", &lock.Options{Term: asked})
			locktest.Must(t, err)
			<-held.Context().Done()
			if got, want := time.Since(start), time.Duration(seconds)*time.Second*3/4; got != want {
				t.Errorf("with %v asked for, the lease was given up after %v, want %v", asked, got, want)
			}
			locktest.Must(t, held.Release(t.Context()))
		})
	}
}

func TestASASIsInNoError(t *testing.T) {
	const query = "sp=rw&sig=" + signature
	refuse := func(status int, code string) locktest.Transport {
		return func(r *http.Request) (*http.Response, error) { return locktest.Refuse(r, status, code), nil }
	}
	for want, store := range map[string]*bloblock.Store{
		"access is denied": scripted(place+"?"+query, nil, refuse(http.StatusForbidden, "AuthenticationFailed")),
		"does not exist":   scripted(place+"?"+query, nil, refuse(http.StatusNotFound, "ContainerNotFound")),
		"ServerBusy":       scripted(place+"?"+query, nil, refuse(http.StatusServiceUnavailable, "ServerBusy")),
		"no route": scripted(place+"?"+query, nil, func(r *http.Request) (*http.Response, error) {
			return nil, &url.Error{Op: "Get", URL: r.URL.String(), Err: errors.New("no route")}
		}),
		"the proxy refuses": scripted(place+"?"+query, nil, func(r *http.Request) (*http.Response, error) {
			return nil, fmt.Errorf("the proxy refuses %v, or %s", r.URL.Query(), r.URL.Query().Encode())
		}),
		"exactly one":     scripted(place+"?"+query, token{}, refuse(http.StatusBadRequest, "Unexpected")),
		"not of the form": scripted(place+"/%zz?"+query, nil, refuse(http.StatusBadRequest, "Unexpected")),
		"without ?SAS":    scripted(place+query, token{}, refuse(http.StatusBadRequest, "Unexpected")),
	} {
		synctest.Test(t, func(t *testing.T) {
			_, err := lock.Acquire(t.Context(), store, "key", nil)
			locktest.WantError(t, err, want)
			for ; err != nil; err = errors.Unwrap(err) {
				if text := fmt.Sprintf("%v %#v", err, err); strings.Contains(text, "SECRET") {
					t.Errorf("the signature is in %s", text)
				}
			}
		})
	}
}

func TestWithoutASASTheCauseIsKeptAndNotRetried(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		deny := func(r *http.Request) (*http.Response, error) {
			return locktest.Refuse(r, http.StatusForbidden, "AuthorizationPermissionMismatch"), nil
		}
		start := time.Now()
		_, err := lock.Acquire(t.Context(), scripted(place, token{}, deny), "key", nil)
		locktest.WantError(t, err, place, "Storage Blob Data Contributor")
		if _, ok := errors.AsType[*azcore.ResponseError](err); !ok {
			t.Errorf("%v does not wrap the SDK's error", err)
		}
		signedOut := errors.New("signed out")
		if _, err := lock.Acquire(t.Context(), scripted(place, token{signedOut}, deny), "key", nil); !errors.Is(err, signedOut) {
			t.Errorf("got %v, want the credential's error", err)
		}
		if took := time.Since(start); took != 0 {
			t.Errorf("the refusals took %v", took)
		}
	})
}

func TestBadArgumentsSendNothing(t *testing.T) {
	client := through(locktest.Transport(func(r *http.Request) (*http.Response, error) {
		t.Error("a request was sent")
		return locktest.Refuse(r, http.StatusBadRequest, "Unexpected"), nil
	}))
	for _, c := range []struct {
		url        string
		credential azcore.TokenCredential
		key        *container.SharedKeyCredential
		want       string
	}{
		{"", token{}, nil, "not of the form"},
		{"https://account.invalid/", token{}, nil, "not of the form"},
		{place, nil, nil, "exactly one"},
		{place, token{}, &container.SharedKeyCredential{}, "exactly one"},
	} {
		_, err := lock.Acquire(t.Context(), bloblock.New(c.url, c.credential, &bloblock.Options{SharedKey: c.key, Client: client}), "key", nil)
		locktest.WantError(t, err, c.want)
	}
}
