package bloblock

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/container"
	azlease "github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/lease"

	"github.com/interlock/interlock/lock"
	"github.com/interlock/interlock/lock/internal/record"
)

// The service grants no other finite lease.
const shortestTerm, longestTerm = 15 * time.Second, time.Minute

// Options adjusts a [Store].
type Options struct {
	// Prefix goes before each blob's name as it is, so end a folder with "/". Runs exclude
	// each other only under the same prefix.
	Prefix string
	// SharedKey signs requests with the account's key, in place of a token credential.
	SharedKey *container.SharedKeyCredential
	// Client chooses the audience and the transport. Its retries are ignored.
	Client *container.ClientOptions
}

// Store is a container of locks. It is safe for concurrent use.
type Store struct {
	// place is the container's URL without its SAS.
	place, prefix string
	// invalid is what was wrong with the arguments of New.
	invalid error
	client  *container.Client
	calls   caller
}

var _ lock.Store = (*Store)(nil)

// New returns the store in a container, which must exist. Give exactly one of a credential,
// a SAS in the URL and [Options.SharedKey]. The options may be nil. New does no I/O, and a bad
// argument is reported by TryLock.
func New(containerURL string, credential azcore.TokenCredential, options *Options) *Store {
	if options == nil {
		options = &Options{}
	}
	// The parser's error would quote the SAS.
	u, err := url.Parse(containerURL)
	if err != nil || u.Scheme != "https" && u.Scheme != "http" || u.Host == "" || u.User != nil || u.Fragment != "" ||
		strings.Trim(u.Path, "/") == "" || strings.ContainsAny(u.Path, "&=") {
		return &Store{invalid: errors.New("the container's URL is not of the form https://ACCOUNT.blob.core.windows.net/CONTAINER, with or without ?SAS")}
	}
	s := &Store{place: u.Scheme + "://" + u.Host + strings.TrimRight(u.EscapedPath(), "/"), prefix: options.Prefix, calls: caller{sas: u.RawQuery}}
	var client container.ClientOptions
	if options.Client != nil {
		client = *options.Client
	}
	client.Retry = policy.RetryOptions{MaxRetries: -1}
	switch token, key, sas := credential != nil, options.SharedKey != nil, u.RawQuery != ""; {
	case token && !key && !sas:
		s.client, s.invalid = container.NewClient(s.place, credential, &client)
	case key && !token && !sas:
		s.client, s.invalid = container.NewClientWithSharedKeyCredential(s.place, options.SharedKey, &client)
	case sas && !token && !key:
		s.client, s.invalid = container.NewClientWithNoCredential(s.place+"?"+u.RawQuery, &client)
	default:
		s.invalid = errors.New("give exactly one of a credential, a shared key and a SAS in the URL")
	}
	return s
}

// TryLock implements [lock.Store].
func (s *Store) TryLock(ctx context.Context, key string, holder lock.Holder, term time.Duration) (lock.Lease, error) {
	if s.invalid != nil {
		return nil, fmt.Errorf("taking lock %q in Azure Storage: %w", key, s.invalid)
	}
	term = (min(max(term, shortestTerm), longestTerm) + time.Second - 1).Truncate(time.Second)
	name := s.prefix + record.Name(key) + ".json"
	l := &lease{
		blob:   recordBlob{client: s.client.NewBlockBlobClient(name), calls: s.calls},
		place:  s.place + "/" + name,
		record: record.New(key, holder, term),
	}
	// With an ID of our choosing, a request for the lease can be sent twice.
	var err error
	if l.client, err = azlease.NewBlobClient(l.blob.client, &azlease.BlobClientOptions{LeaseID: &l.record.Token}); err != nil {
		return nil, l.wrap("taking", err)
	}
	if err := record.Race(ctx, l.take); err != nil {
		if l.asked {
			record.Undo(ctx, l.free)
		}
		return nil, l.wrap("taking", err)
	}
	return l, nil
}
