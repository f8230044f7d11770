package frontdoor_test

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"net/http"
	"path"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/interlock/interlock"
	"github.com/interlock/interlock/frontdoor"
	"github.com/interlock/interlock/provider"
	"github.com/interlock/interlock/sim"
	"github.com/interlock/interlock/sim/azuresim"
)

const (
	scaleProfiles = 20
	scaleObjects  = 50
	scaleSlack    = 1.1
)

// scaleSpec gives each profile a firewall, a security policy, two endpoints, and five
// sites of nine objects. Every name is unique, and ends in "p" and its profile's number. No
// run waits for a certificate, so writes set the pace.
func scaleSpec(status int) (spec frontdoor.Spec) {
	for n := range scaleProfiles {
		name := func(kind string, i int) string { return fmt.Sprintf("%s%dp%02d", kind, i, n) }
		p := frontdoor.Profile{
			Name:             name("profile", 0),
			Endpoints:        []frontdoor.Endpoint{{Name: name("endpoint", 0)}, {Name: name("endpoint", 1)}},
			SecurityPolicies: []frontdoor.SecurityPolicy{{Name: name("policy", 0), Firewall: name("firewall", 0), AllDomains: true}},
		}
		for i := range 5 {
			group, set := frontdoor.OriginGroup{Name: name("group", i), Probe: &frontdoor.Probe{}}, frontdoor.RuleSet{Name: name("set", i)}
			for j := range 2 {
				origin := name("origin", 2*i+j)
				group.Origins = append(group.Origins, frontdoor.Origin{Name: origin, Host: frontdoor.Host(origin + ".example.net")})
			}
			for j := range 3 {
				rule := name("rule", 3*i+j)
				set.Rules = append(set.Rules, frontdoor.Rule{
					Name: rule, Conditions: []frontdoor.Condition{frontdoor.PathIs("/" + rule)}, Redirect: &frontdoor.Redirect{Status: status, Path: "/"},
				})
			}
			domain := frontdoor.Domain{Name: name("domain", i), Host: name("domain", i) + ".example.com", Background: true}
			p.OriginGroups, p.RuleSets, p.Domains = append(p.OriginGroups, group), append(p.RuleSets, set), append(p.Domains, domain)
			p.Endpoints[i%2].Routes = append(p.Endpoints[i%2].Routes, frontdoor.Route{
				Name: name("route", i), Domains: []string{domain.Name}, OriginGroup: group.Name, RuleSets: []string{set.Name},
			})
		}
		spec.Profiles, spec.Firewalls = append(spec.Profiles, p), append(spec.Firewalls, frontdoor.Firewall{Name: name("firewall", 0)})
	}
	return spec
}

// scaleWorld is a stack on the simulator. It notes the locks that each step asks for.
type scaleWorld struct {
	provider.Provider
	world *sim.World
	cloud *azuresim.Cloud
	stack *interlock.Stack
	locks map[interlock.StepID][]provider.Lock
}

func scaleNewWorld(t *testing.T) *scaleWorld {
	w := &scaleWorld{world: sim.NewWorld(), locks: map[interlock.StepID][]provider.Lock{}}
	w.cloud = azuresim.New(w.world, &azuresim.Options{PageSize: 100})
	w.Provider = frontdoor.NewProvider(azuresim.Subscription, azuresim.ResourceGroup, w.cloud.Credential(), &frontdoor.Options{Client: w.cloud.ClientOptions()})
	var err error
	if w.stack, err = interlock.New(interlock.Config{Name: "scale", Providers: []provider.Provider{w}}); err != nil {
		t.Fatal(err)
	}
	return w
}

func (w *scaleWorld) Observe(ctx context.Context, stack string, spec provider.Spec) (*provider.Snapshot, error) {
	snapshot, err := w.Provider.Observe(ctx, stack, spec)
	if err != nil {
		return nil, err
	}
	describe := snapshot.Objects
	snapshot.Objects = func(p provider.Planning) (*provider.Description, error) {
		description, err := describe(p)
		if err != nil {
			return nil, err
		}
		for _, o := range description.Objects {
			for _, step := range slices.Concat(o.Paths[:min(len(o.Paths), 1)]...) {
				w.locks[interlock.StepID(step.Name+" "+string(o.ID))] = step.Locks
			}
		}
		return description, nil
	}
	return snapshot, nil
}

// scaleJob is a step with the least time that it can take. Head is the longest chain of
// steps before it, and tail the longest after it.
type scaleJob struct {
	interlock.Step
	ran              interlock.StepResult
	length           time.Duration
	head, tail       time.Duration
	profile, subject string
}

// apply returns the plan's jobs, and the time from the call of Apply to its return. A
// write is as long as the simulator's operations for it, with no latency or polling.
func (w *scaleWorld) apply(t *testing.T, spec frontdoor.Spec, parallelism int) (jobs []*scaleJob, took time.Duration) {
	plan, err := w.stack.Plan(t.Context(), spec)
	if err != nil {
		t.Fatal(err)
	}
	time.Sleep(10 * time.Second) // the plan's reads have drained ARM's bucket, and are no part of the run
	start, earlier := time.Now(), len(w.cloud.Calls())
	result, err := w.stack.Apply(t.Context(), plan, &interlock.ApplyOptions{Parallelism: parallelism})
	if err != nil {
		t.Fatal(err)
	}
	took = time.Since(start)
	w.world.Settle()

	byID, bySubject := map[interlock.StepID]*scaleJob{}, map[string][]*scaleJob{}
	for _, step := range plan.Steps {
		subject, _, _ := strings.Cut(path.Base(string(step.Objects[0])), "@")
		job := &scaleJob{Step: step, subject: subject, profile: subject[len(subject)-3:]}
		jobs, byID[step.ID], bySubject[subject] = append(jobs, job), job, append(bySubject[subject], job)
	}
	for _, ran := range result.Steps {
		byID[ran.ID].ran = ran
	}
	for _, call := range w.cloud.Calls()[earlier:] {
		if !call.Write || call.Code != "" {
			continue
		}
		candidates := bySubject[path.Base(call.Path)]
		at := slices.IndexFunc(candidates, func(j *scaleJob) bool { return j.ran.Started.Before(call.At) && !j.ran.Ended.Before(call.Ended) })
		if at < 0 {
			t.Fatalf("no step ran for the whole of %s", call)
		}
		candidates[at].length += call.Ended.Sub(call.At)
	}
	for _, job := range jobs { // in an order in which they could run
		for _, order := range job.After {
			job.head = max(job.head, byID[order.Step].head+byID[order.Step].length)
		}
	}
	for _, job := range slices.Backward(jobs) {
		for _, order := range job.After {
			byID[order.Step].tail = max(byID[order.Step].tail, job.length+job.tail)
		}
	}
	return jobs, took
}

// scaleSqueeze bounds any schedule that runs at most width of the jobs at once. Any
// subset takes its least head, then its work divided by the width, then its least tail.
func scaleSqueeze(jobs []*scaleJob, width int) (bound time.Duration) {
	jobs = slices.SortedFunc(slices.Values(jobs), func(a, b *scaleJob) int { return cmp.Compare(b.tail, a.tail) })
	for _, first := range jobs {
		var work time.Duration
		for _, job := range jobs {
			if job.head >= first.head {
				work += job.length
				bound = max(bound, first.head+work/time.Duration(width)+job.tail)
			}
		}
	}
	return bound
}

// bounds returns what the DAG alone, the exclusive locks and the workers each allow at best.
func (w *scaleWorld) bounds(jobs []*scaleJob, parallelism int) (chain, locks, workers time.Duration) {
	var writes []*scaleJob
	exclusive := map[string][]*scaleJob{}
	for _, job := range jobs {
		chain = max(chain, job.head+job.length+job.tail)
		if !job.Wait {
			writes = append(writes, job)
		}
		for _, lock := range w.locks[job.ID] {
			if !lock.Shared {
				exclusive[lock.Key] = append(exclusive[lock.Key], job)
			}
		}
	}
	for holders := range maps.Values(exclusive) {
		locks = max(locks, scaleSqueeze(holders, 1))
	}
	return chain, locks, scaleSqueeze(writes, parallelism)
}

// checkPace also wants that many profiles to be written together at some time.
func (w *scaleWorld) checkPace(t *testing.T, what string, spec frontdoor.Spec, parallelism, together int) {
	t.Helper()
	jobs, took := w.apply(t, spec, parallelism)
	chain, locks, workers := w.bounds(jobs, parallelism)
	bound := max(chain, locks, workers)
	var operating, held time.Duration
	first, last := jobs[0].ran.Started, jobs[0].ran.Ended
	for _, job := range jobs {
		if job.ran.Started.Before(first) {
			first = job.ran.Started
		}
		if job.ran.Ended.After(last) {
			last = job.ran.Ended
		}
		if !job.Wait {
			operating, held = operating+job.length, held+job.ran.Ended.Sub(job.ran.Started)
		}
	}
	ratio, s := took.Seconds()/bound.Seconds(), time.Duration.Seconds
	t.Logf("%s, %d steps on %d workers: took %.0fs, bound %.0fs, ratio %.3f (chain %.0fs, locks %.0fs, workers %.0fs)",
		what, len(jobs), parallelism, s(took), s(bound), ratio, s(chain), s(locks), s(workers))
	t.Logf("planning afresh took %.0fs, and calls and polling made the steps %.1f%% longer than their operations", s(took-last.Sub(first)), 100*(s(held)/s(operating)-1))
	if ratio < 1 || ratio > scaleSlack {
		t.Errorf("%s took %.3f times the lower bound, want from 1 to %v", what, ratio, scaleSlack)
	}
	if got := scaleMostProfilesAtOnce(jobs); got < together {
		t.Errorf("%s: at most %d profiles were written at once, want %d", what, got, together)
	}
}

// scaleMostProfilesAtOnce counts those that have an operation running on something inside them.
func scaleMostProfilesAtOnce(jobs []*scaleJob) (most int) {
	for _, job := range jobs {
		busy, now := map[string]bool{}, job.ran.Started
		for _, other := range jobs {
			if other.length > 0 && !strings.HasPrefix(other.subject, "profile") && !other.ran.Started.After(now) && other.ran.Ended.After(now) {
				busy[other.profile] = true
			}
		}
		most = max(most, len(busy))
	}
	return most
}

func TestScaleTwentyProfilesApplyNearTheLowerBound(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		w := scaleNewWorld(t)
		w.checkPace(t, "creating everything", scaleSpec(http.StatusFound), 10, 2)
		if got := len(w.cloud.Inventory()); got != scaleProfiles*scaleObjects {
			t.Errorf("%d objects, want %d", got, scaleProfiles*scaleObjects)
		}
		// With workers to spare, each profile's lock sets the pace.
		w.checkPace(t, "changing every rule", scaleSpec(http.StatusMovedPermanently), 2*scaleProfiles, scaleProfiles)
	})
}

func TestScaleAHundredDomainsAndRoutesAreCreatedNearTheLowerBound(t *testing.T) {
	t.Parallel()
	p := frontdoor.Profile{
		Name: "profilep00", Endpoints: []frontdoor.Endpoint{{Name: "endpointp00"}},
		OriginGroups: []frontdoor.OriginGroup{{Name: "groupp00", Origins: []frontdoor.Origin{{Name: "originp00", Host: frontdoor.Host("app.example.net")}}}},
	}
	for i := range 100 {
		domain := fmt.Sprintf("domain%dp00", i)
		p.Domains = append(p.Domains, frontdoor.Domain{Name: domain, Host: domain + ".example.com", Background: true})
		p.Endpoints[0].Routes = append(p.Endpoints[0].Routes, frontdoor.Route{Name: fmt.Sprintf("route%dp00", i), Domains: []string{domain}, OriginGroup: "groupp00"})
	}
	synctest.Test(t, func(t *testing.T) {
		w := scaleNewWorld(t)
		w.checkPace(t, "creating everything", frontdoor.Spec{Profiles: []frontdoor.Profile{p}}, 10, 1)
		if calls := w.cloud.Calls(); slices.ContainsFunc(calls, func(c azuresim.Call) bool { return c.Status == http.StatusTooManyRequests }) {
			t.Errorf("some of %d calls were throttled", len(calls))
		}
	})
}

func TestScaleAnEmptyPlanListsEachCollectionOnce(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		w, spec := scaleNewWorld(t), scaleSpec(http.StatusFound)
		w.apply(t, spec, 100)
		earlier := len(w.cloud.Calls())
		plan, err := w.stack.Plan(t.Context(), spec)
		if err != nil || !plan.Empty() {
			t.Fatalf("error %v, plan:\n%v", err, plan)
		}
		calls, surplus := w.cloud.Calls()[earlier:], map[string]int{}
		for _, call := range calls {
			surplus[call.Method+" "+strings.ToLower(call.Path)]++
		}
		collections := map[string]bool{}
		for _, r := range w.cloud.Inventory() {
			collections[path.Dir(r.ID)] = true
			if path.Base(path.Dir(r.ID)) == "profiles" {
				collections[r.ID+"/secrets"] = true // none is declared
			}
		}
		for collection := range collections {
			surplus["GET "+collection]--
		}
		for _, call := range slices.Sorted(maps.Keys(surplus)) {
			if surplus[call] != 0 {
				t.Errorf("%+d of %s", surplus[call], call)
			}
		}
		t.Logf("%d calls for %d collections and %d objects", len(calls), len(collections), scaleProfiles*scaleObjects)
	})
}
