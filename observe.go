package interlock

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"sync"

	"github.com/interlock/interlock/internal/records"
	"github.com/interlock/interlock/provider"
)

// observe reads all providers and zones at once. If any fails, there is no plan.
func (d *draft) observe(ctx context.Context) error {
	var group sync.WaitGroup
	errs := make([]error, len(d.bound))
	for i, b := range d.bound {
		group.Go(func() {
			contain(&errs[i], func() (err error) {
				b.snapshot, err = b.provider.Observe(ctx, d.config.Name, b.spec)
				if err == nil && (b.snapshot == nil || b.snapshot.Objects == nil) {
					return errors.New("the provider returned no snapshot, or one without Objects")
				}
				return err
			})
		})
	}
	var zonesErr error
	group.Go(func() {
		contain(&zonesErr, func() (err error) {
			d.zones, err = records.Observe(ctx, d.config.Name, d.config.Zones)
			return err
		})
	})
	group.Wait()
	var problems provider.Problems
	var others []error
	if zonesErr != nil {
		others = append(others, zonesErr)
	}
	for i, b := range d.bound {
		err := b.explain("reading what exists", errs[i])
		if found, ok := errors.AsType[provider.Problems](err); ok {
			problems = append(problems, found...)
		} else if err != nil {
			others = append(others, err)
		}
	}
	if len(others) > 0 {
		return errors.Join(append(others, problems.Err())...)
	}
	if len(problems) > 0 {
		return problems
	}
	return d.checkScopes()
}

// checkScopes refuses providers that see the same objects: each would take the
// other's for undeclared, and delete them.
func (d *draft) checkScopes() error {
	var problems provider.Problems
	for i, b := range d.bound {
		for _, place := range b.places() {
			first := slices.IndexFunc(d.bound[:i], func(other *binding) bool {
				return slices.Contains(other.places(), place) && reflect.TypeOf(other.provider) == reflect.TypeOf(b.provider)
			})
			if first >= 0 && place != "" {
				problems.Add(fmt.Sprintf("Config.Providers[%d]", i),
					fmt.Sprintf("providers %q and %q both manage %s, so each would delete the other's objects", d.bound[first].name, b.name, place),
					"point one of them somewhere else, or merge their Specs and keep one")
				break
			}
		}
	}
	return problems.Err()
}

func (b *binding) places() []string { return append([]string{b.snapshot.Scope}, b.snapshot.Places...) }

// explain says which provider an error is from. Problems stay values.
func (b *binding) explain(doing string, err error) error {
	if problems, ok := errors.AsType[provider.Problems](err); ok && len(problems) > 0 {
		return b.attribute(problems)
	} else if ok {
		err = errors.New("the provider returned an empty list of problems as an error")
	}
	if err != nil {
		return fmt.Errorf("%s: %s: %w", b.name, doing, err)
	}
	return nil
}
