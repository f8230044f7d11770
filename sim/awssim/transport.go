package awssim

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"reflect"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/interlock/interlock/sim/internal/delay"
)

const maxRequestBytes = 1 << 20

var errConnectionCut = &net.OpError{Op: "read", Net: "tcp", Err: errors.New("connection reset by peer")}

// Config returns an SDK configuration whose calls reach the cloud in-process,
// with no socket. To go through a server instead, set BaseEndpoint and
// HTTPClient to the server's.
func (c *Cloud) Config() aws.Config {
	return aws.Config{
		Region:       c.opts.Region,
		BaseEndpoint: aws.String("http://127.0.0.1:0"), // nothing can listen there
		HTTPClient:   inProcess{c},
		Credentials: aws.CredentialsProviderFunc(func(context.Context) (aws.Credentials, error) {
			return aws.Credentials{AccessKeyID: "awssim", SecretAccessKey: "awssim", Source: "awssim"}, nil
		}),
	}
}

type inProcess struct{ cloud *Cloud }

func (p inProcess) Do(req *http.Request) (*http.Response, error) {
	r, err := p.cloud.exchange(req)
	if err != nil {
		return nil, &url.Error{Op: req.Method, URL: req.URL.String(), Err: err}
	}
	resp := &http.Response{
		Status:        fmt.Sprintf("%d %s", r.status, http.StatusText(r.status)),
		StatusCode:    r.status,
		Proto:         "HTTP/1.1",
		ProtoMajor:    1,
		ProtoMinor:    1,
		Header:        http.Header{},
		Body:          io.NopCloser(bytes.NewReader(r.body)),
		ContentLength: int64(len(r.body)),
		Request:       req,
	}
	r.setHeader(resp.Header)
	return resp, nil
}

// ServeHTTP answers one call in the AWS Query protocol.
func (c *Cloud) ServeHTTP(w http.ResponseWriter, req *http.Request) {
	r, err := c.exchange(req)
	if err != nil {
		panic(http.ErrAbortHandler) // the server closes the connection
	}
	r.setHeader(w.Header())
	w.WriteHeader(r.status)
	_, _ = w.Write(r.body) // a client that has left needs no reply
}

func (r *reply) setHeader(h http.Header) {
	h.Set("Content-Type", "text/xml")
	h.Set("X-Amzn-Requestid", r.requestID)
}

// exchange carries out one call. An error means that no reply arrives.
func (c *Cloud) exchange(req *http.Request) (*reply, error) {
	params, f := readParams(req)
	var latency time.Duration
	c.engine.Do(func() { latency = c.scaled(c.jitter(c.timing.Latency)) })
	if err := delay.Wait(req.Context(), latency); err != nil {
		return nil, err
	}

	action := params.Get("Action")
	call := Call{At: time.Now(), Action: action, Write: isWrite(action), Params: params}
	var intercept func(Call) Fault
	c.engine.Do(func() { intercept = c.intercept })
	if intercept != nil {
		call.Fault = intercept(call)
	}
	if injected := call.Fault.failure(); injected != nil {
		f = injected
	}

	var result reflect.Value
	var serial int
	c.engine.Do(func() {
		if f == nil {
			result, f = c.dispatch(call)
		}
		if f != nil {
			call.Code, call.Refusal = f.code, f.refusal
		}
		call.At = c.engine.Now()
		c.calls = append(c.calls, call)
		serial = len(c.calls)
	})
	if call.Fault.noReply {
		return nil, errConnectionCut
	}
	// A result shares no mutable memory with the cloud, so it needs no lock.
	return encodeReply(call, serial, result, f), nil
}

func readParams(req *http.Request) (url.Values, *failure) {
	var body []byte
	var err error
	if req.Body != nil {
		body, err = io.ReadAll(io.LimitReader(req.Body, maxRequestBytes+1))
		err = errors.Join(err, req.Body.Close())
	}
	if err != nil || len(body) > maxRequestBytes {
		return nil, refuse("MalformedQueryString", "The request is incomplete or too large")
	}
	params, err := url.ParseQuery(req.URL.RawQuery + "&" + string(body))
	if err != nil || !params.Has("Action") {
		return params, notSimulated("any protocol but AWS Query")
	}
	return params, nil
}
