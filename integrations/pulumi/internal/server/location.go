package server

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"

	"github.com/interlock/interlock"
	"github.com/interlock/interlock/internal/display"
	"github.com/interlock/interlock/specfile"
)

// location is where a stack's objects are. It is stored, so later releases must read it.
type location struct {
	// Setup is the spec file without its Specs, and with every region and subscription written out.
	Setup string `json:"setup"`
	// Scopes has each provider's account and region, or subscription and resource group.
	Scopes map[string]string `json:"scopes"`
	Zones  []string          `json:"zones"`
}

// places lists where a second stack of the same name would delete this one's objects.
func (l location) places() []string {
	return slices.Concat(slices.Sorted(maps.Values(l.Scopes)), l.Zones)
}

// site is a stack that is ready to plan.
type site struct {
	file   *specfile.File
	setup  string
	config interlock.Config
	stack  *interlock.Stack
}

func (c *call) open(ctx context.Context, file *specfile.File, in *inputs) (*site, error) {
	config, err := file.Config(ctx, c.clouds)
	if err != nil {
		return nil, err
	}
	config.Secrets = in.secret
	setup, err := file.Setup(ctx, c.clouds)
	if err != nil {
		return nil, err
	}
	stack, err := interlock.New(config)
	return &site{file, string(setup), config, stack}, err
}

// reopen returns the stack where it was last applied, with Specs that declare nothing.
func (c *call) reopen(ctx context.Context, where location, in *inputs) (*site, error) {
	file, err := readFile([]byte(where.Setup))
	if err != nil {
		return nil, fmt.Errorf("reading the resource's state: %w", err)
	}
	return c.open(ctx, file, in)
}

// declare gives each section the Spec of the other file's section in the same place.
func (s *site) declare(from *specfile.File) error {
	if len(from.ELB) != len(s.file.ELB) || len(from.FrontDoor) != len(s.file.FrontDoor) || len(from.Classic) != len(s.file.Classic) {
		return fmt.Errorf("the spec and the location in the state of stack %s have different sections; restore the state", s.file.Stack)
	}
	for i, section := range from.ELB {
		s.file.ELB[i].Spec = section.Spec
	}
	for i, section := range from.FrontDoor {
		s.file.FrontDoor[i].Spec = section.Spec
	}
	for i, section := range from.Classic {
		s.file.Classic[i].Spec = section.Spec
	}
	return nil
}

func (s *site) location(plan *interlock.Plan) location {
	where := location{Setup: s.setup, Scopes: map[string]string{}, Zones: append([]string{}, plan.Zones...)}
	for _, source := range plan.Sources {
		where.Scopes[source.Provider] = source.Scope
	}
	return where
}

// checkScopes refuses credentials that lead elsewhere, where the stack would seem to be gone.
func (l location) checkScopes(now map[string]string) error {
	for _, name := range slices.Sorted(maps.Keys(l.Scopes)) {
		if now[name] != l.Scopes[name] {
			return fmt.Errorf("provider %s was applied in %s, and the credentials lead to %s; use those that it was applied with", name, l.Scopes[name], now[name])
		}
	}
	return nil
}

// stackName also works while other parts of the spec are unknown.
func stackName(properties resource.PropertyMap) (name string, known bool) {
	spec := revealed(properties["spec"])
	if !spec.IsObject() || spec.ObjectValue()["stack"].ContainsUnknowns() {
		return "", false
	}
	return fmt.Sprint(plain(spec.ObjectValue()["stack"])), true
}

func (c *call) checkName() error {
	was, stored := stackName(c.olds)
	if is, known := stackName(c.news); stored && known && was != is {
		return fmt.Errorf("the stack's name cannot change from %s to %s, since it marks what the stack owns; put it back, or declare a second resource beside this one", was, is)
	}
	return nil
}

// checkMove refuses a setup that changes what the stack owns. What it lost would be orphaned. What
// it gained is another resource's, and would be deleted as undeclared.
func (c *call) checkMove(ctx context.Context, from location, to *site, in *inputs) error {
	old, err := c.reopen(ctx, from, in)
	if err != nil {
		return err
	}
	before, err := old.stack.Inventory(ctx)
	switch {
	case err == nil:
		if err := from.checkScopes(before.Scopes); err != nil {
			return err
		}
	case ctx.Err() != nil || !in.Abandon:
		return fmt.Errorf("looking where the stack was last applied, and set abandon if a zone or resource group is gone for good: %w", err)
	}
	after, err := to.stack.Inventory(ctx)
	if err != nil {
		return err
	}
	if lost := before.Without(after); lost != nil && !in.Abandon {
		return fmt.Errorf("the stack's regions, sections, zones or options have changed, so that it would lose track of %s; "+
			"put them back, take those objects out of the spec in one update and change the rest in the next, or set abandon", display.Some(lost, 5))
	}
	if gained := after.Without(before); gained != nil && !in.Inherit {
		return fmt.Errorf("the new regions, sections, zones or options have %s under the stack's name, which are not this resource's and would be deleted; "+
			"give each deployment its own stack name, or set inherit for one update if nothing else manages them", display.Some(gained, 5))
	}
	return nil
}
