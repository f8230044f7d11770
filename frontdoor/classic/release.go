package classic

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/interlock/interlock/frontdoor/internal/naming"
	"github.com/interlock/interlock/frontdoor/internal/operation"
	"github.com/interlock/interlock/internal/arm"
	"github.com/interlock/interlock/provider"
	"github.com/interlock/interlock/retry"
)

// release takes the stack's tags off. A front door has no PATCH, so the rest is sent back as it is.
// One that is being migrated cannot be released.
func (p *Provider) release(live *liveDoor) provider.Run {
	id := live.ID
	if live.migrating() {
		return nil
	}
	return func(ctx context.Context, env provider.Env) error {
		if err := p.awaitRest(ctx, id, env); err != nil {
			return err
		}
		_, err := p.client.Rewrite(ctx, id, func(ctx context.Context, _ bool) ([]byte, error) {
			d, err := p.readDoor(ctx, id)
			if err != nil {
				return nil, err
			}
			body, err := arm.Overlay(d.document, nil, nil)
			if err != nil {
				return nil, err
			}
			return naming.WithTags(body, d.Tags.Released())
		}, operation.Hooks(id, env, blocked))
		return err
	}
}

// awaitRest is for a release, which has no steps of its own for what is in flight.
func (p *Provider) awaitRest(ctx context.Context, id arm.ID, env provider.Env) error {
	polling, status := certificatePolling, ""
	polling.Deadline = p.options.CertificateDeadline
	err := retry.Poll(ctx, polling, func(ctx context.Context) (bool, error) {
		d, err := p.readDoor(ctx, id)
		if err != nil {
			return false, err
		}
		certificates, err := p.readCertificates(ctx, d.content)
		hosts := slices.DeleteFunc(d.customHosts(), func(host string) bool { return !certificates[host].inFlight() })
		if err == nil && len(hosts) > 0 {
			status = fmt.Sprintf("HTTPS of %s is %s", hosts[0], certificates[hosts[0]].status())
			env.Report(status)
		}
		return len(hosts) == 0 && !d.busy(), err
	})
	if errors.Is(err, retry.ErrDeadline) {
		return fmt.Errorf("%w: after %s, %s", provider.ErrPending, polling.Deadline, cmp.Or(status, "a write is still running"))
	}
	return err
}
