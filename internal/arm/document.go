package arm

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
)

// object is a JSON object. Its numbers are json.Number, and so go back as they came.
type object = map[string]any

// readOnly lists the members that only the service sets, by the path of the object that has
// them. Arrays are left out of paths, and "*" stands for any path outside tags.
var readOnly = map[string][]string{
	"":  {"id", "name", "type", "kind", "systemData", "etag"},
	"*": {"provisioningState", "deploymentStatus", "resourceState", "isActive", "principalId", "customHttpsProvisioningState", "customHttpsProvisioningSubstate"},

	".identity": {"tenantId"},
	".properties": {
		"profileName", "endpointName", "originGroupName", "ruleSetName", "frontDoorId", "cName", "rulesEngines",
		"domainValidationState", "validationProperties", "frontendEndpointLinks", "routingRuleLinks", "securityPolicyLinks",
	},
	".properties.frontendendpoints.properties":     {"customHttpsConfiguration"},
	".properties.backendpools.properties.backends": {"privateEndpointStatus"},
	".properties.parameters":                       {"subject", "subjectAlternativeNames", "certificateAuthority", "expirationDate", "thumbprint"},
	".properties.sharedprivatelinkresource":        {"status"},
}

func decode(document []byte) (object, error) {
	if len(bytes.TrimSpace(document)) == 0 {
		return object{}, nil
	}
	var o object
	if !json.Valid(document) {
		return nil, json.Unmarshal(document, &o)
	}
	decoder := json.NewDecoder(bytes.NewReader(document))
	decoder.UseNumber()
	err := decoder.Decode(&o)
	return o, err
}

// member finds a member without case: keys can be IDs or tag names.
func member(o object, name string) (key string, found bool) {
	if _, found = o[name]; found {
		return name, true
	}
	for key := range o {
		if strings.EqualFold(key, name) {
			return key, true
		}
	}
	return "", false
}

func isReadOnly(path, name string) bool {
	is := func(other string) bool { return strings.EqualFold(name, other) }
	if strings.HasPrefix(path, ".identity.userassignedidentities.") {
		return true
	}
	return path != ".tags" && (slices.ContainsFunc(readOnly[path], is) || slices.ContainsFunc(readOnly["*"], is))
}

// writable reduces a document from the service to what a PUT may hold. It changes live.
func writable(live object) object {
	kind, _ := live["type"].(string)
	id, _ := live["id"].(string)
	is := func(collection string) bool {
		return strings.EqualFold(ID(kind).Name(), collection) || ID(id).collection() == collection
	}
	properties, _ := live["properties"].(object)
	if is("afdendpoints") {
		delete(properties, "hostName")
	}
	if !is("customdomains") {
		delete(properties, "extendedProperties")
	}
	if parameters, _ := properties["parameters"].(object); parameters["useLatestVersion"] == true {
		delete(parameters, "secretVersion") // resolved by the service
	}
	prune("", live, true)
	return live
}

// prune drops read-only members, and null ones if asked. It reports whether the value is as
// good as null, like {"id":null}: sent back as {}, that would be refused.
func prune(path string, value any, nulls bool) (null bool) {
	switch value := value.(type) {
	case []any:
		for _, element := range value {
			prune(path, element, nulls)
		}
	case object:
		for name, v := range value {
			if isReadOnly(path, name) {
				delete(value, name)
			} else if prune(path+"."+strings.ToLower(name), v, nulls) && nulls {
				delete(value, name)
				null = true
			}
		}
		return null && len(value) == 0
	}
	return value == nil
}

// shows reports whether live has all that body sets and, if whole, nothing more.
func shows(live, body []byte, whole bool) bool {
	have, err := decode(live)
	if err != nil {
		return false
	}
	want, err := decode(body)
	if err != nil {
		return false
	}
	prune("", want, false)
	return covers("", writable(have), want) && (!whole || covers("", want, have)) && (whole || want["tags"] == nil || covers("", want["tags"], have["tags"]))
}

// covers reports whether have holds every value of want. Null, absent and empty are the same.
func covers(name string, have, want any) bool {
	switch want := want.(type) {
	case nil:
		return empty(have)
	case object:
		o, _ := have.(object)
		for name, v := range want {
			if key, _ := member(o, name); !covers(name, o[key], v) {
				return false
			}
		}
		return o != nil || empty(want)
	case []any:
		list, _ := have.([]any)
		return slices.EqualFunc(list, want, func(a, b any) bool { return covers(name, a, b) })
	case string:
		text, ok := have.(string)
		return ok && (text == want || (name == "id" || name == "location") && strings.EqualFold(text, want))
	}
	return have == want
}

func empty(value any) bool {
	switch value := value.(type) {
	case []any:
		return len(value) == 0
	case object:
		return len(value) == 0
	}
	return value == nil
}

// Digest stands for a document's writable properties, whatever the order of their lists.
func Digest(document []byte) (string, error) {
	live, err := decode(document)
	if err != nil {
		return "", err
	}
	sum := sha256.Sum256([]byte(unordered(writable(live)["properties"])))
	return hex.EncodeToString(sum[:8]), nil
}

func unordered(value any) string {
	var parts []string
	switch value := value.(type) {
	case []any:
		for _, element := range value {
			parts = append(parts, unordered(element))
		}
	case object:
		for name, v := range value {
			parts = append(parts, name+":"+unordered(v))
		}
	default:
		return fmt.Sprint(value)
	}
	slices.Sort(parts)
	return fmt.Sprint(len(parts), parts)
}
