package frontdoor_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"github.com/interlock/interlock"
	"github.com/interlock/interlock/frontdoor"
	"github.com/interlock/interlock/sim"
	"github.com/interlock/interlock/sim/azuresim"
)

// stoppedAt kills a run once its nth write has been accepted. It is false if the run has fewer.
func (l *lab) stoppedAt(n int64, spec frontdoor.Spec) bool {
	l.Helper()
	plan := l.plan(spec)
	ctx, kill := context.WithCancel(l.ctx)
	defer kill()
	var writes atomic.Int64
	l.cloud.Intercept(func(call azuresim.Call) azuresim.Fault {
		switch {
		case call.Write && writes.Add(1) == n:
			kill()
			return azuresim.LoseReply()
		case writes.Load() >= n:
			return azuresim.CutConnection()
		}
		return azuresim.Fault{}
	})
	defer l.cloud.Intercept(nil)
	options := l.applyOptions()
	options.Grace = -1
	if _, err := l.stack().Apply(ctx, plan, options); ctx.Err() == nil || !errors.Is(err, interlock.ErrPending) {
		l.must(err)
	}
	return ctx.Err() != nil
}

// standing lists the objects that exist, and are not being deleted alone or with their parent.
func (l *lab) standing() (ids []string) {
	var going []string
	for _, r := range l.cloud.Inventory() {
		if r.State == "Deleting" {
			going = append(going, r.ID)
		} else if !slices.ContainsFunc(going, func(parent string) bool { return strings.HasPrefix(r.ID, parent+"/") }) {
			ids = append(ids, r.ID)
		}
	}
	return ids
}

// rollBack applies the Spec that made the old objects. Each of those that is left must
// survive, and nothing may be created but in the place of the others.
func (l *lab) rollBack(spec frontdoor.Spec, old []string) {
	l.Helper()
	left, plan := l.standing(), l.plan(spec)
	kept := slices.DeleteFunc(slices.Clone(old), func(id string) bool { return !slices.Contains(left, id) })
	made := map[string]bool{}
	for _, call := range l.apply(spec) {
		switch id := strings.ToLower(call.Path); {
		case strings.Contains(id, "/dnszones/"):
		case call.Method == "DELETE" && slices.Contains(kept, id):
			l.Errorf("%s was not revived", brief(call))
		case call.Method == "PUT" && !slices.Contains(left, id):
			made[id] = true
		}
	}
	if len(made) > len(old)-len(kept) {
		l.Errorf("%v were created, and only %d were missing", made, len(old)-len(kept))
	}
	if now := l.standing(); len(now) != len(old) {
		l.Errorf("objects = %q, want %d", now, len(old))
	}
	if l.Failed() {
		l.Log(plan)
	}
}

func TestRollbackFromAnyWriteOfAReplacement(t *testing.T) {
	t.Parallel()
	renewed := func(cloud *azuresim.Cloud) string {
		id := cloud.AddKeyVaultSecret("cert", "www.example.com")
		cloud.RenewKeyVaultSecret(id)
		return id
	}
	twin := azuresim.New(sim.NewWorld(), nil)
	id := renewed(twin)
	pinned := func(version int) frontdoor.Spec {
		return door(domains("www"), site, func(p *frontdoor.Profile) {
			p.Secrets, p.Domains[0].Secret = []frontdoor.Secret{{Name: "cert", KeyVaultSecretID: id, Version: twin.KeyVaultVersions(id)[version]}}, "cert"
		})
	}
	straight, crossed := ruled(override("x", "/x", "aa"), override("y", "/y", "bb")), ruled(override("x", "/y", "aa"), override("y", "/x", "bb"))
	for name, c := range map[string]struct{ before, after frontdoor.Spec }{
		"secret":   {pinned(0), pinned(1)},
		"domain":   {customers("www"), door(domains("www"), site, allDomains, policy("cover"), func(p *frontdoor.Profile) { p.Domains[0].Host = "next.example.com" })},
		"rule set": {straight, crossed},
	} {
		// Unless the world settles, the stopped run's last operation is still going.
		for _, settle := range []bool{false, true} {
			t.Run(fmt.Sprint(name, " settled ", settle), func(t *testing.T) {
				t.Parallel()
				for n, stopped := int64(1), true; stopped; n++ {
					stopped = false
					t.Run(fmt.Sprint("write ", n), func(t *testing.T) {
						synctest.Test(t, func(t *testing.T) {
							l := newLab(t, nil)
							renewed(l.cloud)
							l.addZone()
							l.apply(c.before)
							old, oracle := l.standing(), l.world.Watch(l.world, []sim.Request{sim.Get("https://www.example.com/x")})
							if stopped = l.stoppedAt(n, c.after); settle {
								l.world.Settle()
							}
							// A run that has dropped the host ends its service, as its Spec says.
							dropped := len(matching(l.writes(), "DELETE cname/www")) > 0
							l.rollBack(c.before, old)
							if report := oracle.Stop(); report.Dropped > 0 && !dropped || !l.serves("www.example.com") {
								t.Errorf("traffic = %+v", report)
							}
						})
					})
				}
			})
		}
	}
}
