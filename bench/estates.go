package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"text/template"

	"github.com/interlock/interlock/sim"
)

// estate is what the speed race builds. Its name is that of its two templates in the directory estates.
type estate struct {
	name, title string
	size        int
	// base has the shared parts of OpenTofu's configuration.
	base []string
	// reached checks the traffic after a step. It is nil for the estate that has no cloud, and is only created.
	reached func(t *track, size, step int) error
}

var estates = []estate{
	{"elb", "ELB", 10, []string{"aws.tf"}, balancerServes},
	{"elb", "ELB", 100, []string{"aws.tf"}, balancerServes},
	{"frontdoor", "Front Door", 10, onAzure, profileServes},
	{"frontdoor", "Front Door", 100, onAzure, profileServes},
	{"engine", "Engine alone", engineObjects, nil, nil},
}

// version is one of an estate's Specs.
type version struct {
	// Step is 1 once one rule has changed.
	Size, Step int
	// Unthrottled tells interlock that the account has no limit on calls.
	Unthrottled bool
}

const unthrottledSpec = "unthrottled.yaml"

func (e estate) render(extension string, v version) ([]byte, error) {
	text, err := template.ParseFS(files, "estates/"+e.name+extension)
	if err != nil {
		return nil, err
	}
	var out bytes.Buffer
	v.Size = e.size
	err = text.Execute(&out, v)
	return out.Bytes(), err
}

// sprinter is a contender in the speed race.
type sprinter interface {
	contender
	convergedUnthrottled(ctx context.Context) (bool, error)
	destroy(ctx context.Context, step int) error
}

func (e estate) prepare(ctx context.Context, s settings, t *track, tool string) (sprinter, error) {
	switch {
	case tool != ours:
		own, err := e.render(".tf", version{})
		if err != nil {
			return nil, err
		}
		tofu := openTofu{t, s.tofu, 1}
		return tofu, tofu.install(ctx, s.mirror, e.base, own)
	case e.reached == nil:
		program, err := os.Executable()
		return engine{track: t, program: program}, err
	}
	return interlockCommand{t, s.interlock}, e.writeSpecs(t)
}

func (e estate) writeSpecs(t *track) error {
	var errs []error
	for name, v := range map[string]version{"0.yaml": {}, "1.yaml": {Step: 1}, unthrottledSpec: {Unthrottled: true}} {
		spec, err := e.render(".yaml", v)
		errs = append(errs, err, t.write(name, spec))
	}
	return errors.Join(errs...)
}

func balancerServes(t *track, size, step int) (err error) {
	balancers := t.AWS().Inventory().Balancers
	if len(balancers) != 1 {
		return fmt.Errorf("there are %d balancers", len(balancers))
	}
	for i := range size {
		prefix := fmt.Sprint("/p", i)
		if i == 0 && step > 0 {
			prefix = "/moved"
		}
		err = errors.Join(err, t.meets("http://"+balancers[0].DNSName+prefix+"/a", func(o sim.Outcome) bool { return o.Backend == fmt.Sprintf("10.0.%d.7:8080", 100+i) }))
	}
	return err
}

func profileServes(t *track, size, step int) (err error) {
	for i := range size {
		err = errors.Join(err, t.meets(fmt.Sprintf("https://d%d.example.net/", i), func(o sim.Outcome) bool { return o.Backend == origin }))
	}
	return errors.Join(err, t.meets(fmt.Sprintf("https://d0.example.net/old%d", step), func(o sim.Outcome) bool { return o.Kind == sim.Redirected }))
}

func (t *track) meets(url string, wanted func(sim.Outcome) bool) error {
	if got := t.World().Route(sim.Get(url)); len(got) != 1 || !wanted(got[0]) {
		return fmt.Errorf("the tool has finished, and %s meets %v", url, got)
	}
	return nil
}
