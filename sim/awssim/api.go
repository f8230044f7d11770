package awssim

import (
	"bytes"
	"fmt"
	"net/http"
	"net/url"
	"reflect"
	"strings"
)

// An api is a service that speaks the Query protocol.
type api struct {
	namespace  string
	operations map[string]operation
}

// An operation decodes a request, runs it under the lock and returns its result.
type operation func(*Cloud, url.Values) (reflect.Value, *failure)

func handle[In, Out any](run func(*Cloud, In) (*Out, *failure)) operation {
	return func(c *Cloud, params url.Values) (reflect.Value, *failure) {
		var in In
		if f := decodeQuery(params, reflect.ValueOf(&in)); f != nil {
			return reflect.Value{}, f
		}
		out, f := run(c, in)
		return reflect.ValueOf(out), f
	}
}

const elbVersion = "2015-12-01"

// apis is keyed by the Version parameter.
var apis = map[string]api{
	"2011-06-15": {"https://sts.amazonaws.com/doc/2011-06-15/", map[string]operation{
		"GetCallerIdentity": handle((*Cloud).getCallerIdentity),
	}},
	elbVersion: {"http://elasticloadbalancing.amazonaws.com/doc/2015-12-01/", map[string]operation{
		"CreateLoadBalancer":             handle((*Cloud).createBalancer),
		"DescribeLoadBalancers":          handle((*Cloud).describeBalancers),
		"DeleteLoadBalancer":             handle((*Cloud).deleteBalancer),
		"SetSubnets":                     handle((*Cloud).setSubnets),
		"SetSecurityGroups":              handle((*Cloud).setSecurityGroups),
		"SetIpAddressType":               handle((*Cloud).setAddressType),
		"DescribeLoadBalancerAttributes": handle((*Cloud).describeBalancerAttributes),
		"ModifyLoadBalancerAttributes":   handle((*Cloud).modifyBalancerAttributes),

		"CreateTargetGroup":             handle((*Cloud).createGroup),
		"DescribeTargetGroups":          handle((*Cloud).describeGroups),
		"ModifyTargetGroup":             handle((*Cloud).modifyGroup),
		"DeleteTargetGroup":             handle((*Cloud).deleteGroup),
		"DescribeTargetGroupAttributes": handle((*Cloud).describeGroupAttributes),
		"ModifyTargetGroupAttributes":   handle((*Cloud).modifyGroupAttributes),

		"RegisterTargets":      handle((*Cloud).registerTargets),
		"DeregisterTargets":    handle((*Cloud).deregisterTargets),
		"DescribeTargetHealth": handle((*Cloud).describeTargetHealth),

		"CreateListener":    handle((*Cloud).createListener),
		"DescribeListeners": handle((*Cloud).describeListeners),
		"ModifyListener":    handle((*Cloud).modifyListener),
		"DeleteListener":    handle((*Cloud).deleteListener),

		"CreateRule":        handle((*Cloud).createRule),
		"DescribeRules":     handle((*Cloud).describeRules),
		"ModifyRule":        handle((*Cloud).modifyRule),
		"SetRulePriorities": handle((*Cloud).setRulePriorities),
		"DeleteRule":        handle((*Cloud).deleteRule),

		"AddTags":      handle((*Cloud).addTags),
		"RemoveTags":   handle((*Cloud).removeTags),
		"DescribeTags": handle((*Cloud).describeTags),

		"DescribeAccountLimits": handle((*Cloud).describeLimits),
	}},
}

func isWrite(action string) bool {
	return !strings.HasPrefix(action, "Describe") && !strings.HasPrefix(action, "Get")
}

// dispatch runs a call that no fault has stopped.
func (c *Cloud) dispatch(call Call) (reflect.Value, *failure) {
	version := call.Params.Get("Version")
	run, ok := apis[version].operations[call.Action]
	if !ok {
		return reflect.Value{}, notSimulated("the action '%s' of API version '%s'", call.Action, version)
	}
	if version == elbVersion && !c.takeToken(call) {
		return reflect.Value{}, refuse("Throttling", "Rate exceeded").transientIf(true) // reported
	}
	return run(c, call.Params)
}

// A reply is an HTTP response.
type reply struct {
	status    int
	requestID string
	body      []byte
}

func encodeReply(call Call, serial int, result reflect.Value, f *failure) *reply {
	r := &reply{status: http.StatusOK, requestID: fmt.Sprintf("00000000-0000-4000-8000-%012x", serial)}
	namespace := apis[call.Params.Get("Version")].namespace
	var buf bytes.Buffer
	if f == nil {
		fmt.Fprintf(&buf, "<%sResponse xmlns=%q>", call.Action, namespace)
		encodeXML(&buf, call.Action+"Result", result)
		fmt.Fprintf(&buf, "<ResponseMetadata><RequestId>%s</RequestId></ResponseMetadata></%sResponse>", r.requestID, call.Action)
	} else {
		r.status = f.status
		detail := struct{ Type, Code, Message string }{"Sender", f.code, f.message}
		if f.status >= http.StatusInternalServerError {
			detail.Type = "Receiver"
		}
		fmt.Fprintf(&buf, "<ErrorResponse xmlns=%q>", namespace)
		encodeXML(&buf, "Error", reflect.ValueOf(detail))
		fmt.Fprintf(&buf, "<RequestId>%s</RequestId></ErrorResponse>", r.requestID)
	}
	r.body = buf.Bytes()
	return r
}

type callerIdentity struct{ Account, Arn, UserId string }

func (c *Cloud) getCallerIdentity(none) (*callerIdentity, *failure) {
	return &callerIdentity{c.opts.Account, "arn:aws:iam::" + c.opts.Account + ":user/awssim", "AIDAAWSSIM"}, nil
}
