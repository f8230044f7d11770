package provider

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/interlock/interlock/graph"
)

// Output names something that the cloud decides about an object, such as its ARN.
type Output string

// Outputs holds one object's outputs.
type Outputs map[Output]string

// Secret is the name of a secret. The stack's configuration resolves it, so the
// value is in no Spec or plan.
type Secret string

// Ref names an output of an object of the same stack.
type Ref struct {
	Provider string     `json:"provider"`
	Kind     graph.Kind `json:"kind"`
	Name     string     `json:"name"`
	Output   Output     `json:"output"`
}

// Key is the object that r names.
func (r Ref) Key() graph.Key { return graph.Key{Kind: r.Kind, Name: r.Name} }

func (r Ref) String() string {
	return fmt.Sprintf("%s of %s/%s/%s", r.Output, r.Provider, r.Kind, r.Name)
}

// Value is a literal or a reference. In JSON it is a string, or the object of a [Ref].
type Value struct {
	text string
	ref  Ref
}

// Literal is a value that the caller knows.
func Literal(text string) Value { return Value{text: text} }

// Reference is a value that another object decides.
func Reference(ref Ref) Value { return Value{ref: ref} }

// In points a reference at the provider of that name. A literal stays as it is.
func (v Value) In(provider string) Value {
	if _, ok := v.Ref(); ok {
		v.ref.Provider = provider
	}
	return v
}

// Ref returns the reference, if v is one.
func (v Value) Ref() (Ref, bool) { return v.ref, v.ref != Ref{} }

// IsZero reports whether v is unset.
func (v Value) IsZero() bool { return v == Value{} }

// Equal reports whether both are the same literal or the same reference.
func (v Value) Equal(other Value) bool { return v == other }

// String is the literal's text, or a description of the reference.
func (v Value) String() string {
	if ref, ok := v.Ref(); ok {
		return ref.String()
	}
	return v.text
}

// MarshalJSON implements [json.Marshaler].
func (v Value) MarshalJSON() ([]byte, error) {
	if ref, ok := v.Ref(); ok {
		return json.Marshal(ref)
	}
	return json.Marshal(v.text)
}

// UnmarshalJSON implements [json.Unmarshaler].
func (v *Value) UnmarshalJSON(data []byte) error {
	*v = Value{}
	if !bytes.HasPrefix(data, []byte("{")) {
		return json.Unmarshal(data, &v.text)
	}
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&v.ref); err != nil {
		return err
	}
	if v.ref == (Ref{}) {
		return errors.New("the reference is empty; give its provider, kind, name and output")
	}
	return nil
}

// Resolved is a value as far as it is known when planning.
type Resolved struct {
	// Text is the value if Known, and else a description of the reference.
	Text  string
	Known bool
	// Needs belong to every state that holds the value.
	Needs []graph.Need
}

// Diff returns the change from a field's live text to r, or nothing if there is none.
func (r Resolved) Diff(field, live string) []Diff {
	switch {
	case !r.Known:
		return []Diff{{Field: field, From: live, To: r.Text, Kind: Unknown}}
	case r.Text != live:
		return []Diff{{Field: field, From: live, To: r.Text}}
	}
	return nil
}

// Duration is a [time.Duration] that reads and writes as text: "30s".
type Duration time.Duration

func (d Duration) String() string { return time.Duration(d).String() }

// MarshalText implements [encoding.TextMarshaler].
func (d Duration) MarshalText() ([]byte, error) { return []byte(d.String()), nil }

// UnmarshalText implements [encoding.TextUnmarshaler].
func (d *Duration) UnmarshalText(text []byte) error {
	parsed, err := time.ParseDuration(string(text))
	*d = Duration(parsed)
	return err
}
