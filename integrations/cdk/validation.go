package cdk

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/aws/aws-cdk-go/awscdk/v2"

	"github.com/interlock/interlock/provider"
	"github.com/interlock/interlock/specfile"
)

// maxPropertyBytes lets an update's old and new properties fit the 256 KiB of a Step Functions input.
const maxPropertyBytes = 100 << 10

// secretNames are those that a spec file takes.
var secretNames = regexp.MustCompile(`^[A-Za-z_]\w*$`)

// validation is called by the synth, when all outputs are known.
type validation struct{ stack *Stack }

// Validate implements constructs.IValidation.
func (v *validation) Validate() *[]*string {
	messages := []*string{}
	if err := v.stack.check(); err != nil {
		messages = append(messages, new(err.Error()))
	}
	return &messages
}

func (s *Stack) check() error {
	// Tokens say nothing of their values, so a file that has any is judged when it is deployed.
	known := *s.file
	known.ELB, known.Lock = slices.Clone(known.ELB), ""
	for i := range known.ELB {
		known.ELB[i].Region = ""
	}
	var invalid error
	if !strings.Contains(string(encode(known)), "{Token[") {
		invalid = known.Validate()
	} else if !*awscdk.Token_IsUnresolved(known.Stack) {
		invalid = (&specfile.File{Version: known.Version, Stack: known.Stack, ELB: []specfile.ELB{{}}}).Validate()
	}

	var problems provider.Problems
	unresolved := tree(s.properties)
	resolved := awscdk.Stack_Of(s.scope).Resolve(unresolved)
	if size := len(encode(resolved)); size > maxPropertyBytes {
		problems.Add("Props", fmt.Sprintf("they take %d bytes, and %d fit an event", size, maxPropertyBytes), "split the stack")
	}
	checkTexts(resolved, "Props", &problems)
	checkKeys(unresolved, "Props", &problems)
	checkNumbers(unresolved, "Props", &problems)
	for _, name := range slices.Sorted(maps.Keys(s.properties.Secrets)) {
		if !secretNames.MatchString(string(name)) {
			problems.Add("Secrets", "a key is not a valid name", "use letters, digits and underscores")
		}
		if !mayBeARN(s.properties.Secrets[name]) {
			problems.Add("Secrets", "a value is not an ARN", "give the ARN of a secret in Secrets Manager, and never the secret")
		}
	}
	if id := s.properties.AzureCredential; id != "" && !mayBeARN(id) {
		problems.Add("AzureCredential", "this is not an ARN", "give the ARN of a secret in Secrets Manager, and never the secret")
	}
	return errors.Join(s.unbuilt, invalid, s.properties.CheckWith(s.file), problems.Err())
}

func mayBeARN(text string) bool {
	return strings.HasPrefix(text, "arn:") || *awscdk.Token_IsUnresolved(text)
}

// checkTexts finds the secrets that CloudFormation would write into events, which are logged.
func checkTexts(resolved any, root string, problems *provider.Problems) {
	walk(resolved, root, func(path string, node any) {
		if text, ok := node.(string); ok && (strings.Contains(text, "{{resolve:secretsmanager:") || strings.Contains(text, "{{resolve:ssm-secure:")) {
			problems.Add(path, "this would put a secret's value into events and plans", "name the secret in the Spec, and give its ARN in Secrets")
		}
	})
}

// checkKeys finds the maps, such as tags, that CloudFormation would take for a function.
func checkKeys(unresolved any, root string, problems *provider.Problems) {
	walk(unresolved, root, func(path string, node any) {
		fields, _ := node.(map[string]any)
		for _, key := range slices.Sorted(maps.Keys(fields)) {
			if key == "Ref" || strings.HasPrefix(key, "Fn::") {
				problems.Add(path, fmt.Sprintf("CloudFormation takes the key %q for a function", key), "use another key")
			}
		}
	})
}

// checkNumbers finds number tokens, which are huge and negative, and do not survive being made integers.
func checkNumbers(unresolved any, root string, problems *provider.Problems) {
	walk(unresolved, root, func(path string, node any) {
		if number, ok := node.(float64); ok && math.Abs(number) > 1e18 {
			problems.Add(path, "this looks like a token, and a number cannot be one", "give the number itself")
		}
	})
}

func walk(node any, path string, visit func(path string, node any)) {
	visit(path, node)
	switch node := node.(type) {
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(node)) {
			walk(node[key], path+"."+key, visit)
		}
	case []any:
		for i, item := range node {
			walk(item, fmt.Sprintf("%s[%d]", path, i), visit)
		}
	}
}
