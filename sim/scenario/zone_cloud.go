package scenario

import (
	"github.com/interlock/interlock/dns"
	"github.com/interlock/interlock/dns/azuredns"
	"github.com/interlock/interlock/dns/route53"
	"github.com/interlock/interlock/internal/audit"
	"github.com/interlock/interlock/sim/awssim"
	"github.com/interlock/interlock/sim/azuresim"
)

func hostedZone(cloud *awssim.Cloud, name string) (open func(*audit.Log) dns.Zone, records func() []dns.Record) {
	id := cloud.AddHostedZone(name)
	open = func(calls *audit.Log) dns.Zone { return route53.NewZone(calls.AWS(cloud.Config()), name, id, nil) }
	return open, func() (records []dns.Record) {
		for _, r := range cloud.DNSRecords() {
			if r.Zone == name {
				records = append(records, dns.Record{
					Name: r.Name, Type: dns.Type(r.Type), TTL: r.TTL, Values: r.Values,
					Alias: dns.Alias{DNSName: r.Alias}, Variant: r.SetIdentifier,
				})
			}
		}
		return records
	}
}

func azureZone(cloud *azuresim.Cloud, name string) (open func(*audit.Log) dns.Zone, records func() []dns.Record) {
	id := cloud.AddDNSZone(name)
	open = func(calls *audit.Log) dns.Zone {
		return azuredns.NewZone(id, cloud.Credential(), &azuredns.Options{Client: calls.ARM(cloud.ClientOptions())})
	}
	return open, func() (records []dns.Record) {
		for _, r := range cloud.DNSRecords() {
			if r.Zone == name {
				records = append(records, dns.Record{
					Name: r.Name, Type: dns.Type(r.Type), TTL: r.TTL, Values: r.Values,
					Alias: dns.Alias{ResourceID: r.TargetResource}, Marker: r.Metadata[markerKey],
				})
			}
		}
		return records
	}
}
