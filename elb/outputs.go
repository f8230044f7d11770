package elb

import (
	"strconv"

	"github.com/interlock/interlock/graph"
	"github.com/interlock/interlock/provider"
)

const (
	balancerKind    graph.Kind = "balancer"
	certificateKind graph.Kind = "certificate"
	groupKind       graph.Kind = "target-group"
	listenerKind    graph.Kind = "listener"
	entryKind       graph.Kind = "extra-certificate"
	ruleKind        graph.Kind = "rule"
)

const (
	arnOutput     provider.Output = "arn"
	dnsNameOutput provider.Output = "dnsName"
	zoneOutput    provider.Output = "hostedZoneId"
)

func balancerKey(name string) graph.Key    { return graph.Key{Kind: balancerKind, Name: name} }
func certificateKey(name string) graph.Key { return graph.Key{Kind: certificateKind, Name: name} }
func groupKey(name string) graph.Key       { return graph.Key{Kind: groupKind, Name: name} }

func listenerKey(balancer string, port int) graph.Key {
	return graph.Key{Kind: listenerKind, Name: balancer + ":" + strconv.Itoa(port)}
}

func ruleKey(listener graph.Key, name string) graph.Key {
	return graph.Key{Kind: ruleKind, Name: listener.Name + "/" + name}
}

func entryKey(listener graph.Key, label string) graph.Key {
	return graph.Key{Kind: entryKind, Name: listener.Name + "/" + label}
}

func output(key graph.Key, name provider.Output) provider.Value {
	return provider.Reference(provider.Ref{Provider: DefaultName, Kind: key.Kind, Name: key.Name, Output: name})
}

// DNSName refers to a balancer's host name. Like the other references, it works in
// another provider's Spec and with Result.Output. For a provider that does not
// have the default name, add .In(name).
func DNSName(balancer string) provider.Value { return output(balancerKey(balancer), dnsNameOutput) }

// HostedZoneID refers to the zone that an alias record needs beside [DNSName].
func HostedZoneID(balancer string) provider.Value { return output(balancerKey(balancer), zoneOutput) }

// LoadBalancerARN refers to a balancer's ARN.
func LoadBalancerARN(name string) provider.Value { return output(balancerKey(name), arnOutput) }

// TargetGroupARN refers to a group's ARN.
func TargetGroupARN(name string) provider.Value { return output(groupKey(name), arnOutput) }

// ListenerARN refers to a listener's ARN.
func ListenerARN(balancer string, port int) provider.Value {
	return output(listenerKey(balancer, port), arnOutput)
}

// ManagedCertificate refers to the ARN of one of the Spec's Certificates.
func ManagedCertificate(name string) provider.Value { return output(certificateKey(name), arnOutput) }

// ExistingCertificate names a certificate in ACM or IAM that the stack does not manage.
func ExistingCertificate(arn string) provider.Value { return provider.Literal(arn) }
