package pulumi_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/interlock/interlock/elb"
	"github.com/interlock/interlock/integrations/pulumi/stack"
	"github.com/interlock/interlock/sim/awssim"
	"github.com/interlock/interlock/specfile"
)

func secretText(text string) pulumi.StringOutput {
	return pulumi.ToSecret(pulumi.String(text)).(pulumi.StringOutput)
}

// wantHidden looks at the errors, the console, the diff, and all of the state that is not marked secret.
func (l *lab) wantHidden(secret string, errs ...error) {
	l.Helper()
	shown := fmt.Sprint(errs, l.console.take(), l.lastDiff, l.state[edge].id)
	for _, properties := range []resource.PropertyMap{l.state[edge].inputs, l.state[edge].outputs} {
		shown += fmt.Sprint(properties.MapRepl(nil, func(v resource.PropertyValue) (any, bool) { return nil, v.IsSecret() }))
	}
	if strings.Contains(strings.ToLower(shown), strings.ToLower(secret)) {
		l.Errorf("%q is in:\n%s", secret, shown)
	}
}

func TestANamedSecretReachesTheCloudAndNothingElse(t *testing.T) {
	l := parallelLab(t)
	file, spec := shopFile()
	listener := &spec.LoadBalancers[0].Listeners[0]
	listener.Port, listener.Certificate = 443, elb.ExistingCertificate(l.aws.AddCertificate(host))
	const issuer = "https://id.example.org"
	listener.Default.OIDC = &elb.OIDC{
		Issuer: issuer, AuthorizationEndpoint: issuer + "/a", TokenEndpoint: issuer + "/t", UserInfoEndpoint: issuer + "/u", ClientID: "shop", ClientSecret: "AWS_REGION",
	}
	args := argsOf(file)
	l.blocked(args, `the secret "AWS_REGION" has no value`, "give it in secrets") // although the plugin has such a variable

	args.Secrets = pulumi.StringMap{"AWS_REGION": pulumi.String("first-hunter2")}
	l.ok(l.up(args))
	// A program in another language may not mark it.
	inputs := l.state[edge].inputs.Copy()
	inputs["secrets"] = resource.NewPropertyValue(map[string]any{"AWS_REGION": "second-hunter2"})
	l.ok(l.deploy(false, func(d *deployment) error {
		_, err := d.register(edge, inputs)
		return err
	}))
	contains(t, fmt.Sprint(l.sentValues()), "first-hunter2", "second-hunter2")
	l.settled()
	l.wantHidden("hunter2")
	equal(t, "the outputs are secret", l.state[edge].outputs["outputs"].IsSecret(), false)
}

func (l *lab) sentValues() (all []string) {
	for _, call := range l.aws.Calls() {
		all = append(all, call.Params.Encode())
	}
	return all
}

func TestASecretInTheSpecStaysSecret(t *testing.T) {
	l := parallelLab(t)
	name, tag, path := "Xyzzy-Group", "plugh-one", "/healthz"
	args := &stack.Args{Spec: func(in *stack.Inputs) specfile.File {
		file, spec := groupOnly()
		g := &spec.TargetGroups[0]
		g.Name, g.Tags, g.HealthCheck.Path = in.String(secretText(name)), map[string]string{"token": "is " + in.String(secretText(tag))}, in.String(secretText(path))
		return *file
	}}
	l.ok(l.up(args))
	equal(t, "the tag", l.aws.Inventory().Groups[0].Tags["token"], "is plugh-one")
	l.wantHidden("xyzzy")

	// The cloud keeps the first value through a failed update, after which no input has it.
	l.aws.Intercept(func(call awssim.Call) (fault awssim.Fault) {
		if call.Write {
			fault = awssim.Fail(http.StatusForbidden, "Echo"+tag)
		}
		return fault
	})
	tag = "other-two"
	err := l.up(args)
	l.refused(err, "Echo[secret]")
	l.wantHidden("other-two", err)
	l.aws.Intercept(failing("AddTags"))
	l.refused(l.up(args), "AccessDenied")
	l.ok(l.refresh())
	l.ok(l.preview(args))
	l.wantHidden("plugh")

	path = "frobozz\t\"" + strings.Repeat("long", 300)
	err = l.up(args)
	l.refused(err, "healthCheck.path")
	l.wantHidden("frobozz", err)
}

func TestASecretThatLeftTheSpecStaysHiddenWhileTheCloudHasIt(t *testing.T) {
	l := parallelLab(t)
	file, spec := groupOnly()
	spec.TargetGroups[0].Name = "video"
	l.ok(l.up(&stack.Args{Spec: func(in *stack.Inputs) specfile.File {
		spec.TargetGroups[0].Tags = map[string]string{"token": in.String(secretText("plugh-hunter2"))}
		spec.TargetGroups[0].Targets = elb.IPs(in.Strings(pulumi.ToSecret(pulumi.ToStringArray([]string{"10.0.1.7"})).(pulumi.StringArrayOutput))...)
		return *file
	}}))
	contains(t, l.console.take(), "elb/target-group/video") // a target's key "id" is no secret

	spec.TargetGroups[0].Tags, spec.TargetGroups[0].Targets = map[string]string{"token": "none"}, elb.IPs("10.0.1.7")
	l.aws.Intercept(failing("AddTags"))
	l.refused(l.up(argsOf(file)), "AccessDenied")
	l.aws.Intercept(nil)
	l.ok(l.refresh())
	l.ok(l.preview(argsOf(file)))
	l.ok(l.up(argsOf(file)))
	l.wantHidden("hunter2")
	l.settled()
	equal(t, "the outputs are secret", l.state[edge].outputs["outputs"].IsSecret(), false)
}
