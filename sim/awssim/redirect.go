package awssim

import (
	"cmp"
	"net/http"
	"strconv"
	"strings"

	"github.com/interlock/interlock/sim"
)

// A Redirect has every part filled in, with a placeholder such as "#{host}"
// where it keeps that of the request.
type Redirect struct {
	Status                            int
	Protocol, Host, Port, Path, Query string
}

const (
	sameProtocol = "#{protocol}"
	sameHost     = "#{host}"
	samePort     = "#{port}"
	samePath     = "/#{path}"
	sameQuery    = "#{query}"
)

type wireRedirect struct {
	StatusCode                        string
	Protocol, Host, Port, Path, Query *string
}

func (r Redirect) wire() *wireRedirect {
	return &wireRedirect{"HTTP_" + strconv.Itoa(r.Status), &r.Protocol, &r.Host, &r.Port, &r.Path, &r.Query}
}

func parseRedirect(in wireRedirect) (Redirect, *failure) {
	r := Redirect{
		Status:   http.StatusFound,
		Protocol: valueOr(in.Protocol, sameProtocol),
		Host:     valueOr(in.Host, sameHost),
		Port:     valueOr(in.Port, samePort),
		Path:     valueOr(in.Path, samePath),
		Query:    valueOr(in.Query, sameQuery),
	}
	if in.StatusCode == "HTTP_301" {
		r.Status = http.StatusMovedPermanently
	}
	if r.Port != samePort && !validPort(r.Port) {
		return r, invalid("The redirect port '%s' must be a port number or '%s'", r.Port, samePort)
	}
	if !strings.HasPrefix(r.Path, "/") {
		return r, invalid("The redirect path '%s' must begin with '/'", r.Path)
	}
	return r, cmp.Or(
		checkOneOf("Redirect status code", in.StatusCode, "HTTP_301", "HTTP_302"),
		checkOneOf("Redirect protocol", r.Protocol, "HTTP", "HTTPS", sameProtocol),
		checkRange("Length of redirect host", len(r.Host), 1, 128),
		checkRange("Length of redirect path", len(r.Path), 1, 128),
		checkRange("Length of redirect query", len(r.Query), 0, 128),
	)
}

func (r Redirect) checkFrontend(fe frontend) *failure {
	if fe.protocol == sim.HTTPS && r.Protocol == "HTTP" {
		return unfitAction("You cannot redirect HTTPS to HTTP")
	}
	if (r.Protocol == sameProtocol || r.Protocol == string(fe.protocol)) &&
		(r.Port == samePort || r.Port == strconv.Itoa(fe.port)) && r.Host == sameHost && r.Path == samePath {
		return unfitAction("A redirect must change the protocol, host, port or path, or it would loop")
	}
	return nil
}

// location always spells out the port, as a balancer does.
func (r Redirect) location(req sim.Request) string {
	fill := strings.NewReplacer(
		sameProtocol, strings.ToLower(string(req.Protocol)),
		sameHost, req.Host,
		samePort, strconv.Itoa(req.Port),
		"#{path}", strings.TrimPrefix(req.Path, "/"),
		sameQuery, req.Query,
	).Replace
	location := fill(strings.ToLower(r.Protocol) + "://" + r.Host + ":" + r.Port + r.Path)
	if query := fill(r.Query); query != "" {
		location += "?" + query
	}
	return location
}
