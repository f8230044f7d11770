package frontdoor

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/interlock/interlock/frontdoor/internal/naming"
	"github.com/interlock/interlock/graph"
	"github.com/interlock/interlock/internal/arm"
	"github.com/interlock/interlock/internal/tagging"
)

const (
	parallelReads    = 16
	firewallSegments = "providers/Microsoft.Network/FrontDoorWebApplicationFirewallPolicies"
)

// resource is a live object.
type resource struct {
	envelope
	kind     graph.Kind
	id       arm.ID
	document json.RawMessage
	parent   *resource
	children []*resource

	// key is set if the stack owns it. A shared profile has one too, and is not ours.
	key           graph.Key
	ours, adopted bool
}

// envelope is what is read of any kind without its codec.
type envelope struct {
	ID, Name   string
	Tags       tagging.Set
	SKU        struct{ Name string }
	Properties struct {
		ProvisioningState, ResourceState, HostName, FrontDoorID string
		DomainValidationState                                   validationState
		ValidationProperties                                    struct{ ValidationToken string }
	}
}

func newResource(kind graph.Kind, document json.RawMessage) (*resource, error) {
	r := &resource{kind: kind, document: document}
	if err := json.Unmarshal(document, &r.envelope); err != nil || r.ID == "" {
		return nil, errors.Join(fmt.Errorf("a listed %s has no ID that can be read", kind), err)
	}
	r.id = arm.ID(r.ID)
	r.Name, r.Tags = r.id.Name(), naming.ReadTags(r.Tags)
	return r, nil
}

func (r *resource) in(state string) bool {
	return r != nil && strings.EqualFold(r.Properties.ProvisioningState, state)
}

// walk visits r and all under it, parents first.
func (r *resource) walk(visit func(*resource)) {
	visit(r)
	for _, child := range r.children {
		child.walk(visit)
	}
}

func (r *resource) childrenOf(kind graph.Kind) []*resource {
	return slices.DeleteFunc(slices.Clone(r.children), func(child *resource) bool { return child.kind != kind })
}

// observer reads a subscription with list calls only, a level of the tree at a time.
type observer struct {
	*Provider
	stack string
	spec  *Spec

	declarations []*declaration
	declared     map[graph.Key]*declaration
	// top has the profiles and firewalls in scope, whoever owns them.
	top []*resource
}

type listing struct {
	parent   *resource // nil for a resource group
	of       arm.ID
	kind     graph.Kind
	segments string
	found    []*resource
}

func (o *observer) read(ctx context.Context) error {
	o.declarations, o.declared = o.spec.declarations(), map[graph.Key]*declaration{}
	for _, d := range o.declarations {
		o.declared[d.Key] = d
	}
	listings := o.groupListings()
	if err := o.list(ctx, listings); err != nil {
		return err
	}
	for _, l := range listings {
		o.top = append(o.top, l.found...)
	}
	if err := o.claimTop(); err != nil {
		return err
	}
	profiles := slices.DeleteFunc(slices.Clone(o.top), func(r *resource) bool { return r.key.Kind != profileKind })
	if err := o.readContents(ctx, profiles...); err != nil {
		return err
	}
	return o.claimContents()
}

func (o *observer) readContents(ctx context.Context, profiles ...*resource) error {
	for level := profiles; len(level) > 0; {
		listings := childListings(level)
		if err := o.list(ctx, listings); err != nil {
			return err
		}
		level = nil
		for _, l := range listings {
			l.parent.children, level = append(l.parent.children, l.found...), append(level, l.found...)
		}
	}
	return nil
}

func (o *observer) groupListings() (listings []*listing) {
	names := o.ownGroups()
	for _, shared := range o.options.SharedProfiles {
		names = append(names, shared.ResourceGroup)
	}
	seen := map[string]bool{}
	for _, name := range names {
		group := o.groupID(name)
		if seen[group.Key()] {
			continue
		}
		if seen[group.Key()] = true; o.covers(group) {
			listings = append(listings, &listing{of: group, kind: firewallKind, segments: firewallSegments})
		}
		listings = append(listings, &listing{of: group, kind: profileKind, segments: "providers/Microsoft.Cdn/profiles"})
	}
	return listings
}

func childListings(parents []*resource) (listings []*listing) {
	for _, parent := range parents {
		for _, c := range collections {
			if c.parent == parent.kind {
				listings = append(listings, &listing{parent: parent, of: parent.id, kind: c.kind, segments: c.segment})
			}
		}
	}
	return listings
}

func (o *observer) list(ctx context.Context, listings []*listing) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(parallelReads)
	for _, l := range listings {
		group.Go(func() error {
			documents, err := o.client.List(ctx, l.of, l.segments)
			if errors.Is(err, arm.ErrNotFound) && l.underDeletion() {
				return nil
			}
			if err != nil {
				return err
			}
			for _, document := range documents {
				r, err := newResource(l.kind, document)
				if err != nil {
					return err
				}
				r.parent, l.found = l.parent, append(l.found, r)
			}
			slices.SortFunc(l.found, func(a, b *resource) int { return strings.Compare(a.id.Key(), b.id.Key()) })
			l.found = slices.CompactFunc(l.found, func(a, b *resource) bool { return a.id.Key() == b.id.Key() })
			return nil
		})
	}
	return group.Wait()
}

// underDeletion is the one reason for which a parent that was just listed may be gone.
func (l *listing) underDeletion() bool {
	for r := l.parent; r != nil; r = r.parent {
		if r.in("Deleting") {
			return true
		}
	}
	return false
}
