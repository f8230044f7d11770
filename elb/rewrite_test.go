package elb_test

import (
	"testing"

	"github.com/interlock/interlock/elb"
	"github.com/interlock/interlock/sim/scenario"
)

func TestRewritesAreCreatedChangedAndRemoved(t *testing.T) {
	t.Parallel()
	inner := &elb.Rewrite{Regex: `^web\.(.*)$`, Replace: "inner.$1"}
	strip, version := &elb.Rewrite{Regex: "^/api/(.*)$", Replace: "/$1"}, &elb.Rewrite{Regex: "^/api", Replace: "/v2"}
	spec := func(host, url *elb.Rewrite) elb.Spec {
		r := path("api", "/api/*", elb.Forward("api"))
		r.RewriteHost, r.RewriteURL = host, url
		return securely(elb.Forward("api"), r)
	}
	for name, c := range map[string]struct {
		before, after     elb.Spec
		write, host, path string
	}{
		"with a new rule": {securely(elb.Forward("api")), spec(inner, strip), "CreateRule", "inner.example.com", "/cart"},
		"added":           {spec(nil, nil), spec(inner, nil), "ModifyRule", "inner.example.com", "/api/cart"},
		"changed":         {spec(inner, strip), spec(nil, version), "ModifyRule", "", "/v2/cart"},
		"removed":         {spec(inner, strip), spec(nil, nil), "ModifyRule", "", "/api/cart"},
	} {
		t.Run(name, func(t *testing.T) {
			run(t, scenario.Scenario{Before: c.before, After: c.after, Setup: addCertificates, Check: func(t *testing.T, o *scenario.Outcome) {
				wantWrites(c.write)(t, o)
				if got := o.World.Route(requestFor("/api/cart")); len(got) != 1 || got[0].Host != c.host || got[0].Path != c.path {
					t.Errorf("the targets get %+v, want host %q and path %q", got, c.host, c.path)
				}
			}})
		})
	}
}
