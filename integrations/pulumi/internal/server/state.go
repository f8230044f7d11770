package server

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource/plugin"
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/interlock/interlock"
	"github.com/interlock/interlock/executor"
	"github.com/interlock/interlock/provider"
)

type outputs = map[interlock.ObjectID]provider.Outputs

// state is what a resource has besides its inputs. No key is ever left out, since programs take
// one that is missing in a preview for unknown.
type state struct {
	Status        interlock.Status `json:"status"`
	Drift         []string         `json:"drift"`
	Outputs       outputs          `json:"outputs"`
	StableOutputs outputs          `json:"stableOutputs"`
	Records       []record         `json:"records"`
	Location      location         `json:"location"`
}

type record struct {
	Name        string   `json:"name"`
	Type        string   `json:"type"`
	Values      []string `json:"values,omitempty"`
	AliasName   string   `json:"aliasName,omitempty"`
	AliasZoneID string   `json:"aliasZoneId,omitempty"`
	AliasTarget string   `json:"aliasResourceId,omitempty"`
	For         string   `json:"for"`
	Proof       bool     `json:"proof"`
}

func newState(where location, result *interlock.Result) *state {
	s := &state{Status: result.Status, Drift: []string{}, Outputs: outputs{}, StableOutputs: outputs{}, Records: []record{}, Location: where}
	maps.Copy(s.Outputs, result.Outputs)
	for _, step := range result.Steps {
		if step.Outcome != executor.Done || step.Undone {
			s.Drift = append(s.Drift, string(step.ID))
		}
	}
	for _, r := range result.Records {
		s.Records = append(s.Records, record{r.Name, string(r.Type), r.Values, r.Alias.DNSName, r.Alias.HostedZoneID, r.Alias.ResourceID, string(r.For), r.Proof})
	}
	return s
}

// oldState ignores keys that it does not know, which a later release may have written.
func (c *call) oldState() (*state, error) {
	s := newState(location{}, new(interlock.Result))
	text, err := json.Marshal(plain(resource.NewProperty(c.olds)))
	if err == nil {
		err = json.Unmarshal(text, s)
	}
	if err != nil || s.Location.Setup == "" {
		return nil, errors.New("the resource has no state that says where its stack is; to manage a stack that exists, declare it with inherit, and do not import it")
	}
	return s, nil
}

// properties joins a state with the inputs that it is the result of, and leaves the named keys unknown.
func (c *call) properties(s *state, unknown ...resource.PropertyKey) (*structpb.Struct, error) {
	text, err := json.Marshal(s)
	if err != nil {
		return nil, err
	}
	var fields map[string]any
	if err := json.Unmarshal(text, &fields); err != nil {
		return nil, err
	}
	all := resource.NewPropertyMapFromMap(fields)
	for key, value := range all {
		if slices.Contains(unknown, key) {
			all[key] = resource.MakeComputed(resource.NewProperty(""))
		} else if key != "status" && c.secretSpec() {
			all[key] = resource.MakeSecret(value)
		}
	}
	maps.Copy(all, inputsIn(c.news))
	return plugin.MarshalProperties(all, wire)
}

// validationState is the one output that changes while its object stays.
const validationState = "validationState"

// foreseen is the state of a preview. What the plan does not make keeps its outputs, so that their
// users show no change.
func (c *call) foreseen(where location, plan *interlock.Plan, now *interlock.Result) (*structpb.Struct, error) {
	s := newState(where, now)
	s.Status = interlock.Converged
	if plan.Empty() {
		return c.properties(s)
	}
	open := map[string]bool{}
	for _, step := range plan.Steps {
		for _, id := range step.Objects {
			if s.Outputs[id][validationState] != "" {
				open[declared(id)] = true
			}
		}
	}
	for _, change := range plan.Changes {
		switch change.Action {
		case interlock.Create, interlock.Replace:
			open[declared(change.Object)] = true
		case interlock.Retire, interlock.Delete:
			delete(s.Outputs, change.Object)
		}
	}
	if len(open) == 0 {
		return c.properties(s, "records")
	}
	s.StableOutputs = s.Outputs
	maps.DeleteFunc(s.StableOutputs, func(id interlock.ObjectID, _ provider.Outputs) bool { return open[declared(id)] })
	return c.properties(s, "records", "outputs")
}

// declared is an object's ID without the suffix of its generation.
func declared(id interlock.ObjectID) string {
	short, _, _ := strings.Cut(string(id), "@")
	return short
}

// drift has a line for each change, or else for each wait that is left.
func drift(plan *interlock.Plan) []string {
	lines := []string{}
	for _, change := range plan.Changes {
		var fields []string
		for _, d := range change.Diffs {
			if change.Action == interlock.Update && d.Kind != provider.Bookkeeping {
				fields = append(fields, d.Field)
			}
		}
		lines = append(lines, strings.TrimSuffix(fmt.Sprintf("%s %s: %s", change.Action, change.Object, strings.Join(fields, ", ")), ": "))
	}
	if len(lines) == 0 {
		for _, step := range plan.Steps {
			lines = append(lines, string(step.ID))
		}
	}
	return lines
}
