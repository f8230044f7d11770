package arm

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	azarm "github.com/Azure/azure-sdk-for-go/sdk/azcore/arm"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/runtime"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/streaming"

	"github.com/interlock/interlock/retry"
)

const (
	// attemptTimeout is longer than the minute after which ARM itself gives up on a service.
	attemptTimeout = 90 * time.Second
	retryLimit     = 10 * time.Minute
	// readLagLimit is how long something that was just made may read as absent.
	readLagLimit = time.Minute
)

// Client is safe for concurrent use. Share one for each subscription, as ARM's buckets are.
type Client struct {
	pipeline               runtime.Pipeline
	endpoint               *url.URL
	reads, writes, deletes *retry.Pacer
}

// sharedTransport keeps a connection for each of a run's workers. The default keeps two, and the rest would shake hands for every call.
var sharedTransport = sync.OnceValue(func() http.RoundTripper {
	standard, ok := http.DefaultTransport.(*http.Transport)
	if !ok {
		return http.DefaultTransport
	}
	own := standard.Clone()
	own.MaxIdleConnsPerHost = own.MaxIdleConns
	return own
})

// NewClient returns a client. The options may be nil, and their retries, provider
// registration and API version are ignored.
func NewClient(credential azcore.TokenCredential, options *azarm.ClientOptions) (*Client, error) {
	if credential == nil {
		return nil, errors.New("an Azure credential is required")
	}
	var o azarm.ClientOptions
	if options != nil {
		o = *options
	}
	o.Retry, o.DisableRPRegistration, o.APIVersion = policy.RetryOptions{MaxRetries: -1}, true, ""
	if o.Transport == nil {
		o.Transport = &http.Client{Transport: sharedTransport()}
	}
	if given, ok := o.Transport.(*http.Client); ok {
		// net/http would take the token along to a subdomain or to another port.
		direct := *given
		direct.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
		o.Transport = &direct
	}
	sdk, err := azarm.NewClient("interlock", "v0.1.0", credential, &o)
	if err != nil {
		return nil, err
	}
	endpoint, err := url.Parse(strings.TrimRight(sdk.Endpoint(), "/"))
	if err != nil || endpoint.Host == "" {
		return nil, fmt.Errorf("the Resource Manager endpoint %q is not a URL", sdk.Endpoint())
	}
	// ARM's buckets hold 250 reads and refill at 25 a second; 200 and 10 for writes, and for deletes.
	return &Client{
		pipeline: sdk.Pipeline(), endpoint: endpoint,
		reads: retry.NewPacer(24, 240), writes: retry.NewPacer(9.5, 190), deletes: retry.NewPacer(9.5, 190),
	}, nil
}

// Endpoint is the URL of Resource Manager, or empty for a nil client.
func (c *Client) Endpoint() string {
	if c == nil {
		return ""
	}
	return c.endpoint.String()
}

// request is one call. Errors name verb and id, which for a poll are those of the write.
type request struct {
	method, url string
	body        []byte
	header      http.Header
	verb        string
	id          ID
	// secondary says that url is a link from the service.
	secondary bool
}

func (q request) errorf(format string, args ...any) error {
	return fmt.Errorf("%s %s: %w", q.verb, q.id, fmt.Errorf(format, args...))
}

type reply struct {
	*http.Response
	body []byte
}

func (r *reply) retryAfter() time.Duration { return retry.ParseRetryAfter(r.Header, time.Now()) }

func (r *reply) requestID() string {
	return cmp.Or(r.Header.Get("x-ms-request-id"), r.Header.Get("x-ms-correlation-request-id"))
}

func (c *Client) request(method string, id ID, body []byte, below ...string) (request, error) {
	path, err := id.locate(below...)
	if err != nil {
		return request{}, fmt.Errorf("%s: %w", method, err)
	}
	named := ID(strings.Join(append([]string{string(id)}, below...), "/"))
	return request{method: method, url: c.endpoint.String() + path, body: body, verb: method, id: named}, nil
}

// link returns the GET of a URL from the reply to q. It would carry the token, so it must be on ARM.
func (c *Client) link(q request, link string) (request, error) {
	u, err := c.endpoint.Parse(link)
	if err != nil {
		return request{}, q.errorf("the reply has a link that is not a URL")
	}
	if u.User != nil || origin(u) != origin(c.endpoint) {
		return request{}, q.errorf("the reply has a link to %s, which is not Resource Manager", origin(u))
	}
	u.RawQuery = strings.ReplaceAll(u.RawQuery, " ", "%20")
	return request{method: http.MethodGet, url: u.String(), verb: q.verb, id: q.id, secondary: true}, nil
}

func origin(u *url.URL) string {
	return u.Scheme + "://" + strings.TrimSuffix(strings.ToLower(u.Host), map[string]string{"https": ":443", "http": ":80"}[u.Scheme])
}

// attempt sends q once. Any status but 2xx is an *Error.
func (c *Client) attempt(ctx context.Context, q request) (*reply, error) {
	ctx, cancel := context.WithTimeout(ctx, attemptTimeout)
	defer cancel()
	req, err := runtime.NewRequest(ctx, q.method, q.url)
	if err != nil {
		return nil, q.errorf("%w", err)
	}
	maps.Copy(req.Raw().Header, q.header)
	req.Raw().Header.Set("Accept", "application/json")
	if len(q.body) > 0 {
		if err := req.SetBody(streaming.NopCloser(bytes.NewReader(q.body)), "application/json"); err != nil {
			return nil, q.errorf("%w", err)
		}
	}
	// The SDK would mark a write's broken reply as final, just as it marks a failure to sign in.
	runtime.SkipBodyDownload(req)
	response, err := c.pipeline.Do(req)
	if err != nil {
		var final interface{ NonRetriable() }
		if errors.As(err, &final) {
			return nil, q.errorf("%w", err)
		}
		if failure, ok := errors.AsType[*url.Error](err); ok {
			err = failure.Err // an operation's URL is signed, and runs to kilobytes
		}
		return nil, lostError{q.errorf("%w", err)}
	}
	body, err := io.ReadAll(response.Body)
	_ = response.Body.Close()
	response.Body = io.NopCloser(bytes.NewReader(body))
	r := &reply{response, bytes.TrimSpace(body)}
	switch {
	case r.StatusCode < 200 || r.StatusCode > 299:
		return nil, newError(q, r)
	case err != nil:
		return nil, lostError{q.errorf("reading the reply: %w", err)}
	case !json.Valid(r.body) && (len(r.body) > 0 || q.method == http.MethodGet && !q.secondary):
		return nil, lostError{q.errorf("the reply is not JSON")}
	}
	return r, nil
}

// read sends a GET with retries. If the target is expected, a 404 is retried for a while too.
func (c *Client) read(ctx context.Context, q request, expected bool) (*reply, error) {
	p := retry.Policy{Name: "ARM GET", Limit: retryLimit, LagLimit: readLagLimit, Pacer: c.reads, Classify: func(err error) retry.Verdict {
		if e, ok := errors.AsType[*Error](err); ok && expected && e.Status == http.StatusNotFound {
			return retry.Verdict{Class: retry.Lagging, After: e.after}
		}
		return classify(err)
	}}
	return retry.Value(ctx, p, func(ctx context.Context) (*reply, error) { return c.attempt(ctx, q) })
}

// Get reads an object. The error matches ErrNotFound if it is not there.
func (c *Client) Get(ctx context.Context, id ID) (json.RawMessage, error) {
	return c.get(ctx, id, false)
}

func (c *Client) get(ctx context.Context, id ID, expected bool) (json.RawMessage, error) {
	q, err := c.request(http.MethodGet, id, nil)
	if err != nil {
		return nil, err
	}
	r, err := c.read(ctx, q, expected)
	if err != nil {
		return nil, err
	}
	return r.body, nil
}

// List reads a collection whole, or fails. The collection may have several segments, as in
// "providers/Microsoft.Cdn/profiles". Only a missing parent matches ErrNotFound.
func (c *Client) List(ctx context.Context, parent ID, collection string) ([]json.RawMessage, error) {
	return c.ListBy(ctx, parent, collection, 0)
}

// ListBy is List for a collection that takes a page size. Zero leaves that to the service.
func (c *Client) ListBy(ctx context.Context, parent ID, collection string, pageSize int) ([]json.RawMessage, error) {
	q, err := c.request(http.MethodGet, parent, nil, collection)
	if err != nil {
		return nil, err
	}
	if pageSize > 0 {
		q.url += "&$top=" + strconv.Itoa(pageSize)
	}
	var all []json.RawMessage
	for seen := map[string]bool{}; !seen[q.url]; {
		seen[q.url] = true
		r, err := c.read(ctx, q, false)
		if err != nil {
			return nil, err
		}
		var page struct {
			Value    json.RawMessage
			NextLink string
		}
		var items []json.RawMessage
		if json.Unmarshal(r.body, &page) != nil || json.Unmarshal(page.Value, &items) != nil {
			return nil, q.errorf("the reply is not a list")
		}
		if all = append(all, items...); page.NextLink == "" {
			return all, nil
		}
		if q, err = c.link(q, page.NextLink); err != nil {
			return nil, err
		}
	}
	return nil, q.errorf("the pages of the list form a loop")
}
