package awssim

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"reflect"
	"strconv"
	"strings"
	"time"
)

// The JSON 1.1 protocol of ACM.

const targetHeader = "X-Amz-Target"

func readJSON(req *http.Request, body []byte) (request, *failure) {
	action, ok := strings.CutPrefix(req.Header.Get(targetHeader), "CertificateManager.")
	in := request{acmAPI, action, url.Values{}}
	if !ok {
		return in, notSimulated("the target '%s'", action)
	}
	decoder := json.NewDecoder(bytes.NewReader(body))
	decoder.UseNumber()
	var members map[string]any
	if err := decoder.Decode(&members); err != nil {
		return in, refuse("SerializationException", "The request is not a JSON object")
	}
	flattenJSON("", members, in.params)
	return in, nil
}

func flattenJSON(key string, value any, into url.Values) {
	switch value := value.(type) {
	case nil:
	case map[string]any:
		for name, member := range value {
			if name == "keyTypes" { // the one simulated member that the wire and the SDK spell differently
				name = "KeyTypes"
			}
			flattenJSON(strings.TrimPrefix(key+"."+name, "."), member, into)
		}
	case []any:
		if len(value) == 0 {
			into.Set(key, "")
		}
		for i, item := range value {
			flattenJSON(key+".member."+strconv.Itoa(i+1), item, into)
		}
	default:
		into.Set(key, fmt.Sprint(value))
	}
}

func encodeJSONReply(_ *api, _, _ string, result reflect.Value, f *failure) (string, []byte) {
	var value any
	if f != nil {
		value = map[string]string{"__type": f.code, "message": f.message}
	} else {
		value = result.Interface()
	}
	body, err := json.Marshal(value)
	if err != nil {
		panic("awssim: " + err.Error())
	}
	return "application/x-amz-json-1.1", body
}

// jsonTime returns seconds since 1970, or zero for the zero time.
func jsonTime(t time.Time) float64 {
	if t.IsZero() {
		return 0
	}
	return float64(t.UnixMilli()) / 1000
}
