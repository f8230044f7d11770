package pulumi_test

import (
	"encoding/json"
	"maps"
	"slices"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource/plugin"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/interlock/interlock"
	"github.com/interlock/interlock/integrations/pulumi/stack"
)

func (l *lab) properties(text string) resource.PropertyMap {
	var fields map[string]any
	l.ok(json.Unmarshal([]byte(text), &fields))
	return resource.NewPropertyMapFromMap(fields)
}

func TestBadInputFailsTheCheck(t *testing.T) {
	l := parallelLab(t)
	const empty = `"spec": {"version": 1, "stack": "shop", "elb": {}}`
	l.ok(l.deploy(false, func(d *deployment) error {
		for text, want := range map[string]string{
			`{}`:                     "spec: there is no object",
			`{"spec": "version: 1"}`: "spec: there is no object",
			`{"spec": {"version": 1, "stack": "shop"}}`:                                                            "there is no elb, frontdoor or classic section",
			`{"spec": {"version": 1, "stack": "shop", "elb": {"targetGroup": []}}}`:                                `spec.elb: the key "targetGroup" is unknown`,
			`{"spec": {"version": 1, "stack": {"env": "AWS_REGION", "default": "shop"}, "elb": {}}}`:               "{env: AWS_REGION} is not looked up",
			`{"spec": {"version": 1, "stack": "shop", "elb": {"targetGroups": [{"name": "a", "port": 1000000}]}}}`: "spec.elb.targetGroups[0].port",
			`{` + empty + `, "alow": []}`:                                                                          "alow: there is no such input",
			`{` + empty + `, "allow": ["Outage"]}`:                                                                 "allow: this is not a list of {kind, object}",
			`{` + empty + `, "allow": [{"kind": "Outage", "id": 1}]}`:                                              "allow: this is not a list of {kind, object}",
			`{` + empty + `, "allow": [{"kind": "All"}]}`:                                                          `"All" is not a kind of hazard`,
			`{` + empty + `, "parallelism": -1}`:                                                                   "parallelism: it is negative",
			`{` + empty + `, "secrets": {"A": 7}}`:                                                                 "secrets: this is not a map of texts",
		} {
			_, err := d.check(edge, nil, l.properties(text))
			l.refused(err, "check: ", want)
		}
		_, err := d.plugin.Read(t.Context(), plugin.ReadRequest{URN: urnOf(edge), ID: "shop"})
		l.refused(err, "do not import it")
		_, err = d.check(edge, nil, l.properties(`{`+empty+`, "__defaults": [], "allow": null}`))
		return err
	}))
	equal(t, "calls", len(l.aws.Calls()), 0)
}

func TestTheProviderHasNoSettingsAndIsNeverReplaced(t *testing.T) {
	l := parallelLab(t)
	urn := resource.NewURN("prod", "shop", "", providerType, "default")
	l.ok(l.deploy(false, func(d *deployment) error {
		checked, err := d.plugin.CheckConfig(t.Context(), plugin.CheckConfigRequest{URN: urn, News: l.properties(`{"version": "0.1.0", "region": "us-west-2"}`)})
		l.ok(err)
		if len(checked.Failures) != 1 || checked.Failures[0].Property != "region" {
			t.Errorf("the failures are %v", checked.Failures)
		}
		old := l.properties(`{"version": "0.1.0"}`)
		diff, err := d.plugin.DiffConfig(t.Context(), plugin.DiffConfigRequest{URN: urn, OldInputs: old, OldOutputs: old, NewInputs: l.properties(`{"version": "0.2.0"}`)})
		equal(t, "replaced", diff.Replace(), false)
		return err
	}))
}

func TestTheSchemaHasWhatAProgramSendsAndGets(t *testing.T) {
	l := parallelLab(t)
	file, _ := groupOnly()
	args := argsOf(file)
	args.Secrets, args.Allow, args.Parallelism = pulumi.StringMap{"KEY": pulumi.String("a-secret-value")}, interlock.Allow(interlock.Outage), 2
	args.AwaitRecords, args.Inherit, args.Abandon, args.DetachedOnDelete = true, true, true, true
	l.ok(l.up(args))
	var schema struct {
		Version   string
		Resources map[string]struct{ InputProperties, Properties map[resource.PropertyKey]any }
	}
	l.ok(l.deploy(false, func(d *deployment) error {
		got, err := d.plugin.GetSchema(t.Context(), plugin.GetSchemaRequest{})
		l.ok(err)
		l.ok(json.Unmarshal(got.Schema, &schema))
		info, err := d.plugin.GetPluginInfo(t.Context())
		l.ok(err)
		equal(t, "version", info.Version.String(), schema.Version)
		return nil
	}))
	equal(t, "inputs", slices.Sorted(maps.Keys(schema.Resources[stack.Type].InputProperties)), l.state[edge].inputs.StableKeys())
	equal(t, "outputs", slices.Sorted(maps.Keys(schema.Resources[stack.Type].Properties)), l.state[edge].outputs.StableKeys())
}
