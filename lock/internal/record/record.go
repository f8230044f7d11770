// Package record is what the stores of package lock keep for a key, and under what name.
// Runs of different releases share both, so neither may change within a format.
package record

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/google/uuid"

	"github.com/interlock/interlock/lock"
)

const (
	format = 1
	// maxSize is far above any real record, even one whose every character is escaped.
	maxSize = 1 << 20
)

// ErrUnreadable matches the errors of Decode. A store leaves such a record as it is.
var ErrUnreadable = errors.New("its record cannot be read")

// Record says who has a key, or had it last. It outlives its lease, to tell the next holder.
type Record struct {
	Format int    `json:"format"`
	Key    string `json:"key"`
	Holder Holder `json:"holder"`
	// Token is a UUID that is unique to one lease. A writer knows its own record by it.
	Token string `json:"token"`
	// TermMillis is zero where a lease does not run out.
	TermMillis int64 `json:"termMillis,omitempty"`
	// Serial makes each write differ from the last, where ETags are digests.
	Serial   int64 `json:"serial,omitempty"`
	Released bool  `json:"released,omitempty"`
}

// Holder is lock.Holder with its stored names.
type Holder struct {
	ID    string    `json:"id"`
	Name  string    `json:"name"`
	Since time.Time `json:"since"`
}

// New returns the record of a new lease. The term is rounded up.
func New(key string, holder lock.Holder, term time.Duration) Record {
	holder.Since = holder.Since.UTC()
	millis := term.Milliseconds()
	if term%time.Millisecond > 0 {
		millis++
	}
	return Record{Format: format, Key: key, Holder: Holder(holder), Token: uuid.NewString(), TermMillis: millis}
}

// Held is the error for a key that is known to be held, and has this record. A record that
// is released or zero is not the holder's, who has yet to write one.
func (r Record) Held(key string) *lock.HeldError {
	if r.Released {
		return &lock.HeldError{Key: key}
	}
	return &lock.HeldError{Key: key, Holder: lock.Holder(r.Holder)}
}

// Encode returns one line of JSON, and refuses what Decode would.
func (r Record) Encode() ([]byte, error) {
	data, err := json.Marshal(r)
	if err != nil {
		return nil, fmt.Errorf("encoding its record: %w", err)
	}
	if len(data) >= maxSize {
		return nil, fmt.Errorf("the key and the holder take more than %d bytes", maxSize)
	}
	return append(data, '\n'), nil
}

// Read returns the stored bytes, or enough of them for Decode to refuse.
func Read(from io.Reader) ([]byte, error) { return io.ReadAll(io.LimitReader(from, maxSize+1)) }

// Decode reads a record. It ignores fields that it does not know.
func Decode(data []byte) (Record, error) {
	// A newer format may give any other field another type.
	var head struct {
		Format int `json:"format"`
	}
	if json.Unmarshal(data, &head) == nil && head.Format > format {
		return Record{}, fmt.Errorf("%w: it has format %d and this release knows format %d, so upgrade", ErrUnreadable, head.Format, format)
	}
	var r Record
	err := json.Unmarshal(data, &r)
	if err == nil && (len(data) > maxSize || r.Format != format || r.Token == "" || r.TermMillis < 0) {
		err = errors.New("it is not a lock record")
	}
	if err != nil {
		return Record{}, fmt.Errorf("%w (%v): delete it once no run holds the lock", ErrUnreadable, err)
	}
	return r, nil
}
