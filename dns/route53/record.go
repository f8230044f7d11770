package route53

import (
	"net/netip"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/route53/types"

	"github.com/interlock/interlock/dns"
)

// decode gives every spelling of a record set the same form.
func decode(set types.ResourceRecordSet) dns.Record {
	r := dns.Record{
		Name: decodeName(aws.ToString(set.Name)), Type: dns.Type(set.Type),
		TTL: time.Duration(aws.ToInt64(set.TTL)) * time.Second, Variant: variant(set),
	}
	if target := set.AliasTarget; target != nil {
		r.Alias = dns.Alias{DNSName: aliasName(target), HostedZoneID: aws.ToString(target.HostedZoneId), EvaluateHealth: target.EvaluateTargetHealth}
	}
	for _, value := range set.ResourceRecords {
		r.Values = append(r.Values, decodeValue(r.Type, aws.ToString(value.Value)))
	}
	return r
}

// aliasName drops the prefix that the console puts before the name of a balancer.
func aliasName(target *types.AliasTarget) string {
	return strings.TrimPrefix(decodeName(aws.ToString(target.DNSName)), "dualstack.")
}

func variant(set types.ResourceRecordSet) string {
	switch {
	case aws.ToString(set.SetIdentifier) != "":
		return *set.SetIdentifier
	case aws.ToString(set.TrafficPolicyInstanceId) != "":
		return "traffic policy instance " + *set.TrafficPolicyInstanceId
	case aws.ToString(set.HealthCheckId) != "":
		return "health check " + *set.HealthCheckId
	}
	return ""
}

func decodeValue(kind dns.Type, value string) string {
	switch kind {
	case dns.TXT:
		return decodeText(value)
	case dns.CNAME, dns.NS:
		return decodeName(value)
	case dns.AAAA:
		if address, err := netip.ParseAddr(value); err == nil {
			return address.String()
		}
	}
	return value
}

// encode spells a record for Route 53. What it shares with the set that it replaces keeps
// that set's spelling, since "dualstack." and the split of a text show in answers.
func encode(r dns.Record, old types.ResourceRecordSet) *types.ResourceRecordSet {
	name := escapeName(r.Name)
	if rest, wildcard := strings.CutPrefix(name, `\052.`); wildcard {
		name = "*." + rest
	}
	set := &types.ResourceRecordSet{Name: &name, Type: types.RRType(r.Type)}
	if r.Alias != (dns.Alias{}) {
		set.AliasTarget = &types.AliasTarget{
			DNSName: aws.String(escapeName(r.Alias.DNSName)), HostedZoneId: &r.Alias.HostedZoneID, EvaluateTargetHealth: r.Alias.EvaluateHealth,
		}
		if old.AliasTarget != nil && aliasName(old.AliasTarget) == r.Alias.DNSName {
			set.AliasTarget.DNSName = old.AliasTarget.DNSName
		}
		return set
	}
	set.TTL = aws.Int64(int64(r.TTL / time.Second))
	spare := slices.Clone(old.ResourceRecords)
	for _, value := range r.Values {
		spelled := types.ResourceRecord{Value: aws.String(encodeValue(r.Type, value))}
		if at := slices.IndexFunc(spare, func(v types.ResourceRecord) bool { return decodeValue(r.Type, aws.ToString(v.Value)) == value }); at >= 0 {
			spelled = spare[at]
			spare = slices.Delete(spare, at, at+1)
		}
		set.ResourceRecords = append(set.ResourceRecords, spelled)
	}
	return set
}

func encodeValue(kind dns.Type, value string) string {
	switch kind {
	case dns.TXT:
		return encodeText(value)
	case dns.CNAME, dns.NS:
		return escapeName(value)
	}
	return value
}
