package interlock_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
)

// Packages of this module are written "./elb", and the root is ".". A pattern is a
// package, or ends in "/..." to take in those below it.
const module = "github.com/interlock/interlock"

var (
	awsSDK   = []string{"github.com/aws/..."}
	azureSDK = []string{"github.com/Azure/...", "github.com/AzureAD/..."}
	cloudSDK = slices.Concat(awsSDK, azureSDK)
	// Telemetry back ends and credentials are the caller's to choose.
	callersChoice = []string{"go.opentelemetry.io/otel/sdk/...", "github.com/aws/aws-sdk-go-v2/config"}
	underProvider = []string{"./graph", "./internal/sealed", "./internal/verdict"}
	forProviders  = []string{"./provider", "./graph", "./retry", "./internal/..."}
	forLockStores = append([]string{"./lock", "./lock/internal/record"}, forProviders...)
)

// importRule limits what packages link, directly or not. Tests are exempt.
type importRule struct {
	packages string
	// ours lists all that they may link of this module, besides each other.
	ours []string
	// never lists what they may not link of other modules.
	never []string
}

// The first rule that covers a package applies.
var importRules = []importRule{
	{"./graph", nil, []string{"..."}},
	{"./provider", underProvider, []string{"..."}},
	{"./internal/ambient", []string{"..."}, nil},
	{"./internal/audit", []string{"./docs/permissions"}, callersChoice},
	{"./docs/permissions", nil, []string{"..."}},
	{"./internal/tagging", append([]string{"./provider"}, underProvider...), slices.Concat(cloudSDK, callersChoice)},
	{"./internal/records", append([]string{"./dns"}, forProviders...), slices.Concat(cloudSDK, callersChoice)},
	{"./internal/arm", forProviders, slices.Concat(awsSDK, callersChoice)},
	{"./internal/awscall", forProviders, slices.Concat(azureSDK, callersChoice)},
	{"./internal/...", nil, slices.Concat(cloudSDK, callersChoice)},
	{"./executor", []string{"./internal/..."}, slices.Concat(cloudSDK, callersChoice)},
	{"./retry", []string{"./internal/..."}, slices.Concat(cloudSDK, callersChoice)},
	{"./lock", []string{"./retry", "./internal/..."}, slices.Concat(cloudSDK, callersChoice)},
	{"./lock/s3lock", forLockStores, slices.Concat(azureSDK, callersChoice)},
	{"./lock/bloblock", forLockStores, slices.Concat(awsSDK, callersChoice)},
	{"./lock/filelock", forLockStores, slices.Concat(cloudSDK, callersChoice)},
	{"./lock/internal/...", forLockStores, slices.Concat(cloudSDK, callersChoice)},
	{".", append([]string{"./executor", "./dns", "./lock"}, forProviders...), slices.Concat(cloudSDK, callersChoice)},
	{"./progress", append([]string{".", "./executor", "./dns", "./lock"}, forProviders...), slices.Concat(cloudSDK, callersChoice)},
	{"./elb/...", forProviders, slices.Concat(azureSDK, callersChoice)},
	{"./frontdoor/...", forProviders, slices.Concat(awsSDK, callersChoice)},
	{"./dns", forProviders, slices.Concat(cloudSDK, callersChoice)},
	{"./dns/route53", append([]string{"./dns"}, forProviders...), slices.Concat(azureSDK, callersChoice)},
	{"./dns/azuredns", append([]string{"./dns"}, forProviders...), slices.Concat(awsSDK, callersChoice)},
	{"./dns/...", forProviders, callersChoice},
	{"./sim/scenario", []string{"..."}, callersChoice},
	{"./sim", nil, slices.Concat(cloudSDK, callersChoice)},
	{"./sim/...", nil, callersChoice},
	{"./specfile", []string{".", "./executor", "./dns/...", "./lock/...", "./elb", "./frontdoor/...", "./provider", "./graph", "./retry", "./internal/..."}, callersChoice},
	{"./cmd/...", []string{"..."}, nil},
	{"./examples/...", []string{"..."}, nil},
	// The race reaches the cloud providers only through the command. It links the core to measure that alone.
	{"./bench", append([]string{".", "./executor", "./dns", "./lock", "./sim/..."}, forProviders...), callersChoice},
}

func matches(name string, patterns ...string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		tree, isTree := strings.CutSuffix(pattern, "/...")
		return pattern == "..." || name == tree || isTree && strings.HasPrefix(name, tree+"/")
	})
}

func ours(name string) bool { return matches(name, "./...") }

// violations checks one package, given all that it links outside the standard library.
func violations(name string, deps []string) (found []string) {
	at := slices.IndexFunc(importRules, func(r importRule) bool { return matches(name, r.packages) })
	if at < 0 {
		return []string{name + " has no rule; add one to importRules"}
	}
	rule := importRules[at]
	for _, dep := range deps {
		sibling := matches(dep, rule.packages) && dep != "./sim/scenario"
		if ours(dep) && !sibling && !matches(dep, rule.ours...) || !ours(dep) && matches(dep, rule.never...) {
			found = append(found, fmt.Sprintf("%s must not link %s", name, dep))
		}
	}
	return found
}

// linked maps each package of the module to all that it links outside the standard library.
func linked(t *testing.T) map[string][]string {
	var stderr strings.Builder
	list := exec.CommandContext(t.Context(), "go", "list", "-deps", "-json=ImportPath,Standard,Deps,Dir", "./...")
	list.Stderr = &stderr
	out, err := list.Output()
	if err != nil {
		t.Fatalf("go list: %v\n%s", err, &stderr)
	}
	short := func(name string) string {
		if matches(name, module+"/...") {
			return "." + strings.TrimPrefix(name, module)
		}
		return name
	}
	all, standard := map[string][]string{}, map[string]bool{}
	// A package is listed after all that it links.
	for decoder := json.NewDecoder(bytes.NewReader(out)); decoder.More(); {
		var p struct {
			ImportPath, Dir string
			Standard        bool
			Deps            []string
		}
		if err := decoder.Decode(&p); err != nil {
			t.Fatal(err)
		}
		if standard[p.ImportPath] = p.Standard; !ours(short(p.ImportPath)) {
			continue
		}
		// The test cache sees what this process reads, and not what go list does.
		if _, err := os.ReadDir(p.Dir); err != nil {
			t.Fatal(err)
		}
		var deps []string
		for _, dep := range p.Deps {
			if !standard[dep] {
				deps = append(deps, short(dep))
			}
		}
		all[short(p.ImportPath)] = deps
	}
	return all
}

func TestImportsRunOneWay(t *testing.T) {
	t.Parallel()
	all := linked(t)
	if !slices.Contains(all["."], "github.com/cenkalti/backoff/v4") {
		t.Fatalf("the listing lacks what the root links only through retry: %v", all["."])
	}
	for name, deps := range all {
		for _, violation := range violations(name, deps) {
			t.Error(violation)
		}
	}
}

func TestTheImportRulesCanFail(t *testing.T) {
	const aws, azure = "github.com/aws/aws-sdk-go-v2/aws", "github.com/Azure/azure-sdk-for-go/sdk/azcore"
	for name, forbidden := range map[string][]string{
		".":               {aws, azure, "./elb", "./sim", "./lock/filelock", "go.opentelemetry.io/otel/sdk/trace"},
		"./lock":          {aws, azure, ".", "./provider", "./lock/filelock"},
		"./lock/filelock": {aws, azure, "./lock/internal/locktest"},
		"./lock/s3lock":   {azure, "./lock/bloblock", "github.com/aws/aws-sdk-go-v2/config"},
		"./lock/bloblock": {aws, "./lock/s3lock"},
		"./graph":         {"golang.org/x/sync/errgroup", "./internal/telemetry"},
		"./provider":      {aws, "./retry", "."},
		"./executor":      {aws, "./graph", "./provider", "."},
		"./retry":         {"github.com/aws/smithy-go", "./graph", "./provider", "."},
		"./elb":           {azure, ".", "./executor", "./dns", "./frontdoor", "./sim", "github.com/aws/aws-sdk-go-v2/config"},
		"./frontdoor":     {aws, "./elb"},
		"./dns/route53":   {"./elb", "./executor"},
		"./sim":           {"./graph", "./retry"},
		"./sim/awssim":    {"./elb", "./provider", ".", "./sim/scenario"},
		"./sim/scenario":  {"go.opentelemetry.io/otel/sdk"},
		"./elbow":         {"./graph"},
	} {
		if got := violations(name, forbidden); len(got) != len(forbidden) {
			t.Errorf("%s linking %v gives only %q", name, forbidden, got)
		}
	}
}
