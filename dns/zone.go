package dns

import (
	"context"
	"errors"
	"time"
)

// Zone is a DNS zone that a stack may write to. It must be safe for concurrent use, and
// does its own retrying. It may also be a [Described] and a [Tracker].
type Zone interface {
	// Name is the zone's apex, such as "example.com". It does no I/O.
	Name() string
	// List returns every record in the zone. A listing that fails in part is an error.
	List(ctx context.Context) ([]Record, error)
	// Apply makes the changes, each only if the zone holds exactly its Old. If one does
	// not, the error matches [ErrConflict]. A zone without batches takes them in order, and
	// stops at the first that fails.
	Apply(ctx context.Context, changes []Change) (Receipt, error)
}

// ErrConflict says that a zone does not hold what a change expected.
var ErrConflict = errors.New("the record is not as it was read")

// Change replaces one record by another of the same name and type. Old is nil for one that
// must not exist yet, and New for one that is deleted.
type Change struct {
	Old, New *Record
}

// Receipt names a write for a [Tracker]. Other zones return "". It is stored in markers, so
// it should be short.
type Receipt string

// Tracker is a zone that can tell when a write has reached all of its name servers.
type Tracker interface {
	InSync(ctx context.Context, receipt Receipt) (bool, error)
}

// Described is a zone that can do more than every zone can.
type Described interface {
	Traits() Traits
}

// Traits is what a zone can do. The zero value is the least.
type Traits struct {
	// ID tells the zone from others of its name. A plan applies only to the zones that it was made for.
	ID string
	// Atomic says that Apply makes all of its changes or none.
	Atomic bool
	// Markers says that the zone stores [Record.Marker]. Otherwise markers are TXT records.
	Markers bool
	// AWSAliases and AzureAliases say which kinds of [Alias] the zone stores.
	AWSAliases, AzureAliases bool
	// ApexCNAME says that the zone takes a CNAME at its apex, and flattens it.
	ApexCNAME bool
	// Spread is how long a write takes to reach all name servers, for a zone that is not a
	// [Tracker]. The default is a minute.
	Spread time.Duration
}
