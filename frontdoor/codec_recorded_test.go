package frontdoor

import (
	"encoding/json"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/interlock/interlock/frontdoor/internal/fields"
	"github.com/interlock/interlock/frontdoor/internal/val"
	"github.com/interlock/interlock/internal/arm"
	"github.com/interlock/interlock/internal/recordings"
)

// serviceSetFields is what the API's models mark read-only, or fill from a certificate.
var serviceSetFields = []string{
	"id", "name", "type", "kind", "systemData",
	"properties.provisioningState", "properties.deploymentStatus", "properties.resourceState", "properties.frontDoorId",
	"properties.originGroupName", "properties.domainValidationState", "properties.validationProperties",
	"properties.parameters.subject", "properties.parameters.subjectAlternativeNames", "properties.parameters.thumbprint",
	"properties.parameters.certificateAuthority", "properties.parameters.expirationDate",
	"properties.customDomains.isActive", "properties.parameters.associations.domains.isActive",
}

// rewriteExceptions lists each way in which a rewritten object differs, with the reason.
var rewriteExceptions = map[string]string{
	"profiles identity.type: [] > [None]":                          "no identity is said explicitly",
	"profiles properties.logScrubbing.state: [] > [Disabled]":      "the recordings' API version had no log scrubbing",
	"origins properties.priority: [] > [1]":                        "null is the service's default, which it now fills in",
	"origins properties.weight: [] > [50]":                         "null is the service's default, which it now fills in",
	"secrets properties.parameters.secretVersion: [resolved] > []": "the service resolves it for a secret that follows the latest",
}

func rewriter[T encodable[T, W], W any](read func([]byte, links) (T, error)) func([]byte) ([]byte, error) {
	return func(live []byte) ([]byte, error) {
		x, err := read(live, plainLinks{})
		if err != nil {
			return nil, err
		}
		encoded, err := json.Marshal(x.wire(plainLinks{}))
		if err != nil {
			return nil, err
		}
		body, err := arm.Overlay(live, encoded, encoded)
		if err != nil {
			return nil, err
		}
		again, err := read(body, plainLinks{})
		if diffs := fields.Diff(&x, &again); err == nil && len(diffs) > 0 {
			err = fmt.Errorf("it reads back with %v", diffs)
		}
		return body, err
	}
}

// leafFields lists a document's values by path. Only rule sets have an order, and IDs have no case.
func leafFields(document []byte) map[string][]string {
	fields := map[string][]string{}
	var walk func(at string, value any)
	walk = func(at string, value any) {
		switch value := value.(type) {
		case nil:
		case map[string]any:
			for name, v := range value {
				walk(strings.TrimPrefix(at+"."+name, "."), v)
			}
		case []any:
			for _, v := range value {
				walk(at, v)
			}
		default:
			text := fmt.Sprint(value)
			if strings.HasSuffix(at, ".id") {
				text = strings.ToLower(text)
			}
			if fields[at] = append(fields[at], text); at != "properties.ruleSets.id" {
				slices.Sort(fields[at])
			}
		}
	}
	var root any
	if json.Unmarshal(document, &root) == nil {
		walk("", root)
	}
	return fields
}

// recordedCdnObjects returns the distinct objects in all replies, by collection.
func recordedCdnObjects(t *testing.T) map[string]map[string]bool {
	objects := map[string]map[string]bool{}
	for _, cassette := range recordings.Azure(t, "*/*") {
		for _, exchange := range cassette.Exchanges {
			var list struct{ Value []json.RawMessage }
			if json.Unmarshal(exchange.Response, &list) != nil {
				continue
			}
			for _, document := range append(list.Value, exchange.Response) {
				var object struct{ Type string }
				if json.Unmarshal(document, &object) != nil || !strings.HasPrefix(strings.ToLower(object.Type), "microsoft.cdn/profiles") {
					continue
				}
				collection := strings.ToLower(path.Base(object.Type))
				if objects[collection] == nil {
					objects[collection] = map[string]bool{}
				}
				objects[collection][string(document)] = true
			}
		}
	}
	return objects
}

func TestRecordedObjectsSurviveARewrite(t *testing.T) {
	objects, met := recordedCdnObjects(t), map[string]int{}
	for collection, rewrite := range map[string]func([]byte) ([]byte, error){
		"profiles": rewriter(readProfile), "afdendpoints": rewriter(readEndpoint), "routes": rewriter(readRoute),
		"origingroups": rewriter(readOriginGroup), "origins": rewriter(readOrigin), "customdomains": rewriter(readDomain),
		"secrets": rewriter(readSecret), "securitypolicies": rewriter(readSecurityPolicy),
	} {
		if t.Logf("%s: %d", collection, len(objects[collection])); len(objects[collection]) == 0 {
			t.Errorf("no %s were recorded", collection)
		}
		for live := range objects[collection] {
			body, err := rewrite([]byte(live))
			if err != nil {
				t.Errorf("%s: %v", live, err)
				continue
			}
			want, got := leafFields([]byte(live)), leafFields(body)
			maps.DeleteFunc(want, func(at string, _ []string) bool {
				return collection == "afdendpoints" && at == "properties.hostName" ||
					slices.ContainsFunc(serviceSetFields, func(field string) bool { return strings.HasPrefix(at+".", field+".") })
			})
			if version := want["properties.parameters.secretVersion"]; version != nil && slices.Contains(want["properties.parameters.useLatestVersion"], "true") {
				version[0] = "resolved"
			}
			for _, at := range val.Set(slices.AppendSeq(slices.Collect(maps.Keys(want)), maps.Keys(got))) {
				if difference := fmt.Sprintf("%s %s: %v > %v", collection, at, want[at], got[at]); !slices.Equal(want[at], got[at]) {
					met[difference]++
				}
			}
		}
	}
	for difference, count := range met {
		if reason := rewriteExceptions[difference]; reason == "" {
			t.Errorf("%s, in %d objects", difference, count)
		} else {
			t.Logf("%s, in %d objects: %s", difference, count, reason)
		}
	}
	for difference := range rewriteExceptions {
		if met[difference] == 0 {
			t.Errorf("the exception %q is not needed", difference)
		}
	}
}
