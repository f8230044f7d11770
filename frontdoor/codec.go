package frontdoor

import (
	"encoding/json"
	"fmt"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/cdn/armcdn/v2"

	"github.com/interlock/interlock/frontdoor/internal/val"
	"github.com/interlock/interlock/graph"
)

// Each kind has three functions. normal gives the one form in which two objects that mean
// the same are equal: settings only, with no name, tags, ownership or children. wire encodes
// a normal form, with a null for what is unset, since a PATCH would leave an omitted field
// alone. read decodes the service's document to a normal form, taking an absent field as the
// service's default, which is not always ours.

const globalLocation = "Global"

func decodeModel[T any](kind graph.Kind, document []byte) (T, error) {
	var model T
	if err := json.Unmarshal(document, &model); err != nil {
		return model, fmt.Errorf("reading the %s: %w", kind, err)
	}
	return model, nil
}

func enabledIf(on bool) *armcdn.EnabledState {
	return val.EnumIf(on, armcdn.EnabledStateEnabled, armcdn.EnabledStateDisabled)
}

// wireReference encodes no ID as null. The service refuses {}.
func wireReference(id string) *armcdn.ResourceReference {
	if id == "" {
		return azcore.NullValue[*armcdn.ResourceReference]()
	}
	return &armcdn.ResourceReference{ID: &id}
}

func readReference(r *armcdn.ResourceReference) string { return val.OrZero(val.OrZero(r).ID) }

func wireLink(l links, kind graph.Kind, name string) *armcdn.ResourceReference {
	if name == "" {
		return wireReference("")
	}
	return wireReference(l.id(kind, name))
}

func readLink(l links, kind graph.Kind, r *armcdn.ResourceReference) string {
	if id := readReference(r); id != "" {
		return l.label(kind, id)
	}
	return ""
}

func wireHostLinks(l links, kind graph.Kind, names []string) []*armcdn.ActivatedResourceReference {
	return val.Map(names, func(name string) *armcdn.ActivatedResourceReference {
		return &armcdn.ActivatedResourceReference{ID: new(l.id(kind, name))}
	})
}
