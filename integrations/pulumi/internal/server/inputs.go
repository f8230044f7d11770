package server

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource/plugin"
	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"

	"github.com/interlock/interlock"
	"github.com/interlock/interlock/internal/display"
	"github.com/interlock/interlock/provider"
	"github.com/interlock/interlock/specfile"
)

// inputs is what a program declares. The state has them too, under the same keys.
type inputs struct {
	Spec                           json.RawMessage
	Secrets                        map[string]string
	Allow                          []interlock.Allowance
	Parallelism                    int
	AwaitRecords, DetachedOnDelete bool
	Inherit, Abandon               bool
}

// input is one key, what it takes, and where that goes.
type input struct {
	takes string
	into  any
}

func (in *inputs) byKey() map[resource.PropertyKey]input {
	return map[resource.PropertyKey]input{
		"spec":             {"an object", &in.Spec},
		"secrets":          {"a map of texts", &in.Secrets},
		"allow":            {"a list of {kind, object}", &in.Allow},
		"parallelism":      {"a whole number", &in.Parallelism},
		"awaitRecords":     {"true or false", &in.AwaitRecords},
		"inherit":          {"true or false", &in.Inherit},
		"abandon":          {"true or false", &in.Abandon},
		"detachedOnDelete": {"true or false", &in.DetachedOnDelete},
	}
}

// inputsIn returns the inputs among a resource's properties.
func inputsIn(properties resource.PropertyMap) resource.PropertyMap {
	known, found := new(inputs).byKey(), maps.Clone(properties)
	maps.DeleteFunc(found, func(key resource.PropertyKey, _ resource.PropertyValue) bool { return known[key].into == nil })
	return found
}

func decode(value resource.PropertyValue, into any) error {
	text, err := json.Marshal(plain(value))
	if err != nil {
		return err
	}
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.DisallowUnknownFields()
	return decoder.Decode(into)
}

// readInputs leaves out those that are not known yet.
func readInputs(properties resource.PropertyMap) (*inputs, error) {
	in := new(inputs)
	var problems provider.Problems
	known := in.byKey()
	for _, key := range properties.StableKeys() {
		switch field, ok := known[key]; {
		case enginesOwn(string(key)):
		case !ok:
			problems.Add(string(key), "there is no such input", "the inputs are "+display.Some(slices.Sorted(maps.Keys(known)), len(known)))
		case !properties[key].ContainsUnknowns() && decode(properties[key], field.into) != nil:
			problems.Add(string(key), "this is not "+field.takes, "see the plugin's schema")
		}
	}
	if spec := revealed(properties["spec"]); !spec.IsObject() && !spec.IsComputed() {
		problems.Add("spec", "there is no object here", "give the keys of a spec file: version, stack and a provider's section")
	}
	if in.Parallelism < 0 {
		problems.Add("parallelism", "it is negative", "use 1 or more, or leave it out")
	}
	for i, allowance := range in.Allow {
		if !allowance.Kind.Known() {
			problems.Add(fmt.Sprintf("allow[%d].kind", i), fmt.Sprintf("%q is not a kind of hazard", allowance.Kind), "write it as the plan does, such as AddressLoss")
		}
	}
	return in, problems.Err()
}

// readFile takes no variables: Pulumi would not see one change.
func readFile(text []byte) (*specfile.File, error) {
	var variables provider.Problems
	file, err := specfile.Read("spec", bytes.NewReader(text), &specfile.Options{LookupEnv: func(name string) (string, bool) {
		variables.Add("spec", fmt.Sprintf("{env: %s} is not looked up here", name), "give the value, as from Pulumi's configuration")
		return "", false
	}})
	if variables != nil {
		return nil, variables
	}
	if err != nil {
		return nil, err
	}
	return file, file.Validate()
}

func (in *inputs) secret(_ context.Context, name provider.Secret) (string, error) {
	if value, ok := in.Secrets[string(name)]; ok {
		return value, nil
	}
	return "", errors.New("the resource's secrets do not have that name")
}

// Check needs no credentials. A spec with unknown parts is checked once they are known, before any write.
func (s *server) Check(_ context.Context, req *pulumirpc.CheckRequest) (*pulumirpc.CheckResponse, error) {
	c, err := s.newCall(req.Urn, req.Olds, req.News)
	if err != nil {
		return nil, err
	}
	if name, known := stackName(c.news); known {
		c.claims.declare(c.urn, name, len(c.olds) == 0)
	}
	in, err := readInputs(c.news)
	if err == nil && in.Spec != nil {
		_, err = readFile(in.Spec)
	}
	response := new(pulumirpc.CheckResponse)
	problems, _ := errors.AsType[provider.Problems](err)
	if err != nil && problems == nil {
		return nil, c.refusal(err)
	}
	for _, problem := range problems {
		response.Failures = append(response.Failures, &pulumirpc.CheckFailure{Reason: c.words(problem.Error())})
	}
	if err == nil && in.Inherit && plain(c.olds["inherit"]) == true {
		c.warn("inherit has done its work; take it out, since it switches off the guards against having another resource's objects")
	}
	if err == nil && in.Abandon && plain(c.olds["abandon"]) == true {
		c.warn("abandon has done its work; take it out, since it switches off the guard against leaving objects behind")
	}
	response.Inputs, err = plugin.MarshalProperties(c.news, wire)
	return response, c.refusal(err)
}

var diffKinds = map[plugin.DiffKind]pulumirpc.PropertyDiff_Kind{
	plugin.DiffAdd: pulumirpc.PropertyDiff_ADD, plugin.DiffDelete: pulumirpc.PropertyDiff_DELETE, plugin.DiffUpdate: pulumirpc.PropertyDiff_UPDATE,
}

// Diff never asks for a replacement: the new resource would own the objects that the old one then deletes.
// It compares with the state, because after an unfinished update the engine keeps the inputs from before it.
func (s *server) Diff(_ context.Context, req *pulumirpc.DiffRequest) (*pulumirpc.DiffResponse, error) {
	c, err := s.newCall(req.Urn, req.Olds, req.News)
	if err != nil {
		return nil, err
	}
	if old, err := c.oldState(); err == nil {
		c.claims.record(c.urn, req.Id, old.Location)
	}
	response := &pulumirpc.DiffResponse{Changes: pulumirpc.DiffResponse_DIFF_NONE, HasDetailedDiff: true, DetailedDiff: map[string]*pulumirpc.PropertyDiff{}}
	if diff := inputsIn(c.olds).Diff(inputsIn(c.news)); diff != nil {
		for path, change := range plugin.NewDetailedDiffFromObjectDiff(diff, false) {
			response.DetailedDiff[path] = &pulumirpc.PropertyDiff{Kind: diffKinds[change.Kind]}
		}
		for _, key := range diff.ChangedKeys() {
			response.Diffs = append(response.Diffs, string(key))
		}
	}
	if plain(c.olds["status"]) != string(interlock.Converged) {
		response.Diffs, response.DetailedDiff["drift"] = append(response.Diffs, "drift"), &pulumirpc.PropertyDiff{Kind: pulumirpc.PropertyDiff_DELETE}
	}
	if response.Diffs != nil {
		response.Changes = pulumirpc.DiffResponse_DIFF_SOME
	}
	return response, nil
}
