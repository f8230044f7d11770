package specfile

import (
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/interlock/interlock/elb"
	"github.com/interlock/interlock/frontdoor"
	"github.com/interlock/interlock/frontdoor/classic"
	"github.com/interlock/interlock/provider"
)

// Version is the format that this release reads and writes.
const Version = 1

// File is a stack, with a section for each of its providers.
type File struct {
	// Version is 1.
	Version int `json:"version"`
	// Stack is the name that marks what the stack owns, so it must not change.
	Stack string `json:"stack"`
	// Lock says where runs take turns: /DIRECTORY, s3://BUCKET/PREFIX or
	// https://ACCOUNT.blob.core.windows.net/CONTAINER/PREFIX.
	Lock string `json:"lock,omitempty"`
	// MassDeletePercent is the share of objects whose removal is a hazard. The default is 30.
	MassDeletePercent int `json:"massDeletePercent,omitempty"`
	// Zones lists the DNS zones in which the stack keeps the records of its hosts.
	Zones []Zone `json:"zones,omitempty"`

	// ELB, FrontDoor and Classic are each one section, or a list of sections that name their providers.
	ELB       []ELB       `json:"elb,omitempty"`
	FrontDoor []FrontDoor `json:"frontdoor,omitempty"`
	Classic   []Classic   `json:"classic,omitempty"`

	origin origin
}

// origin is where a File was read from. It is zero for one that a program made.
type origin struct {
	name      string
	root      *yaml.Node
	lookupEnv func(string) (string, bool)
}

// Zone is a DNS zone that exists, in one of the two clouds.
type Zone struct {
	// Route53 is the ID of a hosted zone, and Name its apex.
	Route53 string `json:"route53,omitempty"`
	Name    string `json:"name,omitempty"`
	// Azure is the resource ID of a zone in Azure DNS.
	Azure string `json:"azure,omitempty"`
	// Spread is how long a write takes to reach all of Azure's name servers. The default is a minute.
	Spread provider.Duration `json:"spread,omitempty"`
}

// ELB is the load balancers of one region.
type ELB struct {
	// Region is by default that of the AWS configuration.
	Region  string     `json:"region,omitempty"`
	Options ELBOptions `json:"options,omitzero"`
	elb.Spec
}

// ELBOptions is the part of [elb.Options] that is data.
type ELBOptions struct {
	SharedListeners     []string          `json:"sharedListeners,omitempty"`
	Propagation         provider.Duration `json:"propagation,omitempty"`
	HealthDeadline      provider.Duration `json:"healthDeadline,omitempty"`
	ProvisionDeadline   provider.Duration `json:"provisionDeadline,omitempty"`
	CertificateDeadline provider.Duration `json:"certificateDeadline,omitempty"`
	CallsPerSecond      int               `json:"callsPerSecond,omitempty"`
}

// Place is where in Azure a provider works.
type Place struct {
	// Subscription is by default that of the environment.
	Subscription string `json:"subscription,omitempty"`
	// ResourceGroup must exist, and is the default for what the section declares.
	ResourceGroup string `json:"resourceGroup"`
}

// FrontDoor is the Standard and Premium profiles of one subscription.
type FrontDoor struct {
	Place
	Options FrontDoorOptions `json:"options,omitzero"`
	frontdoor.Spec
}

// FrontDoorOptions is the part of [frontdoor.Options] that is data.
type FrontDoorOptions struct {
	ResourceGroups      []string                  `json:"resourceGroups,omitempty"`
	SharedProfiles      []frontdoor.SharedProfile `json:"sharedProfiles,omitempty"`
	Serial              bool                      `json:"serial,omitempty"`
	CertificateDeadline provider.Duration         `json:"certificateDeadline,omitempty"`
	Propagation         provider.Duration         `json:"propagation,omitempty"`
}

// Classic is the classic front doors of one subscription.
type Classic struct {
	Place
	Options ClassicOptions `json:"options,omitzero"`
	classic.Spec
}

// ClassicOptions is the part of [classic.Options] that is data.
type ClassicOptions struct {
	ResourceGroups      []string          `json:"resourceGroups,omitempty"`
	CertificateDeadline provider.Duration `json:"certificateDeadline,omitempty"`
	Propagation         provider.Duration `json:"propagation,omitempty"`
}

// Specs returns one for each provider of [File.Config], in the same order.
func (f *File) Specs() []provider.Spec {
	return slices.Concat(
		each(f.ELB, func(s ELB) provider.Spec { return s.Spec }),
		each(f.FrontDoor, func(s FrontDoor) provider.Spec { return s.Spec }),
		each(f.Classic, func(s Classic) provider.Spec { return s.Spec }),
	)
}

func each[From, To any](list []From, convert func(From) To) (converted []To) {
	for _, item := range list {
		converted = append(converted, convert(item))
	}
	return converted
}
