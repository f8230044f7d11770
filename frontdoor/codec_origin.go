package frontdoor

import (
	"cmp"
	"strings"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/cdn/armcdn/v2"

	"github.com/interlock/interlock/frontdoor/internal/val"
)

const (
	defaultProbeInterval = Duration(100 * time.Second)
	defaultLatency       = Duration(50 * time.Millisecond)
	defaultSamples       = 4
	defaultSuccesses     = 3
	defaultOriginWeight  = 1000
	// serviceOriginWeight is what an origin gets when it is made without one. Older ones read as null.
	serviceOriginWeight = 50
)

func (g OriginGroup) normal() OriginGroup {
	n := OriginGroup{
		SessionAffinity: g.SessionAffinity,
		Balancing: Balancing{
			Samples:   new(val.OrElse(g.Balancing.Samples, defaultSamples)),
			Successes: new(val.OrElse(g.Balancing.Successes, defaultSuccesses)),
			Latency:   new(val.OrElse(g.Balancing.Latency, defaultLatency)),
		},
	}
	if p := g.Probe; p != nil {
		n.Probe = &Probe{Path: cmp.Or(p.Path, "/"), Protocol: cmp.Or(p.Protocol, HTTPS), Get: p.Get, Interval: cmp.Or(p.Interval, defaultProbeInterval)}
	}
	if g.RestoreTime != nil {
		n.RestoreTime = new(*g.RestoreTime)
	}
	return n
}

func (g OriginGroup) wire(links) armcdn.AFDOriginGroup {
	properties := &armcdn.AFDOriginGroupProperties{
		HealthProbeSettings:  azcore.NullValue[*armcdn.HealthProbeParameters](),
		SessionAffinityState: enabledIf(g.SessionAffinity),
		LoadBalancingSettings: &armcdn.LoadBalancingSettingsParameters{
			SampleSize:                      new(int32(val.OrZero(g.Balancing.Samples))),
			SuccessfulSamplesRequired:       new(int32(val.OrZero(g.Balancing.Successes))),
			AdditionalLatencyInMilliseconds: val.Units(val.OrZero(g.Balancing.Latency), time.Millisecond),
		},
	}
	if p := g.Probe; p != nil {
		properties.HealthProbeSettings = &armcdn.HealthProbeParameters{
			ProbePath:              new(p.Path),
			ProbeProtocol:          val.EnumIf(p.Protocol == HTTP, armcdn.ProbeProtocolHTTP, armcdn.ProbeProtocolHTTPS),
			ProbeRequestType:       val.EnumIf(p.Get, armcdn.HealthProbeRequestTypeGET, armcdn.HealthProbeRequestTypeHEAD),
			ProbeIntervalInSeconds: val.Units(p.Interval, time.Second),
		}
	}
	if g.RestoreTime != nil {
		properties.TrafficRestorationTimeToHealedOrNewEndpointsInMinutes = val.Units(*g.RestoreTime, time.Minute)
	}
	return armcdn.AFDOriginGroup{Properties: properties}
}

func readOriginGroup(document []byte, _ links) (OriginGroup, error) {
	model, err := decodeModel[armcdn.AFDOriginGroup](groupKind, document)
	if err != nil {
		return OriginGroup{}, err
	}
	p := val.OrZero(model.Properties)
	balancing := val.OrZero(p.LoadBalancingSettings)
	g := OriginGroup{
		SessionAffinity: val.EnumIs(p.SessionAffinityState, armcdn.EnabledStateEnabled),
		Balancing: Balancing{
			Samples:   new(int(val.OrElse(balancing.SampleSize, defaultSamples))),
			Successes: new(int(val.OrElse(balancing.SuccessfulSamplesRequired, defaultSuccesses))),
			Latency:   new(val.FromUnits(val.OrZero(balancing.AdditionalLatencyInMilliseconds), time.Millisecond)),
		},
	}
	if probe := val.OrZero(p.HealthProbeSettings); probe != (armcdn.HealthProbeParameters{}) && !val.EnumIs(probe.ProbeProtocol, armcdn.ProbeProtocolNotSet) {
		g.Probe = &Probe{
			Path:     val.OrZero(probe.ProbePath),
			Protocol: val.EnumOf(val.OrZero(probe.ProbeProtocol), HTTP, HTTPS),
			Get:      val.EnumIs(probe.ProbeRequestType, armcdn.HealthProbeRequestTypeGET),
			Interval: val.FromUnits(val.OrZero(probe.ProbeIntervalInSeconds), time.Second),
		}
	}
	if minutes := p.TrafficRestorationTimeToHealedOrNewEndpointsInMinutes; minutes != nil {
		g.RestoreTime = new(val.FromUnits(*minutes, time.Minute))
	}
	return g.normal(), nil
}

func (o Origin) normal() Origin {
	n := Origin{
		Host: val.LowerLiteral(o.Host), HostHeader: val.LowerLiteral(o.HostHeader),
		HTTPPort: cmp.Or(o.HTTPPort, 80), HTTPSPort: cmp.Or(o.HTTPSPort, 443),
		Priority: cmp.Or(o.Priority, 1), Weight: cmp.Or(o.Weight, defaultOriginWeight),
		SkipCertificateNameCheck: o.SkipCertificateNameCheck, Disabled: o.Disabled,
	}
	if link := o.PrivateLink; link != nil {
		// ARM takes "East US" for "eastus".
		location := strings.ToLower(strings.ReplaceAll(link.Location, " ", ""))
		n.PrivateLink = &PrivateLink{TargetID: strings.ToLower(link.TargetID), Location: location, GroupID: link.GroupID, Message: link.Message}
	}
	return n
}

// wire takes an origin whose values are literals.
func (o Origin) wire(links) armcdn.AFDOrigin {
	properties := &armcdn.AFDOriginProperties{
		HostName:                    new(o.Host.String()),
		OriginHostHeader:            val.OrNull(o.HostHeader.String()),
		HTTPPort:                    new(int32(o.HTTPPort)),
		HTTPSPort:                   new(int32(o.HTTPSPort)),
		Priority:                    new(int32(o.Priority)),
		Weight:                      new(int32(o.Weight)),
		EnforceCertificateNameCheck: new(!o.SkipCertificateNameCheck),
		EnabledState:                enabledIf(!o.Disabled),
		SharedPrivateLinkResource:   azcore.NullValue[*armcdn.SharedPrivateLinkResourceProperties](),
	}
	if link := o.PrivateLink; link != nil {
		properties.SharedPrivateLinkResource = &armcdn.SharedPrivateLinkResourceProperties{
			PrivateLink: wireReference(link.TargetID), PrivateLinkLocation: new(link.Location),
			GroupID: val.OrNull(link.GroupID), RequestMessage: val.OrNull(link.Message),
		}
	}
	return armcdn.AFDOrigin{Properties: properties}
}

func readOrigin(document []byte, _ links) (Origin, error) {
	model, err := decodeModel[armcdn.AFDOrigin](originKind, document)
	if err != nil {
		return Origin{}, err
	}
	p := val.OrZero(model.Properties)
	o := Origin{
		Host: Host(val.OrZero(p.HostName)), HostHeader: Host(val.OrZero(p.OriginHostHeader)),
		HTTPPort: int(val.OrZero(p.HTTPPort)), HTTPSPort: int(val.OrZero(p.HTTPSPort)),
		Priority: int(val.OrZero(p.Priority)), Weight: int(val.OrElse(p.Weight, serviceOriginWeight)),
		SkipCertificateNameCheck: !val.OrElse(p.EnforceCertificateNameCheck, true),
		Disabled:                 val.EnumIs(p.EnabledState, armcdn.EnabledStateDisabled),
	}
	if link := val.OrZero(p.SharedPrivateLinkResource); readReference(link.PrivateLink) != "" {
		o.PrivateLink = &PrivateLink{
			TargetID: readReference(link.PrivateLink), Location: val.OrZero(link.PrivateLinkLocation),
			GroupID: val.OrZero(link.GroupID), Message: val.OrZero(link.RequestMessage),
		}
	}
	return o.normal(), nil
}
