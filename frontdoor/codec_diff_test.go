package frontdoor

import (
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/interlock/interlock/frontdoor/internal/fields"
	"github.com/interlock/interlock/frontdoor/internal/val"
	"github.com/interlock/interlock/provider"
)

func TestDiffsOf(t *testing.T) {
	block, allow := FirewallRule{Name: "block", Action: ActionBlock}, FirewallRule{Name: "allow", Action: ActionAllow}
	for name, tc := range map[string]struct {
		got  []provider.Diff
		want []string
	}{
		"creation": {
			fields.Diff(nil, &OriginGroup{Probe: &Probe{Interval: Duration(time.Minute)}, Balancing: Balancing{Samples: new(0)}}),
			[]string{"Probe.Interval:  > 1m0s", "Balancing.Samples:  > 0"},
		},
		"scalars": {
			fields.Diff(&Origin{Host: Host("a"), HostHeader: Host("h"), Disabled: true}, &Origin{Host: Host("b")}),
			[]string{"Host: a > b", "HostHeader: h > ", "Disabled: true > false"},
		},
		"lists":         {fields.Diff(&Route{Paths: []string{"a, b"}}, &Route{Paths: []string{"a", "b"}}), []string{`Paths: "a, b" > a, b`}},
		"removal":       {fields.Diff(&Route{Cache: &Cache{Query: UseQuery}}, &Route{}), []string{"Cache.Query: UseQueryString > "}},
		"empty struct":  {fields.Diff(&Rule{}, &Rule{Signing: &URLSigning{}}), []string{"Signing:  > set"}},
		"maps":          {fields.Diff(&Endpoint{Tags: map[string]string{"b": "1"}}, &Endpoint{Tags: map[string]string{"a": "", "b": "2"}}), []string{"Tags[a]:  > set", "Tags[b]: 1 > 2"}},
		"order":         {fields.Diff(&Firewall{Rules: []FirewallRule{block, allow}}, &Firewall{Rules: []FirewallRule{allow, block}}), []string{"Rules: block, allow > allow, block"}},
		"named element": {fields.Diff(&Firewall{Rules: []FirewallRule{block}}, &Firewall{Rules: []FirewallRule{allow, block}}), []string{"Rules: block > allow, block", "Rules[allow].Action:  > Allow"}},
		"by index": {
			fields.Diff(&Rule{Conditions: []Condition{{Values: []string{"a"}}, {Negate: true}}}, &Rule{Conditions: []Condition{{Values: []string{"b"}}}}),
			[]string{"Conditions[0].Values: a > b", "Conditions[1].Negate: true > "},
		},
	} {
		got := val.Map(tc.got, func(d provider.Diff) string { return d.Field + ": " + d.From + " > " + d.To })
		if diff := cmp.Diff(tc.want, got); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}

func checkDiffsAgree[T any](t *rapid.T, from, to T) {
	update, creation := fields.Diff(&from, &to), fields.Diff(nil, &to)
	if (len(update) == 0) != reflect.DeepEqual(from, to) {
		t.Fatalf("%+v to %+v gave %v", from, to, update)
	}
	for _, d := range update {
		if d.To != "" && d.To != "false" && !slices.Contains(creation, provider.Diff{Field: d.Field, To: d.To}) {
			t.Fatalf("the creation %v lacks %v", creation, d)
		}
	}
}

func TestUpdatesStayWithinTheCreation(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		route := drawRoute(t)
		checkDiffsAgree(t, drawOne(t, route, drawRoute(t)).normal(), route.normal())
		checkDiffsAgree(t, drawOriginGroup(t).normal(), drawOriginGroup(t).normal())
	})
}
