package scenario

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/interlock/interlock/provider"
	"github.com/interlock/interlock/retry"
)

func TestEachWayOfStoppingCanFail(t *testing.T) {
	cancelled := false
	expectFailures(t, map[string]failing{
		"a wait that is skipped once it was cancelled": {Scenario{
			Before: shop(1), After: shop(2), NoStops: true, StopInWaits: true,
			Wrap: inSteps(func(_ *provider.Object, s *provider.Step) {
				if run := s.Run; s.Name == "await-health" {
					s.Run = func(ctx context.Context, env provider.Env) error {
						if cancelled {
							return nil
						}
						err := run(ctx, env)
						cancelled = err != nil
						return err
					}
				}
			}),
		}, `stopped in "await-health elb/target-group/app`},
		"a wait that starts over in each run": {Scenario{
			Before: shop(1), After: shop(2), NoStops: true, ShortRuns: 3 * time.Minute,
			Wrap: inSteps(func(_ *provider.Object, s *provider.Step) {
				if s.Name == "drain" {
					s.Run = func(ctx context.Context, _ provider.Env) error { return retry.Sleep(ctx, 6*time.Minute) }
				}
			}),
		}, "not done after"},
	})
}

func TestARunIsStoppedInEachWaitAndCutShort(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		r, err := newRunner(t.Context(), Scenario{Before: shop(1), After: shop(2), ShortRuns: 2 * time.Minute})
		if err == nil {
			_, err = r.run(t.Context())
		}
		if err != nil {
			t.Fatal(err)
		}
		if stops, err := r.runStoppedInWaits(t.Context()); err != nil || stops < 2 || stops != len(r.unstopped.waits) {
			t.Errorf("%d stops for %d waits, error %v", stops, len(r.unstopped.waits), err)
		}
		if runs, err := r.runShort(t.Context()); err != nil || runs < 2 {
			t.Errorf("%d short runs for %s, error %v", runs, r.unstopped.took, err)
		}
	})
}
