// Package stack is the resource by which a Pulumi program declares an interlock stack. It needs the
// plugin pulumi-resource-interlock, and docs/pulumi.md is its manual.
package stack

import (
	"errors"
	"fmt"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/interlock/interlock"
	"github.com/interlock/interlock/provider"
	"github.com/interlock/interlock/specfile"
)

// Type is the resource's type in Pulumi.
const Type = "interlock:index:Stack"

// Args declares a stack. Only Spec is required.
type Args struct {
	// Spec is called once, before [New] returns. Its Version may be left out.
	Spec func(*Inputs) specfile.File
	// Secrets has the value of each secret that the Spec names. All are stored as Pulumi secrets.
	Secrets pulumi.StringMapInput
	// Allow accepts hazards. Any other fails the preview and the update.
	Allow []interlock.Allowance
	// Parallelism and AwaitRecords are those of [interlock.ApplyOptions].
	Parallelism  int
	AwaitRecords bool
	// Inherit lets a new resource, or a new region or zone, have the objects that are already there
	// under the stack's name. Take it out afterwards.
	Inherit bool
	// Abandon lets a region, section or zone go although the stack still owns something there, or it
	// cannot be read. Take it out afterwards.
	Abandon bool
	// DetachedOnDelete is your word that nothing registers with the groups with external targets by
	// the time that Pulumi deletes the resource, as when all such services depend on its outputs.
	DetachedOnDelete bool
}

// Resource is one stack.
type Resource struct {
	pulumi.CustomResourceState

	// Outputs is [interlock.Result.Outputs]. It is unknown in a preview that creates any object.
	Outputs pulumi.StringMapMapOutput `pulumi:"outputs"`
	// StableOutputs is the part of Outputs that such a preview does know. Otherwise it is empty.
	StableOutputs pulumi.StringMapMapOutput `pulumi:"stableOutputs"`
	// Records lists the DNS records that are yours to create.
	Records pulumi.MapArrayOutput `pulumi:"records"`
}

// New registers a stack.
func New(ctx *pulumi.Context, name string, args *Args, options ...pulumi.ResourceOption) (*Resource, error) {
	properties, err := args.properties()
	if err != nil {
		return nil, fmt.Errorf("interlock stack %q: %w", name, err)
	}
	r := new(Resource)
	if err := ctx.RegisterResource(Type, name, properties, r, options...); err != nil {
		return nil, err
	}
	return r, nil
}

func (a *Args) properties() (pulumi.Map, error) {
	if a == nil || a.Spec == nil {
		return nil, errors.New("there is no Spec; set Args.Spec")
	}
	spec, err := specInput(a.Spec)
	if err != nil {
		return nil, err
	}
	properties := pulumi.Map{"spec": spec}
	if a.Secrets != nil {
		properties["secrets"] = pulumi.ToSecret(a.Secrets)
	}
	var allow pulumi.Array
	for _, allowance := range a.Allow {
		allow = append(allow, pulumi.ToStringMap(map[string]string{"kind": string(allowance.Kind), "object": string(allowance.Object)}))
	}
	if allow != nil {
		properties["allow"] = allow
	}
	if a.Parallelism != 0 {
		properties["parallelism"] = pulumi.Int(a.Parallelism)
	}
	for key, set := range map[string]bool{"awaitRecords": a.AwaitRecords, "inherit": a.Inherit, "abandon": a.Abandon, "detachedOnDelete": a.DetachedOnDelete} {
		if set {
			properties[key] = pulumi.Bool(true)
		}
	}
	return properties, nil
}

// Output is the text of a value such as elb.TargetGroupARN("app"). For a replaced object that is the
// new generation's. It fails if the stack has no such object.
func (r *Resource) Output(value provider.Value) pulumi.StringOutput {
	return r.Generations(value).Index(pulumi.Int(0))
}

// Former is Output for the older generations that still exist, as they do during a hold.
func (r *Resource) Former(value provider.Value) pulumi.StringArrayOutput {
	return r.Generations(value).ApplyT(func(all []string) []string { return all[1:] }).(pulumi.StringArrayOutput)
}

// Generations is Output followed by Former: all the groups that a service must be in while requests move.
func (r *Resource) Generations(value provider.Value) pulumi.StringArrayOutput {
	return r.StableOutputs.ApplyT(func(stable map[string]map[string]string) pulumi.StringArrayOutput {
		if all, err := generations(stable, value); err == nil {
			return pulumi.ToStringArray(all).ToStringArrayOutput()
		}
		return r.Outputs.ApplyT(func(outputs map[string]map[string]string) ([]string, error) {
			return generations(outputs, value)
		}).(pulumi.StringArrayOutput)
	}).(pulumi.StringArrayOutput)
}

func generations(outputs map[string]map[string]string, value provider.Value) ([]string, error) {
	result := interlock.Result{Outputs: map[interlock.ObjectID]provider.Outputs{}}
	ref, _ := value.Ref()
	for id, texts := range outputs {
		result.Outputs[interlock.ObjectID(id)] = provider.Outputs{ref.Output: texts[string(ref.Output)]}
	}
	if result.Output(value) == "" && len(outputs) == 0 {
		return nil, fmt.Errorf("the interlock stack has no outputs, and so no %s; declare that object or, in a mock, return it in outputs", value)
	}
	if result.Output(value) == "" {
		return nil, fmt.Errorf("the interlock stack has no %s; name an object of its Spec", value)
	}
	return append([]string{result.Output(value)}, result.Former(value)...), nil
}
