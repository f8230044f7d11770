// Package arm speaks to Azure Resource Manager in JSON documents: it lists, reads and
// writes objects, follows operations to their end, and keeps the fields that the SDK's
// types would drop. The SDK supplies the pipeline, and package retry the only retries.
package arm

import (
	"fmt"
	"net/url"
	"strings"
	"unicode"
	"unicode/utf8"
)

// The versions that armcdn, armfrontdoor and armdns send, and whose models callers encode.
const (
	cdnVersion     = "2024-02-01"
	networkVersion = "2025-10-01"
	dnsVersion     = "2018-05-01"
	groupsVersion  = "2021-04-01"
)

// abortVersion has the abort of a migration, which armcdn's lacks.
const abortVersion = "2025-12-01"

// ID is an ARM ID. The service changes the case of its segments, so compare by Key.
type ID string

// GroupID returns the ID of a resource group.
func GroupID(subscription, group string) ID {
	return ID("").Child("subscriptions", subscription).Child("resourceGroups", group)
}

// Provider returns the ID of a top-level object in the group id.
func (id ID) Provider(namespace, collection, name string) ID {
	return id.Child("providers", namespace).Child(collection, name)
}

// Child returns the ID of an object under id. A name with a slash stays one segment, which
// no request accepts.
func (id ID) Child(collection, name string) ID {
	return id + ID("/"+strings.ReplaceAll(collection, "/", "%2F")+"/"+strings.ReplaceAll(name, "/", "%2F"))
}

// Name returns the last segment.
func (id ID) Name() string { return string(id[strings.LastIndexByte(string(id), '/')+1:]) }

// collection returns the segment before the last, in lower case.
func (id ID) collection() string {
	return ID(strings.TrimSuffix(id.Key(), "/"+ID(id.Key()).Name())).Name()
}

// Parent returns the object that holds id, which for a top-level object is its group.
func (id ID) Parent() ID {
	parts := strings.Split(string(id), "/")
	n := max(len(parts)-2, 0)
	if n >= 2 && strings.EqualFold(parts[n-2], "providers") {
		n -= 2
	}
	return ID(strings.Join(parts[:n], "/"))
}

// Key returns the ID in lower case, for maps and comparing.
func (id ID) Key() string { return strings.ToLower(string(id)) }

// locate returns the escaped path and the query of id, followed by the segments of below.
func (id ID) locate(below ...string) (string, error) {
	rest, rooted := strings.CutPrefix(string(id), "/")
	parts := strings.Split(rest, "/")
	if !rooted || len(parts)%2 != 0 || !strings.EqualFold(parts[0], "subscriptions") {
		return "", fmt.Errorf("%q is not an ARM ID", id)
	}
	for _, path := range below {
		parts = append(parts, strings.Split(path, "/")...)
	}
	var path strings.Builder
	namespace := ""
	for i, part := range parts {
		if !validSegment(part) {
			return "", fmt.Errorf("%q is not a valid name, in %q", part, "/"+strings.Join(parts, "/"))
		}
		if i%2 == 1 && strings.EqualFold(parts[i-1], "providers") {
			namespace = part
			if i+1 < len(parts) && strings.EqualFold(parts[i+1], "dnsZones") {
				namespace += "/dnsZones"
			}
		}
		// A wildcard record's name goes as armdns sends it.
		path.WriteString("/" + strings.ReplaceAll(url.PathEscape(part), "%2A", "*"))
	}
	version, known := map[string]string{
		"": groupsVersion, "microsoft.cdn": cdnVersion, "microsoft.network": networkVersion, "microsoft.network/dnszones": dnsVersion,
	}[strings.ToLower(namespace)]
	if strings.EqualFold(namespace, "microsoft.cdn") && len(below) > 0 && parts[len(parts)-1] == "migrationAbort" {
		version = abortVersion
	}
	if !known {
		return "", fmt.Errorf("no API version is known for %q, in %q", namespace, id)
	}
	return path.String() + "?api-version=" + version, nil
}

func validSegment(s string) bool {
	return s != "" && s != "." && s != ".." && utf8.ValidString(s) &&
		!strings.ContainsAny(s, `/?#%\`) && !strings.ContainsFunc(s, unicode.IsControl)
}
