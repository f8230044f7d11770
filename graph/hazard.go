package graph

import (
	"fmt"
	"strings"
)

// HazardKind is a kind of harm that a caller must allow before it is done.
type HazardKind string

const (
	// TrafficGap means that some requests fail or go elsewhere for a moment.
	TrafficGap HazardKind = "TrafficGap"
	// Outage means that requests fail until something is built or filled again.
	Outage HazardKind = "Outage"
	// AddressLoss means that a DNS name or address goes while it may have users.
	AddressLoss HazardKind = "AddressLoss"
	// Exposure means that a host behind a firewall is served without it.
	Exposure HazardKind = "Exposure"
	// Takeover means that the plan changes or shadows what another owner set up.
	Takeover HazardKind = "Takeover"
	// MassDelete means that a large share of the objects is removed.
	MassDelete HazardKind = "MassDelete"
	// SkippedWait means that the caller chose to go on without a wait.
	SkippedWait HazardKind = "SkippedWait"
)

// Known reports whether k is one of this package's kinds.
func (k HazardKind) Known() bool {
	switch k {
	case TrafficGap, Outage, AddressLoss, Exposure, Takeover, MassDelete, SkippedWait:
		return true
	}
	return false
}

// Hazard is one harm, with the objects and the requests that it touches. No
// hosts, or no paths, means all that the objects serve.
type Hazard struct {
	Kind    HazardKind `json:"kind"`
	Objects []ID       `json:"objects"`
	Hosts   []string   `json:"hosts,omitempty"`
	Paths   []string   `json:"paths,omitempty"`
	Reason  string     `json:"reason"`
}

func (h Hazard) String() string {
	text := fmt.Sprintf("%s on %s: %s", h.Kind, joinIDs(h.Objects), h.Reason)
	if len(h.Hosts) > 0 {
		text += "; hosts " + strings.Join(h.Hosts, ", ")
	}
	if len(h.Paths) > 0 {
		text += "; paths " + strings.Join(h.Paths, ", ")
	}
	return text
}

func joinIDs(ids []ID) string {
	names := make([]string, len(ids))
	for i, id := range ids {
		names[i] = string(id)
	}
	return strings.Join(names, ", ")
}
