package elb_test

import (
	"testing"

	"github.com/interlock/interlock/elb"
	"github.com/interlock/interlock/sim"
	"github.com/interlock/interlock/sim/scenario"
)

func toPort(port int) elb.Action { return elb.Action{Redirect: &elb.Redirect{Port: port}} }

func plainOn(port int, fallback elb.Action, rules ...elb.Rule) elb.Listener {
	return elb.Listener{Port: port, Default: fallback, Rules: rules}
}

func listening(listeners ...elb.Listener) elb.Spec {
	return withGroups(hosting("web", []string{www}, listeners...))
}

func TestARedirectLastsNoLongerThanWhatItLeadsTo(t *testing.T) {
	t.Parallel()
	home, landing := plainOn(80, page("home")), plainOn(81, notFound, path("a", "/a", page("a")))
	byDefault, byRule := plainOn(80, toPort(81)), plainOn(80, page("home"), path("a", "/a", toPort(81)))
	for name, c := range map[string]struct {
		before, after elb.Spec
		order         []string
	}{
		"a default comes":    {listening(home), listening(byDefault, plainOn(81, page("home"))), []string{"CreateListener", "ModifyListener"}},
		"a rule comes":       {listening(home), listening(byRule, plainOn(81, page("home"))), []string{"CreateListener", "CreateRule"}},
		"a default goes":     {listening(byDefault, landing), listening(home), []string{"ModifyListener", "DeleteListener"}},
		"a rule goes":        {listening(byRule, landing), listening(home), []string{"DeleteRule", "DeleteListener"}},
		"its landing goes":   {listening(byDefault, landing), listening(home, plainOn(81, notFound)), []string{"ModifyListener", "DeleteRule"}},
		"it changes port":    {listening(byDefault, landing), listening(plainOn(80, toPort(82)), plainOn(82, notFound)), []string{"CreateListener", "ModifyListener", "DeleteListener"}},
		"it turns round":     {listening(byDefault, plainOn(81, page("home"))), listening(home, plainOn(81, toPort(80))), []string{"ModifyListener"}},
		"two lead both ways": {listening(home, plainOn(81, notFound)), listening(byRule, plainOn(81, notFound, path("b", "/b", toPort(80)))), []string{"CreateRule"}},
	} {
		t.Run(name, func(t *testing.T) {
			run(t, scenario.Scenario{Before: c.before, After: c.after, Zones: inRoute53, NoStops: true, Check: func(t *testing.T, o *scenario.Outcome) {
				wantOrder(t, o.AWSWrites, c.order...)
			}})
		})
	}
}

func TestARedirectToHTTPSWaitsForTheCertificate(t *testing.T) {
	inZone(t, nil, func(l *lab) {
		l.apply(hosted())
		secure := edit(listening(plainOn(80, elb.RedirectToHTTPS()), elb.Listener{Port: 443, Certificate: shopID, Default: elb.Forward("app")}), otherPort)
		secure.Certificates = []elb.Certificate{narrow}
		l.cloud.FailCertificates(www, "CAA_ERROR")
		_, err := l.try(l.plan(secure))
		wantText(l.T, err, "CAA_ERROR")
		l.serves("http://"+www, address("app")+":8080")

		l.cloud.FailCertificates(www, "")
		l.apply(secure)
		l.serves("https://"+www, address("app")+":9090")
		wantText(l.T, l.world.Route(sim.Get("http://"+www)), "redirected")
	})
}
