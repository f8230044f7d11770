package classic

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/interlock/interlock/frontdoor/internal/fields"
	"github.com/interlock/interlock/frontdoor/internal/val"
	"github.com/interlock/interlock/internal/arm"
	"github.com/interlock/interlock/internal/recordings"
	"github.com/interlock/interlock/provider"
)

// serviceSet names what only the service fills in, at any depth.
var serviceSet = []string{"provisioningState", "resourceState", "frontdoorId", "cName", "rulesEngines", "customHttpsProvisioningState", "customHttpsProvisioningSubstate"}

// rewriteExceptions lists each way in which a rewritten object differs, with the reason.
var rewriteExceptions = map[string]string{
	`.routingRules.properties.routeConfiguration.customPath: [""] > []`:      "an empty text is not set",
	`.rules.action.routeConfigurationOverride.customHost: [""] > []`:         "an empty text is not set",
	`.healthProbeSettings.properties.healthProbeMethod: ["Get"] > ["GET"]`:   "the service respells what the API defines",
	`.healthProbeSettings.properties.healthProbeMethod: ["Head"] > ["HEAD"]`: "the service respells what the API defines",
	`.rules.matchProcessingBehavior: [] > ["Continue"]`:                      "the default is said explicitly",
}

// recorded returns the distinct objects of a type in all replies.
func recorded(t *testing.T, resourceType string) []string {
	var found []string
	for _, cassette := range recordings.Azure(t, "classic-*/*") {
		for _, exchange := range cassette.Exchanges {
			var list struct{ Value []json.RawMessage }
			if json.Unmarshal(exchange.Response, &list) != nil {
				continue
			}
			for _, document := range append(list.Value, exchange.Response) {
				var object struct{ Type string }
				if json.Unmarshal(document, &object) == nil && strings.EqualFold(object.Type, "Microsoft.Network/"+resourceType) {
					found = append(found, string(document))
				}
			}
		}
	}
	if found = val.Set(found); len(found) == 0 {
		t.Fatalf("no %s were recorded", resourceType)
	}
	t.Logf("%s: %d", resourceType, len(found))
	return found
}

// leaves lists the values under a document's properties by path, with each item under its name.
func leaves(document []byte) map[string][]string {
	found := map[string][]string{}
	var walk func(at string, value any)
	walk = func(at string, value any) {
		switch value := value.(type) {
		case nil:
		case map[string]any:
			if name, named := value["name"].(string); named {
				at += "[" + name + "]"
			}
			for name, v := range value {
				if !slices.Contains(serviceSet, name) {
					walk(at+"."+name, v)
				}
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
			found[at] = val.Set(append(found[at], text))
		}
	}
	var root struct{ Properties any }
	if json.Unmarshal(document, &root) == nil {
		walk("", root.Properties)
	}
	return found
}

func rewriteDoor(live []byte) ([]byte, error) {
	d, err := readDoor(live)
	if err != nil {
		return nil, err
	}
	body, err := d.rewrite(d.content)
	if err != nil {
		return nil, err
	}
	if again, err := readContent(d.ID, body); err != nil || !reflect.DeepEqual(again, d.content) {
		return nil, errors.Join(err, fmt.Errorf("it reads back as %+v", again))
	}
	return body, nil
}

func rewriteEngine(live []byte) ([]byte, error) {
	var named struct {
		ID         arm.ID
		Properties RulesEngine
	}
	e, err := readEngine(live)
	if err = errors.Join(err, json.Unmarshal(live, &named)); err != nil {
		return nil, err
	}
	body, err := e.rewrite(live, &content{id: named.ID.Parent()}, named.Properties.Rules)
	if err != nil {
		return nil, err
	}
	if again, err := readEngine(body); err != nil || len(fields.Diff(e, again)) > 0 {
		return nil, errors.Join(err, fmt.Errorf("it reads back with %v", fields.Diff(e, again)))
	}
	return body, nil
}

func TestRecordedObjectsSurviveARewrite(t *testing.T) {
	met, itemName := map[string]int{}, regexp.MustCompile(`\[[^]]*\]`)
	for resourceType, rewrite := range map[string]func([]byte) ([]byte, error){"frontdoors": rewriteDoor, "frontdoors/rulesengines": rewriteEngine} {
		for _, live := range recorded(t, resourceType) {
			body, err := rewrite([]byte(live))
			if err != nil {
				t.Errorf("%s: %v", live, err)
				continue
			}
			want, got := leaves([]byte(live)), leaves(body)
			for _, at := range val.Set(slices.AppendSeq(slices.Collect(maps.Keys(want)), maps.Keys(got))) {
				if !slices.Equal(want[at], got[at]) {
					met[fmt.Sprintf("%s: %q > %q", itemName.ReplaceAllString(at, ""), want[at], got[at])]++
				}
			}
		}
	}
	for difference, count := range met {
		if rewriteExceptions[difference] == "" {
			t.Errorf("%s, %d times", difference, count)
		}
	}
	for difference := range rewriteExceptions {
		if met[difference] == 0 {
			t.Errorf("the exception %q is not needed", difference)
		}
	}
}

// What was sent and what Azure made of it must read the same, or a plan would never go quiet.
func TestRecordedWritesReadBackAsTheyWereSent(t *testing.T) {
	pairs := 0
	for _, cassette := range recordings.Azure(t, "classic-*/*") {
		for _, exchange := range cassette.Exchanges {
			id := arm.ID(exchange.URL.Path)
			if exchange.Method != http.MethodPut || exchange.Status > 299 || !strings.Contains(id.Key(), "/frontdoors/") {
				continue
			}
			pairs++
			var diffs []provider.Diff
			if strings.Contains(id.Key(), "/rulesengines/") {
				sent, err := readEngine(exchange.Request)
				stored, other := readEngine(exchange.Response)
				if err := errors.Join(err, other); err != nil {
					t.Fatal(err)
				}
				diffs = fields.Diff(sent, stored)
			} else {
				sent, err := readContent(id, exchange.Request)
				stored, other := readContent(id, exchange.Response)
				if err := errors.Join(err, other); err != nil || !slices.Equal(sent.keys(), stored.keys()) {
					t.Fatalf("%s: %v; sent %v, stored %v", cassette.Name, err, sent, stored)
				}
				diffs = fields.Diff(&sent.doorSettings, &stored.doorSettings)
				for key, e := range stored.items {
					diffs = append(diffs, e.diff(sent.items[key].settings)...)
				}
			}
			if len(diffs) > 0 {
				t.Errorf("%s: %v", cassette.Name, diffs)
			}
		}
	}
	if t.Logf("%d writes", pairs); pairs == 0 {
		t.Error("no write was recorded")
	}
}

func TestRecordedCertificatesAreReadThroughEverySubstate(t *testing.T) {
	seen := map[string]bool{}
	for _, cassette := range recordings.Azure(t, "classic-https-*/*byoc*") {
		var asked HTTPS
		var sent []byte
		for _, exchange := range cassette.Exchanges {
			switch {
			case strings.HasSuffix(exchange.URL.Path, "/enableHttps"):
				sent = exchange.Request
			case strings.HasSuffix(exchange.URL.Path, "/disableHttps"):
				asked = HTTPS{Off: true}
			case strings.Contains(exchange.URL.Path, "/frontendEndpoints/") && exchange.Method == http.MethodGet:
				c, err := readCertificate(exchange.Response)
				if err != nil {
					t.Fatal(err)
				}
				seen[fmt.Sprint(c.status(), ", in flight: ", c.inFlight())] = true
				if sent != nil {
					// The call that we would make for what Azure shows is the one that was recorded.
					_, body, err := c.action()
					wrap := func(b []byte) map[string][]string { return leaves(fmt.Appendf(nil, `{"properties": %s}`, b)) }
					if err != nil || !reflect.DeepEqual(wrap(body), wrap(sent)) {
						t.Errorf("%s: we would send %s, and not %s (error: %v)", cassette.Name, body, sent, err)
					}
					asked, sent = c.HTTPS, nil
				}
				if !c.becomes(asked) {
					t.Errorf("%s: %s reads as %s, want %s", cassette.Name, c.status(), c.text(), asked.text())
				}
			}
		}
	}
	want := []string{
		"Disabled, in flight: false", "Disabling (DeletingCertificate), in flight: true", "Enabled (CertificateDeployed), in flight: false",
		"Enabling (DeployingCertificate), in flight: true", "Enabling (ImportingUserProvidedCertificate), in flight: true",
	}
	if got := slices.Sorted(maps.Keys(seen)); !slices.Equal(got, want) {
		t.Errorf("states = %q", got)
	}
}
