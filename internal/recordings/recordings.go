// Package recordings reads traffic recorded from the real services, for tests.
// The recordings are not part of the module.
package recordings

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"
)

// folder holds the recordings, relative to the module root.
const folder = "../shared/recordings"

// A Cassette is one recorded test.
type Cassette struct {
	Name      string // the folder and the file, without the extension
	Exchanges []Exchange
}

// An Exchange is a request and its reply.
type Exchange struct {
	Method   string
	URL      *url.URL
	Request  []byte
	Status   int
	Header   http.Header // of the reply
	Response []byte
}

// Azure reads the cassettes that match a pattern such as "afd-2023/*", in the
// order of their names. It skips the test if the recordings are absent, and
// fails it if they are there but none matches.
func Azure(t testing.TB, glob string) []Cassette {
	t.Helper()
	paths, err := filepath.Glob(filepath.Join(locate(t), "azure", glob))
	if err != nil {
		t.Fatal(err)
	}
	var cassettes []Cassette
	for _, path := range paths {
		name, ok := strings.CutSuffix(filepath.Base(path), ".yaml")
		if !ok {
			continue
		}
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		exchanges, err := parse(text)
		if err != nil {
			t.Fatalf("%s: %v", path, err)
		}
		cassettes = append(cassettes, Cassette{filepath.Base(filepath.Dir(path)) + "/" + name, exchanges})
	}
	if len(cassettes) == 0 {
		t.Fatalf("no cassette matches %q", glob)
	}
	return cassettes
}

// AWS decodes one JSON file, such as "localstack/test_acm.snapshot.json". It
// skips the test if the recordings are absent, and fails it if only the file is.
func AWS(t testing.TB, name string, into any) {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(locate(t), "aws", name))
	if err != nil {
		t.Fatal(err)
	}
	if err := json.Unmarshal(text, into); err != nil {
		t.Fatalf("%s: %v", name, err)
	}
}

// AWSNames lists, for [AWS], the files that match a pattern such as "cfn-schemas/*.json".
// It skips the test if the recordings are absent, and fails it if none matches.
func AWSNames(t testing.TB, glob string) []string {
	t.Helper()
	names, err := fs.Glob(os.DirFS(filepath.Join(locate(t), "aws")), glob)
	if err != nil || len(names) == 0 {
		t.Fatalf("no recording matches %q (error: %v)", glob, err)
	}
	return names
}

// locate returns the folder of the recordings, or skips the test.
func locate(t testing.TB) string {
	t.Helper()
	root, err := moduleRoot()
	if err != nil {
		t.Fatal(err)
	}
	dir := filepath.Join(root, folder)
	if _, err := os.Stat(dir); errors.Is(err, fs.ErrNotExist) {
		t.Skip("recordings are absent")
	}
	return dir
}

func moduleRoot() (string, error) {
	dir, err := os.Getwd()
	if err != nil {
		return "", err
	}
	for {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			return dir, nil
		}
		if filepath.Dir(dir) == dir {
			return "", errors.New("no go.mod above the working directory")
		}
		dir = filepath.Dir(dir)
	}
}

// parse reads the formats of both vcrpy and go-vcr.
func parse(text []byte) ([]Exchange, error) {
	var file struct {
		Interactions []struct {
			Request struct {
				Method, URI, URL string
				Body             body
			}
			Response struct {
				Code    int
				Status  status
				Headers map[string][]string
				Body    body
			}
		}
	}
	if err := yaml.Unmarshal(text, &file); err != nil {
		return nil, err
	}
	exchanges := make([]Exchange, len(file.Interactions))
	for i, in := range file.Interactions {
		u, err := url.Parse(cmp.Or(in.Request.URI, in.Request.URL))
		if err != nil {
			return nil, fmt.Errorf("exchange %d: %w", i, err)
		}
		header := http.Header{}
		for name, values := range in.Response.Headers {
			header[http.CanonicalHeaderKey(name)] = values
		}
		exchanges[i] = Exchange{
			Method: in.Request.Method, URL: u, Request: in.Request.Body,
			Status: cmp.Or(in.Response.Code, in.Response.Status.Code), Header: header, Response: in.Response.Body,
		}
	}
	return exchanges, nil
}

// A body is text, or for vcrpy a mapping that holds the text.
type body []byte

func (b *body) UnmarshalYAML(node *yaml.Node) error {
	var wrapped struct{ String string }
	var into any = &wrapped.String
	if node.Kind == yaml.MappingNode {
		into = &wrapped
	}
	err := node.Decode(into)
	*b = body(wrapped.String)
	return err
}

// A status is a mapping for vcrpy. go-vcr has text there, and the code beside it.
type status struct{ Code int }

func (s *status) UnmarshalYAML(node *yaml.Node) error {
	if node.Kind != yaml.MappingNode {
		return nil
	}
	type plain status
	return node.Decode((*plain)(s))
}
