package awssim

import (
	"bytes"
	"cmp"
	"encoding/xml"
	"fmt"
	"net/http"
	"net/url"
	"reflect"
	"strconv"
	"strings"
)

// The REST-XML protocol of Route 53.

const restPrefix = "/2013-04-01/"

// restRoutes gives the action, and the name of the ID in the path.
var restRoutes = map[string]struct{ action, id string }{
	"GET hostedzone/{}":        {"GetHostedZone", "Id"},
	"GET hostedzone/{}/rrset":  {"ListResourceRecordSets", "HostedZoneId"},
	"POST hostedzone/{}/rrset": {"ChangeResourceRecordSets", "HostedZoneId"},
	"GET change/{}":            {"GetChange", "Id"},
}

var restQueryNames = map[string]string{
	"name": "StartRecordName", "type": "StartRecordType", "identifier": "StartRecordIdentifier", "maxitems": "MaxItems",
}

// restListItems has the elements that are lists, and what their items are called.
var restListItems = map[string]string{"Changes": "Change", "ResourceRecords": "ResourceRecord"}

func readREST(req *http.Request, body []byte) (request, *failure) {
	in := request{api: route53API, params: url.Values{}}
	path := strings.Split(strings.TrimSuffix(strings.TrimPrefix(req.URL.Path, restPrefix), "/"), "/")
	var id string
	if len(path) > 1 {
		id, path[1] = path[1], "{}"
	}
	route, ok := restRoutes[req.Method+" "+strings.Join(path, "/")]
	if !ok {
		in.action = req.Method + " " + req.URL.Path
		if req.Method == http.MethodGet {
			in.action = "Get " + req.URL.Path // so that it counts as a read
		}
		return in, notSimulated("%s %s", req.Method, req.URL.Path)
	}
	in.action = route.action
	for key, values := range req.URL.Query() {
		in.params[cmp.Or(restQueryNames[key], key)] = values
	}
	if req.Method == http.MethodPost {
		var root element
		if err := xml.Unmarshal(body, &root); err != nil || root.XMLName != (xml.Name{Space: in.api.namespace, Local: in.action + "Request"}) {
			return in, refuse("InvalidInput", "Could not parse XML")
		}
		for _, child := range root.Children {
			child.flatten(child.XMLName.Local, in.params)
		}
	}
	in.params.Set(route.id, id)
	return in, nil
}

type element struct {
	XMLName  xml.Name
	Text     string    `xml:",chardata"`
	Children []element `xml:",any"`
}

func (e element) flatten(key string, into url.Values) {
	if len(e.Children) == 0 {
		into.Set(key, e.Text)
	}
	for i, child := range e.Children {
		step := child.XMLName.Local
		if step == restListItems[e.XMLName.Local] {
			step = "member." + strconv.Itoa(i+1)
		}
		child.flatten(key+"."+step, into)
	}
}

func encodeRESTReply(a *api, action, requestID string, result reflect.Value, f *failure) (string, []byte) {
	if f != nil {
		return encodeXMLError(a, requestID, f)
	}
	var buf bytes.Buffer
	fmt.Fprintf(&buf, "<%sResponse xmlns=%q>", action, a.namespace)
	encodeContent(&buf, "", result.Elem())
	fmt.Fprintf(&buf, "</%sResponse>", action)
	return "text/xml", buf.Bytes()
}
