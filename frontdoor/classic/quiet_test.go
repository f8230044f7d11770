package classic_test

import (
	"bytes"
	"io"
	"math/rand/v2"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"

	"github.com/interlock/interlock/frontdoor/classic"
	"github.com/interlock/interlock/sim/azuresim"
	"github.com/interlock/interlock/sim/scenario"
)

// crowded has three pools of two backends, three rules of three patterns and two frontends.
func crowded(more ...edit) classic.Spec {
	return door(append([]edit{
		pool("api"), pool("img"), managed("www"), guarded, vaulted("shop"),
		engine("tune", header("frame", "deny"), override("beta", "/beta", "api")), engine("idle", header("x", "y")),
		rule("site", "/* /home /index.html", "app", "www", "shop"), running("tune"), rule("api", "/api/* /v1/* /v2/*", "api", "www", "shop"), rule("img", "/img/* /css/* /js/*", "img", "www", "shop"),
	}, more...)...)
}

func shuffle[T any](random *rand.Rand, list []T) {
	random.Shuffle(len(list), func(i, j int) { list[i], list[j] = list[j], list[i] })
}

func recase(random *rand.Rand, text string) string {
	return []string{text, strings.ToLower(text), strings.ToUpper(text)}[random.IntN(3)]
}

func shuffled(random *rand.Rand, spec classic.Spec) classic.Spec {
	f := &spec.FrontDoors[0]
	f.Name = recase(random, f.Name)
	shuffle(random, f.Frontends)
	shuffle(random, f.BackendPools)
	shuffle(random, f.RoutingRules)
	shuffle(random, f.RulesEngines)
	for i := range f.Frontends {
		e := &f.Frontends[i]
		e.Host, e.FirewallID, e.HTTPS.KeyVaultSecretID = recase(random, e.Host), recase(random, e.FirewallID), recase(random, e.HTTPS.KeyVaultSecretID)
	}
	for i, p := range f.BackendPools {
		f.BackendPools[i].Name = recase(random, p.Name)
		shuffle(random, p.Backends)
	}
	for i, r := range f.RoutingRules {
		f.RoutingRules[i].Name, f.RoutingRules[i].RulesEngine = recase(random, r.Name), recase(random, r.RulesEngine)
		shuffle(random, r.Paths)
		shuffle(random, r.Frontends)
	}
	return spec
}

// orders notes the orders in which Azure has listed the pools and their backends.
type orders struct {
	policy.Transporter
	seen sync.Map
}

var backendAddress = regexp.MustCompile(`"address":"[^"]*"`)

func (o *orders) Do(request *http.Request) (*http.Response, error) {
	response, err := o.Transporter.Do(request)
	if err != nil {
		return nil, err
	}
	body, err := io.ReadAll(response.Body)
	response.Body = io.NopCloser(bytes.NewReader(body))
	if found := backendAddress.FindAll(body, -1); found != nil {
		o.seen.Store(string(bytes.Join(found, nil)), true)
	}
	return response, err
}

func TestNoOrderOnEitherSideGivesADiffOrAWrite(t *testing.T) {
	seeds := uint64(1000)
	if testing.Short() {
		seeds = 50
	}
	inLab(t, azuresim.Options{}, func(l *lab) {
		l.apply(crowded())
		l.options.Client = l.cloud.ClientOptions()
		listed := &orders{Transporter: l.options.Client.Transport}
		l.options.Client.Transport = listed
		before, stack := len(l.cloud.Calls()), l.stack()
		for seed := range seeds {
			spec := shuffled(rand.New(rand.NewPCG(seed, 0)), crowded())
			plan, err := stack.Plan(l.ctx, spec, l.standard)
			if l.must(err); !plan.Empty() {
				t.Fatalf("seed %d:\n%s", seed, plan)
			}
			if seed%20 == 0 { // it has no step, and Apply only plans once more
				_, err = stack.Apply(l.ctx, plan, nil)
				l.must(err)
			}
		}
		if at := slices.IndexFunc(l.cloud.Calls()[before:], func(c azuresim.Call) bool { return c.Method != http.MethodGet }); at >= 0 {
			t.Errorf("a call was not a read: %s", l.cloud.Calls()[before+at])
		}
		// The control: by position, nearly every one of those replies would have differed.
		distinct := 0
		for range listed.seen.Range {
			distinct++
		}
		if distinct < 48 && !testing.Short() {
			t.Errorf("the backends came in %d of their 48 orders", distinct)
		}
	})
}

func TestApplyingAgainWritesNothing(t *testing.T) {
	run(t, scenario.Scenario{Before: crowded(), After: shuffled(rand.New(rand.NewPCG(1, 0)), crowded()), Check: func(t *testing.T, o *scenario.Outcome) {
		if writes("")(t, o); !o.Plan.Empty() {
			t.Errorf("the plan is not empty:\n%s", o.Plan)
		}
	}})
}

func TestOneEditAmongShuffledListsShowsAsThatEdit(t *testing.T) {
	t.Parallel()
	for want, change := range map[string]edit{
		"update classic/backend-pool/shopfront/api; Backends[api-west.example.net].Weight: 50 > 20": func(f *classic.FrontDoor) { f.BackendPools[1].Backends[1].Weight = 20 },
		"update classic/backend-pool/shopfront/img; Backends[img-east.example.net].Host: img-east.example.net > ": func(f *classic.FrontDoor) {
			f.BackendPools[2].Backends = f.BackendPools[2].Backends[1:]
		},
		"update classic/routing-rule/shopfront/img; Paths: /css/*, /img/*, /js/* > /css/*, /img/*": func(f *classic.FrontDoor) { f.RoutingRules[2].Paths = []string{"/img/*", "/css/*"} },
		"delete classic/routing-rule/shopfront/img@img":                                            func(f *classic.FrontDoor) { f.RoutingRules = f.RoutingRules[:2] },
	} {
		t.Run(want, func(t *testing.T) {
			run(t, scenario.Scenario{Before: crowded(), After: shuffled(rand.New(rand.NewPCG(2, 0)), crowded(change)), Check: func(t *testing.T, o *scenario.Outcome) {
				if writes(put)(t, o); !slices.Equal(changes(o.Plan), []string{want}) {
					t.Errorf("changes = %q", changes(o.Plan))
				}
			}})
		})
	}
}
