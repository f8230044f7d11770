package s3lock_test

import (
	"errors"
	"io"
	"net/http"
	"testing"
	"testing/synctest"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/interlock/interlock/lock"
	"github.com/interlock/interlock/lock/internal/locktest"
	"github.com/interlock/interlock/lock/s3lock"
)

// scripted returns a store whose requests stay in the process.
func scripted(script locktest.Transport) *s3lock.Store {
	return s3lock.New(configFor("https://s3.invalid", script), "bucket", nil)
}

func TestExpiryGoesByTheServicesClock(t *testing.T) {
	const stored = `{"format":1,"holder":{"id":"ann"},"token":"t","termMillis":60000}`
	for _, year := range []int{1990, 2200} {
		for age, wantTaken := range map[time.Duration]bool{-time.Hour: false, 0: false, 62 * time.Second: false, 63 * time.Second: true} {
			written := time.Date(year, 1, 1, 0, 0, 0, 0, time.UTC)
			_, err := scripted(func(r *http.Request) (*http.Response, error) {
				if got := r.Header.Get("If-Match"); r.Method == http.MethodPut && got != `"1"` {
					t.Errorf("the write has If-Match %q", got)
				}
				return locktest.Reply(r, http.StatusOK, http.Header{
					"Etag": {`"1"`}, "Last-Modified": {written.Format(http.TimeFormat)}, "Date": {written.Add(age).Format(http.TimeFormat)},
				}, stored), nil
			}).TryLock(t.Context(), "key", lock.Holder{ID: "bob"}, time.Second)
			if _, held := errors.AsType[*lock.HeldError](err); held == wantTaken || (err == nil) != wantTaken {
				t.Errorf("a record from %d that is %v old gives %v", year, age, err)
			}
		}
	}
	_, err := scripted(func(r *http.Request) (*http.Response, error) {
		return locktest.Reply(r, http.StatusOK, http.Header{"Etag": {`"1"`}}, stored), nil
	}).TryLock(t.Context(), "key", lock.Holder{ID: "bob"}, time.Second)
	locktest.WantError(t, err, "lacks Date or Last-Modified")
}

func TestAWriteThatOverlapsOrHangsIsRepeatedAndNoTwoAreAlike(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		writes, bodies := 0, map[string]bool{}
		lease, err := scripted(func(r *http.Request) (*http.Response, error) {
			if r.Method == http.MethodGet {
				return locktest.Refuse(r, http.StatusNotFound, "NoSuchKey"), nil
			}
			switch writes++; writes {
			case 1:
				return locktest.Refuse(r, http.StatusConflict, "ConditionalRequestConflict"), nil
			case 2:
				<-r.Context().Done()
				return nil, r.Context().Err()
			}
			body, err := io.ReadAll(r.Body)
			bodies[string(body)] = true
			return locktest.Reply(r, http.StatusOK, http.Header{"Etag": {`"1"`}}, ""), err
		}).TryLock(t.Context(), "key", lock.Holder{ID: "ann"}, time.Minute)
		locktest.Must(t, err)
		locktest.Must(t, errors.Join(lease.Renew(t.Context()), lease.Renew(t.Context())))
		if writes != 5 || len(bodies) != 3 {
			t.Errorf("%d writes stored %v, want 5 that store three different records", writes, bodies)
		}
	})
}

func TestARefusalSaysTheWayOut(t *testing.T) {
	for code, refusal := range map[string]struct {
		status int
		want   string
	}{
		"AccessDenied":      {http.StatusForbidden, "s3:GetObject, s3:PutObject and s3:ListBucket"},
		"NoSuchBucket":      {http.StatusNotFound, `bucket "bucket" does not exist`},
		"PermanentRedirect": {http.StatusMovedPermanently, "must have the region"},
	} {
		for _, method := range []string{http.MethodGet, http.MethodPut} {
			refused := 0
			_, err := lock.Acquire(t.Context(), scripted(func(r *http.Request) (*http.Response, error) {
				if r.Method != method {
					return locktest.Refuse(r, http.StatusNotFound, "NoSuchKey"), nil
				}
				refused++
				return locktest.Refuse(r, refusal.status, code), nil
			}), "key", nil)
			locktest.WantError(t, err, `lock "key" at s3://bucket/key-`, code, refusal.want)
			if refused != 1 {
				t.Errorf("%s was sent %d times after %s", method, refused, code)
			}
		}
	}
}

func TestBadArgumentsSendNothing(t *testing.T) {
	good := configFor("https://s3.invalid", locktest.Transport(func(r *http.Request) (*http.Response, error) {
		t.Error("a request was sent")
		return locktest.Refuse(r, http.StatusBadRequest, "Unexpected"), nil
	}))
	for want, store := range map[string]*s3lock.Store{
		"a bucket is required": s3lock.New(good, "", nil),
		"no credentials":       s3lock.New(aws.Config{Region: good.Region, HTTPClient: good.HTTPClient}, "bucket", nil),
		"no region":            s3lock.New(aws.Config{Credentials: good.Credentials, HTTPClient: good.HTTPClient}, "bucket", nil),
		"must be positive":     s3lock.New(good, "bucket", nil),
	} {
		_, err := store.TryLock(t.Context(), "key", lock.Holder{}, 0)
		locktest.WantError(t, err, want)
	}
}
