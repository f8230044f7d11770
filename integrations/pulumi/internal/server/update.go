package server

import (
	"context"
	"crypto/rand"
	"fmt"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/common/util/rpcutil/rpcerror"
	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"google.golang.org/grpc/codes"
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/interlock/interlock"
	"github.com/interlock/interlock/internal/display"
)

func (s *server) Create(ctx context.Context, req *pulumirpc.CreateRequest) (*pulumirpc.CreateResponse, error) {
	c, err := s.newCall(req.Urn, nil, req.Properties)
	if err != nil {
		return nil, err
	}
	ctx, end := s.bounded(ctx, req.Timeout)
	defer end()
	// It is not the stack's name, which may be secret, and it tells a resource from the one that it replaces.
	c.id = c.urn.Name() + "-" + strings.ToLower(rand.Text()[:8])
	properties, err := c.converge(ctx, nil, req.Preview)
	if err != nil {
		return nil, c.failure(properties, err)
	}
	if req.Preview {
		return &pulumirpc.CreateResponse{Properties: properties}, nil
	}
	return &pulumirpc.CreateResponse{Id: c.id, Properties: properties}, nil
}

func (s *server) Update(ctx context.Context, req *pulumirpc.UpdateRequest) (*pulumirpc.UpdateResponse, error) {
	c, err := s.newCall(req.Urn, req.Olds, req.News)
	if err != nil {
		return nil, err
	}
	ctx, end := s.bounded(ctx, req.Timeout)
	defer end()
	c.id = req.Id
	if err := c.hideAlso(req.OldInputs); err != nil {
		return nil, err
	}
	old, err := c.oldState()
	if err != nil {
		return nil, err
	}
	if err := c.checkName(); err != nil {
		return nil, c.refusal(err)
	}
	properties, err := c.converge(ctx, old, req.Preview)
	if err != nil {
		return nil, c.failure(properties, err)
	}
	return &pulumirpc.UpdateResponse{Properties: properties}, nil
}

// failure has the engine store the state of a run that got under way, and update the resource on the next up.
func (c *call) failure(partial *structpb.Struct, err error) error {
	if err = c.refusal(err); partial == nil {
		return err
	}
	return rpcerror.WithDetails(rpcerror.New(codes.Unknown, err.Error()),
		&pulumirpc.ErrorResourceInitFailed{Id: c.id, Properties: partial, Reasons: []string{err.Error()}})
}

// converge reaches the new inputs from the old state, which is nil for a new resource. With an error,
// it returns a state only if anything may have been written.
func (c *call) converge(ctx context.Context, old *state, preview bool) (*structpb.Struct, error) {
	in, err := readInputs(c.news)
	if err != nil {
		return nil, err
	}
	if c.news.ContainsUnknowns() {
		if !preview {
			return nil, fmt.Errorf("the inputs of %s are not all known", c.urn.Name())
		}
		c.warn("some inputs are not known yet, so there is no plan to show; the update makes one, and refuses any hazard that is not allowed")
		return c.properties(newState(location{}, new(interlock.Result)), "status", "drift", "outputs", "records", "location")
	}
	file, err := readFile(in.Spec)
	if err != nil {
		return nil, err
	}
	site, err := c.open(ctx, file, in)
	if err != nil {
		return nil, err
	}
	switch {
	case old == nil:
		err = c.checkNew(ctx, site, in)
	case old.Location.Setup != site.setup:
		err = c.checkMove(ctx, old.Location, site, in)
	}
	if err != nil {
		return nil, err
	}
	plan, now, err := site.stack.Inspect(ctx, file.Specs()...)
	if err != nil {
		return nil, file.Locate(err)
	}
	where := site.location(plan)
	if old != nil && old.Location.Setup == where.Setup {
		if err := old.Location.checkScopes(where.Scopes); err != nil {
			return nil, err
		}
	}
	if err := c.claims.take(c.urn, file.Stack, where); err != nil {
		return nil, err
	}
	if err := c.approve(plan, in.Allow); err != nil {
		return nil, err
	}
	if preview {
		return c.foreseen(where, plan, now)
	}
	result, unfinished := c.apply(ctx, site.stack, plan, in)
	if unfinished != nil && len(result.Steps) == 0 {
		return nil, file.Locate(unfinished)
	}
	if result.Outputs == nil { // it was overtaken, and could not plan again
		result.Outputs, result.Records = now.Outputs, now.Records
	}
	properties, err := c.properties(newState(where, result))
	if err != nil {
		return nil, err
	}
	c.claims.record(c.urn, c.id, where)
	return properties, unfinished
}

// checkNew refuses a stack that exists. Whatever has it now would later delete this resource's objects.
func (c *call) checkNew(ctx context.Context, site *site, in *inputs) error {
	owned, err := site.stack.Inventory(ctx)
	if err != nil {
		return err
	}
	if err := c.claims.take(c.urn, site.file.Stack, location{Scopes: owned.Scopes, Zones: owned.Zones}); err != nil {
		return err
	}
	if objects := owned.Without(new(interlock.Inventory)); objects != nil && !in.Inherit {
		return fmt.Errorf("stack %s already owns %s, and deleting or replacing its other resource would delete them; "+
			"give a renamed resource an alias, do not replace one, and give each deployment its own stack name; "+
			"if no other resource has the stack, as after a create that was killed, set inherit for one update", site.file.Stack, display.Some(objects, 5))
	}
	return nil
}
