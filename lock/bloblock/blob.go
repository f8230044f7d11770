package bloblock

import (
	"bytes"
	"context"
	"errors"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/streaming"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/blob"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/bloberror"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/blockblob"
	azlease "github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/lease"

	"github.com/interlock/interlock/lock/internal/record"
)

// recordBlob is where one key's record is. It is empty until the first holder writes.
type recordBlob struct {
	client *blockblob.Client
	calls  caller
}

// version is what a read found.
type version struct {
	record record.Record
	etag   *azcore.ETag
	leased bool
}

// get reads the blob. Only one that exists can be leased, so it creates a missing one, and
// returns ErrChanged.
func (b recordBlob) get(ctx context.Context) (found version, err error) {
	var data []byte
	err = b.calls.do(ctx, "GetBlob", func(ctx context.Context) error {
		out, err := b.client.DownloadStream(ctx, nil)
		if err != nil {
			return err
		}
		defer func() { _ = out.Body.Close() }()
		found = version{etag: out.ETag, leased: out.LeaseStatus != nil && *out.LeaseStatus == azlease.StatusTypeLocked}
		data, err = record.Read(out.Body)
		return err
	})
	switch {
	case hasCode(err, bloberror.BlobNotFound):
		return version{}, b.create(ctx)
	case err != nil:
		return version{}, err
	case found.etag == nil:
		return version{}, errors.New("the reply has no ETag")
	case len(data) > 0:
		found.record, err = record.Decode(data)
	}
	return found, err
}

func (b recordBlob) create(ctx context.Context) error {
	err := b.upload(ctx, nil, &blob.AccessConditions{ModifiedAccessConditions: &blob.ModifiedAccessConditions{IfNoneMatch: new(azcore.ETagAny)}})
	if err == nil || hasCode(err, bloberror.BlobAlreadyExists, bloberror.ConditionNotMet, bloberror.LeaseIDMissing) {
		return record.ErrChanged
	}
	return err
}

// put writes a record, provided that its token has the lease.
func (b recordBlob) put(ctx context.Context, r record.Record) error {
	data, err := r.Encode()
	if err != nil {
		return err
	}
	return b.upload(ctx, data, &blob.AccessConditions{LeaseAccessConditions: &blob.LeaseAccessConditions{LeaseID: &r.Token}})
}

func (b recordBlob) upload(ctx context.Context, data []byte, conditions *blob.AccessConditions) error {
	return b.calls.do(ctx, "PutBlob", func(ctx context.Context) error {
		_, err := b.client.Upload(ctx, streaming.NopCloser(bytes.NewReader(data)), &blockblob.UploadOptions{
			AccessConditions: conditions, HTTPHeaders: &blob.HTTPHeaders{BlobContentType: new("application/json")},
		})
		return err
	})
}
