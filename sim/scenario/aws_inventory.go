package scenario

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/interlock/interlock/sim/awssim"
)

// owned describes the stack's objects, one to a line. It leaves out what depends on
// their history and not on the Spec: physical names, the ARNs of its certificates, the numbers of priorities, and
// tags and attributes that the stack does not manage.
func owned(inventory, wanted awssim.Inventory) (lines []string) {
	wantedKeys := tagKeys(wanted)
	declaredTags := func(tags map[string]string) map[string]string {
		tags = maps.Clone(tags)
		maps.DeleteFunc(tags, func(key, _ string) bool {
			_, declared := wantedKeys[key]
			return key == tagPrefix+"balancer" || key == tagPrefix+"generation" || !declared && !strings.HasPrefix(key, tagPrefix)
		})
		return tags
	}
	ours := func(tags map[string]string) bool { return tags[stackTag] == StackName }
	described := map[string]string{} // the stack's certificates, by ARN
	for _, c := range inventory.Certificates {
		if ours(c.Tags) {
			described[c.ARN] = fmt.Sprintf("certificate %s for %v, %s", c.Tags[nameTag], c.Domains, c.KeyAlgorithm)
			lines = append(lines, fmt.Sprintf("%s, %s, %v", described[c.ARN], c.Status, declaredTags(c.Tags)))
		}
	}
	certificates := func(arns ...string) (texts []string) {
		for _, arn := range arns {
			texts = append(texts, cmp.Or(described[arn], arn))
		}
		slices.Sort(texts)
		return texts
	}
	declared := map[string]string{}
	for _, g := range inventory.Groups {
		if !ours(g.Tags) {
			continue
		}
		declared[g.Name] = g.Tags[nameTag]
		settings, sticky := g.GroupSettings, "off"
		if settings.Name = g.Tags[nameTag]; g.Attributes["stickiness.enabled"] == "true" {
			sticky = g.Attributes["stickiness.type"] + " " + g.Attributes["stickiness.lb_cookie.duration_seconds"]
		}
		lines = append(lines, fmt.Sprintf("group %+v, check %+v, targets %v, delay %s, stickiness %s, %v",
			settings, g.HealthCheck, g.Targets, g.Attributes["deregistration_delay.timeout_seconds"], sticky, declaredTags(g.Tags)))
	}
	action := func(a awssim.Action) string {
		a.Groups = slices.Clone(a.Groups)
		for i := range a.Groups {
			if a.Groups[i].Name = cmp.Or(declared[a.Groups[i].Name], a.Groups[i].Name); len(a.Groups) == 1 {
				a.Groups[i].Weight = min(a.Groups[i].Weight, 1)
			}
		}
		slices.SortFunc(a.Groups, func(x, y awssim.WeightedGroup) int { return cmp.Compare(x.Name, y.Name) })
		return fmt.Sprintf("%+v", a)
	}
	for _, b := range inventory.Balancers {
		if !ours(b.Tags) {
			continue
		}
		name := b.Tags[nameTag]
		lines = append(lines, fmt.Sprintf("balancer %s, %s, %s, %v, %v", name, b.Scheme, b.State, b.Subnets, declaredTags(b.Tags)))
		for _, l := range b.Listeners {
			if !ours(l.Tags) {
				continue
			}
			lines = append(lines, fmt.Sprintf("listener %s:%d, %s %v and %v %s, %s, %v",
				name, l.Port, l.Protocol, certificates(l.Certificate), certificates(l.ExtraCertificates...), l.SSLPolicy, action(l.Default), declaredTags(l.Tags)))
			for i, r := range slices.DeleteFunc(slices.Clone(l.Rules), func(r awssim.Rule) bool { return !ours(r.Tags) }) {
				lines = append(lines, fmt.Sprintf("rule %d of %s:%d, %v, %s, %v", i+1, name, l.Port, r.Conditions, action(r.Action), declaredTags(r.Tags)))
			}
		}
	}
	return lines
}

// tagKeys lists the keys of all tags in an account.
func tagKeys(inventory awssim.Inventory) map[string]string {
	keys := map[string]string{}
	for _, c := range inventory.Certificates {
		maps.Copy(keys, c.Tags)
	}
	for _, g := range inventory.Groups {
		maps.Copy(keys, g.Tags)
	}
	for _, b := range inventory.Balancers {
		maps.Copy(keys, b.Tags)
		for _, l := range b.Listeners {
			maps.Copy(keys, l.Tags)
			for _, r := range l.Rules {
				maps.Copy(keys, r.Tags)
			}
		}
	}
	return keys
}

// strangers describes every other object in full, by ARN.
func strangers(inventory awssim.Inventory) map[string]string {
	found := map[string]string{}
	note := func(arn string, tags map[string]string, text string) {
		if tags[stackTag] != StackName {
			found[arn] = text
		}
	}
	for _, c := range inventory.Certificates {
		note(c.ARN, c.Tags, fmt.Sprintf("%+v", c))
	}
	for _, g := range inventory.Groups {
		g.Balancer = "" // follows from the rules
		note(g.ARN, g.Tags, fmt.Sprintf("%+v", g))
	}
	for _, b := range inventory.Balancers {
		for _, l := range b.Listeners {
			for _, r := range l.Rules {
				note(r.ARN, r.Tags, fmt.Sprintf("%+v", r))
			}
			l.Rules = nil
			note(l.ARN, l.Tags, fmt.Sprintf("%+v", l))
		}
		b.Listeners = nil
		note(b.ARN, b.Tags, fmt.Sprintf("%+v", b))
	}
	return found
}
