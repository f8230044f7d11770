package awssim

import (
	"cmp"
	"net/url"
	"reflect"
	"strings"
)

// A wireEntry is an entry of a map. Its members are in lower case on the wire,
// but only exported fields can be decoded into.
type wireEntry struct {
	Key, Value string // in requests

	key   string // in replies
	value *string
}

var entriesAsMembers = strings.NewReplacer("Params.entry.", "Params.member.", ".key", ".Key", ".value", ".Value")

// withMaps has an operation read AuthenticationRequestExtraParams as a list.
func withMaps(run operation) operation {
	return func(c *Cloud, params url.Values) (reflect.Value, *failure) {
		renamed := make(url.Values, len(params)) // the log keeps the original
		for name, values := range params {
			if strings.Contains(name, ".AuthenticationRequestExtraParams.entry.") {
				name = entriesAsMembers.Replace(name)
			}
			renamed[name] = values
		}
		return run(c, renamed)
	}
}

func (c *Cloud) createGuardedListener(in createListenerInput) (*listenerList, *failure) {
	for _, a := range in.DefaultActions {
		if f := a.Type.checkProtocol(in.Protocol); f != nil {
			return nil, f
		}
	}
	return c.createListener(in)
}

// modifyGuardedListener lets a listener leave HTTPS only if no rule of it
// authenticates afterwards.
func (c *Cloud) modifyGuardedListener(in modifyListenerInput) (*listenerList, *failure) {
	l, f := c.findListener(in.ListenerArn)
	if f != nil {
		return nil, f
	}
	if f := cmp.Or(mapped(in.DefaultActions, wireAction.check)...); f != nil {
		return nil, f
	}
	after := mapped(in.DefaultActions, func(a wireAction) ActionType { return a.Type })
	for _, r := range l.allRules() {
		if !r.isDefault() || len(in.DefaultActions) == 0 {
			after = append(after, r.action.Auth.Type)
		}
	}
	for _, t := range after {
		if f := t.checkProtocol(cmp.Or(in.Protocol, l.protocol)); f != nil {
			return nil, f
		}
	}
	l.fallback.action.lendSecret(in.DefaultActions)
	return c.modifyListener(in)
}
