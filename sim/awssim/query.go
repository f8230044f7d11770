package awssim

import (
	"bytes"
	"encoding/xml"
	"maps"
	"net/url"
	"reflect"
	"slices"
	"strconv"
	"strings"
)

// The Query protocol, in both directions. Requests and replies are structs
// whose field names are the names on the wire.

// none is the result of an action that returns nothing. As the element of a
// list in a request, it admits only the empty list.
type none struct{}

// decodeQuery fills a request struct. A parameter that has no field is one
// that the simulator would ignore, so it is refused.
func decodeQuery(params url.Values, into reflect.Value) *failure {
	for _, key := range slices.Sorted(maps.Keys(params)) {
		if key == "Action" || key == "Version" {
			continue
		}
		if f := decodeParam(params, key, into); f != nil {
			return f
		}
	}
	return nil
}

func decodeParam(params url.Values, key string, v reflect.Value) *failure {
	value := params.Get(key)
	for path := key; ; {
		var step string
		switch kind := v.Kind(); {
		case kind == reflect.Pointer:
			if v.IsNil() {
				v.Set(reflect.New(v.Type().Elem()))
			}
			v = v.Elem()
		case path == "":
			if !setScalar(v, value) {
				return invalid("Value '%s' is not valid for parameter '%s'", value, key)
			}
			return nil
		case kind == reflect.Struct:
			step, path, _ = strings.Cut(path, ".")
			if v = v.FieldByName(step); !v.CanSet() {
				return notSimulated("the parameter '%s'", key)
			}
		case kind == reflect.Slice && strings.HasPrefix(path, "member."):
			step, path, _ = strings.Cut(strings.TrimPrefix(path, "member."), ".")
			n, err := strconv.Atoi(step)
			if err != nil || n < 1 || n > len(params) {
				return invalid("Parameter '%s' has an invalid list index", key)
			}
			for v.Len() < n {
				v.Set(reflect.Append(v, reflect.Zero(v.Type().Elem())))
			}
			v = v.Index(n - 1)
		default:
			return invalid("Parameter '%s' is malformed", key)
		}
	}
}

func setScalar(v reflect.Value, text string) bool {
	switch v.Kind() {
	case reflect.String:
		v.SetString(text)
		return true
	case reflect.Int:
		n, err := strconv.ParseInt(text, 10, 32)
		v.SetInt(n)
		return err == nil
	case reflect.Bool:
		v.SetBool(text == "true")
		return text == "true" || text == "false"
	case reflect.Slice: // a bare name is a list that is present but empty
		v.Set(reflect.MakeSlice(v.Type(), 0, 0))
		return text == ""
	}
	return false
}

// encodeXML writes v as an element. It leaves out nil pointers, nil slices and
// empty strings, but not a pointer to an empty string.
func encodeXML(buf *bytes.Buffer, name string, v reflect.Value) {
	if kind := v.Kind(); (kind == reflect.Pointer || kind == reflect.Slice || kind == reflect.String) && v.IsZero() {
		return
	}
	buf.WriteByte('<')
	buf.WriteString(name)
	buf.WriteByte('>')
	encodeContent(buf, reflect.Indirect(v))
	buf.WriteString("</")
	buf.WriteString(name)
	buf.WriteByte('>')
}

func encodeContent(buf *bytes.Buffer, v reflect.Value) {
	switch v.Kind() {
	case reflect.String:
		_ = xml.EscapeText(buf, []byte(v.String())) // a Buffer takes any write
	case reflect.Int:
		buf.WriteString(strconv.FormatInt(v.Int(), 10))
	case reflect.Bool:
		buf.WriteString(strconv.FormatBool(v.Bool()))
	case reflect.Slice:
		for i := range v.Len() {
			encodeXML(buf, "member", v.Index(i))
		}
	case reflect.Struct:
		for field, value := range v.Fields() {
			if field.Anonymous {
				encodeContent(buf, value)
			} else {
				encodeXML(buf, field.Name, value)
			}
		}
	default:
		panic("awssim: cannot encode " + v.Type().String())
	}
}
