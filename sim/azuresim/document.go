package azuresim

import (
	"encoding/json"
	"maps"
	"strings"
)

// A document is a JSON object. Its getters take a path of keys, and give the
// zero value for anything missing or of another type. Once stored, a document
// is never changed, so the API, operations and the edge can share it.
type document map[string]any

func parseDocument(body []byte) (document, *failure) {
	var d document
	if len(body) > 0 {
		if err := json.Unmarshal(body, &d); err != nil {
			return nil, refuse(400, "InvalidRequestContent", "The request content was invalid and could not be deserialized: '%v'.", err)
		}
	}
	if d == nil {
		d = document{}
	}
	return d, nil
}

func asDocument(v any) document {
	if d, ok := v.(document); ok {
		return d
	}
	m, _ := v.(map[string]any)
	return m
}

func (d document) get(path ...string) any {
	var v any = d
	for _, key := range path {
		v = asDocument(v)[key]
	}
	return v
}

func (d document) props() document { return d.at("properties") }

func (d document) at(path ...string) document { return asDocument(d.get(path...)) }

func (d document) text(path ...string) string {
	s, _ := d.get(path...).(string)
	return s
}

func (d document) number(path ...string) int {
	n, _ := d.get(path...).(float64)
	return int(n)
}

func (d document) list(path ...string) []any {
	l, _ := d.get(path...).([]any)
	return l
}

func (d document) each(path ...string) []document {
	items := d.list(path...)
	docs := make([]document, len(items))
	for i, v := range items {
		docs[i] = asDocument(v)
	}
	return docs
}

func (d document) texts(path ...string) []string {
	items := d.list(path...)
	texts := make([]string, len(items))
	for i, v := range items {
		texts[i], _ = v.(string)
	}
	return texts
}

// ref returns the key of the object that a reference names.
func (d document) ref(path ...string) string { return strings.ToLower(d.at(path...).text("id")) }

func (d document) refs(path ...string) []string {
	var keys []string
	for _, item := range d.list(path...) {
		keys = append(keys, asDocument(item).ref())
	}
	return keys
}

func (d document) enabled() bool { return d.text("enabledState") == "Enabled" }

func (d document) clone() document { return asDocument(cloneValue(d)) }

// cloneValue makes every object a plain map, so that clones compare equal.
func cloneValue(v any) any {
	if items, ok := v.([]any); ok {
		clone := make([]any, len(items))
		for i, item := range items {
			clone[i] = cloneValue(item)
		}
		return clone
	}
	d := asDocument(v)
	if d == nil {
		return v
	}
	clone := make(map[string]any, len(d))
	for key, value := range d {
		clone[key] = cloneValue(value)
	}
	return clone
}

// with returns a copy in which one property has another value.
func (d document) with(property string, value any) document {
	next := d.clone()
	next.props()[property] = value
	return next
}

// without returns a shallow copy that lacks a key.
func (d document) without(key string) document {
	next := maps.Clone(d)
	delete(next, key)
	return next
}

// merge applies a PATCH. What is left out stays, null clears, and objects
// merge, but for tags and TLS settings, which are replaced whole.
func (d document) merge(patch document) {
	for key, value := range patch {
		old, changes := d.at(key), asDocument(value)
		items, isList := value.([]any)
		switch {
		case key == "customDomains" && isList && len(items) == 0:
			// The service takes this for "no change"; only null detaches them all.
		case old != nil && changes != nil && key != "tags" && key != "tlsSettings":
			old.merge(changes)
		default:
			d[key] = value
		}
	}
}

// walk calls visit for every member of every object, innermost first.
func walk(v any, visit func(d document, key string)) {
	if items, ok := v.([]any); ok {
		for _, item := range items {
			walk(item, visit)
		}
	}
	d := asDocument(v)
	for key, value := range d {
		walk(value, visit)
		visit(d, key)
	}
}

// encode cannot fail, since documents hold only what JSON can.
func encode(v any) []byte {
	text, err := json.Marshal(v)
	if err != nil {
		panic(err)
	}
	return text
}
