package main

import (
	"embed"
	"io/fs"
	"path"
	"regexp"

	"github.com/interlock/interlock/sim"
)

// files has a directory for each change, with interlock's two Specs and OpenTofu's configurations,
// and the estates of the speed race.
//
//go:embed cases estates
var files embed.FS

// change is one thing to do, with either tool.
type change struct {
	dir, title string
	// base has the parts of the configuration that all changes in its cloud share.
	base []string
	// serves has the backend that each URL must reach in the end.
	serves map[string]string
}

const (
	site   = "http://www.example.com"
	door   = "https://www.example.net"
	origin = "app.example.org:443"
)

var onAWS, onAzure = []string{"aws.tf", "www.tf"}, []string{"azure.tf"}

var changes = []change{
	{"domain", "A domain and a rule are removed", onAzure, map[string]string{door + "/east/a": origin, door + "/west/a": origin}},
	{"scheme", "A balancer's scheme changes", onAWS, map[string]string{site + "/": "10.0.1.7:8080"}},
	{"forward", "A forward goes from three groups to one", onAWS, map[string]string{site + "/": "10.0.1.7:8080"}},
	{"port", "A group's port changes", onAWS, map[string]string{site + "/": "10.0.1.7:9090"}},
	{"priorities", "Two rules swap priorities", onAWS, map[string]string{site + "/api/a": "10.0.1.7:8080", site + "/api/beta/a": "10.0.1.8:8080"}},
	{"origin", "An origin is renamed", onAzure, map[string]string{door + "/": origin}},
	{"ruleset", "A rule set is removed", onAzure, map[string]string{door + "/": origin}},
}

func (c change) file(name string) ([]byte, error) {
	return files.ReadFile(path.Join("cases", c.dir, name))
}

func (c change) probes() (probes []sim.Request) {
	for url := range c.serves {
		probes = append(probes, sim.Get(url))
	}
	return probes
}

// ours is the variant that is no configuration of OpenTofu's.
const ours = "interlock"

// heat is one change, made in one way.
type heat struct {
	change
	variant string
}

func (h heat) String() string { return "changes/" + h.dir + "/" + h.variant }

func (h heat) tool() string {
	if h.variant == ours {
		return ours
	}
	return "OpenTofu, " + h.variant
}

func listHeats(only *regexp.Regexp) (heats []heat) {
	for _, c := range changes {
		for _, variant := range []string{ours, "plain", "tuned", "staged"} {
			_, absent := fs.Stat(files, path.Join("cases", c.dir, variant+".tf"))
			if h := (heat{c, variant}); (variant == ours || absent == nil) && only.MatchString(h.String()) {
				heats = append(heats, h)
			}
		}
	}
	return heats
}
