package provider_test

import (
	"encoding/json"
	"slices"
	"testing"
	"time"

	"github.com/interlock/interlock/provider"
)

var host = provider.Reference(provider.Ref{Provider: "elb", Kind: "balancer", Name: "web", Output: "host"})

func survives[T comparable](t *testing.T, value T, want string) {
	t.Helper()
	data, err := json.Marshal(value)
	if err != nil || string(data) != want {
		t.Errorf("%v encodes as %s, %v; want %s", value, data, err, want)
	}
	var back T
	if err := json.Unmarshal([]byte(" "+want), &back); err != nil || back != value {
		t.Errorf("%s decodes as %v, %v; want %v", want, back, err, value)
	}
}

func TestValuesAndDurationsSurviveJSON(t *testing.T) {
	survives(t, provider.Value{}, `""`)
	survives(t, provider.Literal(`{"name":"web"}`), `"{\"name\":\"web\"}"`)
	survives(t, provider.Literal("text").In("west"), `"text"`)
	survives(t, host.In("west"), `{"provider":"west","kind":"balancer","name":"web","output":"host"}`)
	survives(t, provider.Duration(0), `"0s"`)
	survives(t, provider.Duration(90*time.Second+time.Nanosecond), `"1m30.000000001s"`)
}

func TestMalformedJSONNeverReadsAsUnset(t *testing.T) {
	for _, text := range []string{`{}`, `{"nmae":"web"}`, `7`, `["web"]`} {
		if err := json.Unmarshal([]byte(text), new(provider.Value)); err == nil {
			t.Errorf("%s is a Value", text)
		}
	}
	for _, text := range []string{`30`, `"30"`, `""`, `"soon"`} {
		if err := json.Unmarshal([]byte(text), new(provider.Duration)); err == nil {
			t.Errorf("%s is a Duration", text)
		}
	}
}

func TestDecodingALiteralDropsAnEarlierReference(t *testing.T) {
	value := host
	if err := json.Unmarshal([]byte(`"text"`), &value); err != nil || !value.Equal(provider.Literal("text")) {
		t.Errorf("value = %v, %v", value, err)
	}
}

func TestAnUnknownValueAlwaysDiffers(t *testing.T) {
	for _, c := range []struct {
		value provider.Resolved
		want  []provider.Diff
	}{
		{provider.Resolved{Text: "a", Known: true}, nil},
		{provider.Resolved{Text: "b", Known: true}, []provider.Diff{{Field: "Host", From: "a", To: "b"}}},
		{provider.Resolved{Text: "a"}, []provider.Diff{{Field: "Host", From: "a", To: "a", Kind: provider.Unknown}}},
	} {
		if got := c.value.Diff("Host", "a"); !slices.Equal(got, c.want) {
			t.Errorf("diff of %+v = %v, want %v", c.value, got, c.want)
		}
	}
}
