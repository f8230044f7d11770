package elb

import (
	"context"
	"maps"
	"time"

	"github.com/interlock/interlock/graph"
	"github.com/interlock/interlock/provider"
	"github.com/interlock/interlock/retry"
)

// retireMark is when an object that traffic has left may be deleted. It is kept in a
// tag, so that a later run neither skips the wait nor starts it again.
type retireMark struct{ at time.Time }

func newRetireMark(tags tagSet) *retireMark {
	at, _ := tags.retireAfter()
	return &retireMark{at}
}

// markStep starts a drain. It writes any other tags in the same call.
func (p *planner) markStep(arn string, mark *retireMark, drain time.Duration, others tagSet, facts graph.Facts) provider.Step {
	return provider.Step{
		State: graph.State{Name: "start-drain", Facts: facts},
		Run: func(ctx context.Context, _ provider.Env) error {
			mark.at = time.Now().Add(drain).UTC()
			tags := tagSet{retireTag: mark.at.Format(time.RFC3339Nano)}
			maps.Copy(tags, others)
			return p.client.retag(ctx, arn, tagChange{set: tags})
		},
	}
}

func drainStep(mark *retireMark, facts graph.Facts) provider.Step {
	return provider.Step{
		State: graph.State{Name: "drain", Facts: facts},
		Wait:  true, Estimate: time.Duration(defaultDeregistrationDelay),
		Run: func(ctx context.Context, env provider.Env) error {
			env.Report("until " + mark.at.Format(time.RFC3339))
			return retry.Sleep(ctx, time.Until(mark.at))
		},
	}
}

// renameStep keeps an old generation in its lineage once RenamedFrom has left the Spec.
func (p *planner) renameStep(r *resource, name string, facts graph.Facts) []provider.Step {
	if r.tags[nameTag] == name || r.tags[nameTag] == "" {
		return nil
	}
	want := maps.Clone(r.tags)
	want[nameTag] = name
	return p.retagStep(r.arn, r.tags, want, facts)
}
