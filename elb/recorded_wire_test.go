package elb_test

import (
	"bytes"
	"context"
	"encoding/xml"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
)

var dummyKeys = aws.CredentialsProviderFunc(func(context.Context) (aws.Credentials, error) {
	return aws.Credentials{AccessKeyID: "dummy", SecretAccessKey: "dummy"}, nil
})

// document is an object as CloudFormation reads it back. Most of its names are also the wire's.
type document map[string]any

func (d document) text(key string) string {
	text, _ := d[key].(string)
	return text
}

func (d document) list(key string) (items []document) {
	list, _ := d[key].([]any)
	for _, item := range list {
		items = append(items, item.(map[string]any))
	}
	return items
}

func (d document) with(more document) document {
	d = maps.Clone(d)
	maps.Copy(d, more)
	return d
}

// replay answers the SDK's reads from the live halves of pairs, and fails the test on any other call.
type replay struct {
	t     *testing.T
	pairs []*recordedPair
}

func (r replay) config() aws.Config {
	return aws.Config{Region: "us-east-1", Credentials: dummyKeys, HTTPClient: r}
}

func (r replay) Do(request *http.Request) (*http.Response, error) {
	body, err := io.ReadAll(request.Body)
	if err != nil {
		return nil, err
	}
	response := &http.Response{StatusCode: http.StatusOK, Header: http.Header{}, Body: io.NopCloser(strings.NewReader("{}"))}
	if request.Header.Get("X-Amz-Target") == "CertificateManager.ListCertificates" {
		return response, nil
	}
	params, err := url.ParseQuery(string(body))
	action, result := params.Get("Action"), r.answer(params)
	if err != nil || result == nil {
		r.t.Errorf("the recordings have no answer to %s", body)
		response.StatusCode = http.StatusBadRequest
		return response, nil
	}
	var reply bytes.Buffer
	writeXML(&reply, action+"Response", document{action + "Result": result})
	response.Body = io.NopCloser(&reply)
	return response, nil
}

func (r replay) answer(params url.Values) document {
	listener := params.Get("ListenerArn")
	switch params.Get("Action") {
	case "GetCallerIdentity":
		return document{"Account": "111111111111"}
	case "DescribeAccountLimits":
		return document{}
	case "DescribeLoadBalancers":
		return document{"LoadBalancers": r.each("LoadBalancer", "", wireBalancer)}
	case "DescribeTargetGroups":
		return document{"TargetGroups": r.each("TargetGroup", "", maps.Clone)}
	case "DescribeListeners":
		return document{"Listeners": r.each("Listener", params.Get("LoadBalancerArn"), maps.Clone)}
	case "DescribeRules":
		return document{"Rules": r.each("ListenerRule", listener, maps.Clone)}
	case "DescribeListenerCertificates":
		var all []document
		for _, c := range r.live(listener).list("Certificates") {
			all = append(all, c.with(document{"IsDefault": true}))
		}
		for _, entry := range r.each("ListenerCertificate", listener, maps.Clone) {
			all = append(all, entry.list("Certificates")...)
		}
		return document{"Certificates": all}
	case "DescribeLoadBalancerAttributes":
		return document{"Attributes": r.live(params.Get("LoadBalancerArn")).list("LoadBalancerAttributes")}
	case "DescribeTargetGroupAttributes":
		return document{"Attributes": r.live(params.Get("TargetGroupArn")).list("TargetGroupAttributes")}
	case "DescribeListenerAttributes":
		return document{"Attributes": r.live(listener).list("ListenerAttributes")}
	case "DescribeTargetHealth":
		var all []document
		for _, target := range r.live(params.Get("TargetGroupArn")).list("Targets") {
			all = append(all, document{"Target": target, "TargetHealth": document{"State": "healthy"}})
		}
		return document{"TargetHealthDescriptions": all}
	case "DescribeTags":
		var all []document
		for key := range params {
			if arn := params.Get(key); strings.HasPrefix(key, "ResourceArns.") {
				all = append(all, document{"ResourceArn": arn, "Tags": r.live(arn).list("Tags")})
			}
		}
		return document{"TagDescriptions": all}
	}
	return nil
}

func (r replay) each(kind, parent string, toWire func(document) document) (all []document) {
	for _, p := range r.pairs {
		if p.kind() == kind && (parent == "" || p.parent() == parent) {
			all = append(all, toWire(p.LiveRaw))
		}
	}
	return all
}

func (r replay) live(arn string) document {
	at := slices.IndexFunc(r.pairs, func(p *recordedPair) bool { return p.Resource.PhysicalID == arn })
	if at < 0 {
		r.t.Errorf("the recordings do not have %s", arn)
		return nil
	}
	return r.pairs[at].LiveRaw
}

// wireBalancer adds what CloudFormation leaves out or spells otherwise.
func wireBalancer(live document) document {
	var zones []document
	for i, mapping := range live.list("SubnetMappings") {
		zones = append(zones, mapping.with(document{"ZoneName": fmt.Sprintf("us-east-1%c", 'a'+i)}))
	}
	return live.with(document{
		"AvailabilityZones": zones, "CanonicalHostedZoneId": live["CanonicalHostedZoneID"], "State": document{"Code": "active"}, "VpcId": recordedVPC,
	})
}

// writeXML follows the Query protocol, in which a list's items are each a member.
func writeXML(out *bytes.Buffer, name string, value any) {
	if value == nil {
		return
	}
	out.WriteString("<" + name + ">")
	switch v := value.(type) {
	case document:
		writeFields(out, v)
	case map[string]any:
		writeFields(out, v)
	case []document:
		writeMembers(out, v)
	case []any:
		writeMembers(out, v)
	default:
		_ = xml.EscapeText(out, fmt.Append(nil, v)) // a Buffer takes any write
	}
	out.WriteString("</" + name + ">")
}

func writeFields(out *bytes.Buffer, fields document) {
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		writeXML(out, name, fields[name])
	}
}

func writeMembers[T any](out *bytes.Buffer, items []T) {
	for _, item := range items {
		writeXML(out, "member", item)
	}
}
