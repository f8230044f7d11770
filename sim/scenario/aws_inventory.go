package scenario

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/interlock/interlock/elb"
	"github.com/interlock/interlock/sim/awssim"
)

// describer words the stack's objects without what depends on their history and not on the Spec:
// physical names, the ARNs of its certificates and balancers, the numbers of priorities, and
// tags and settings that the stack does not manage.
type describer struct {
	declared
	wantedKeys map[string]string
	// names has the stack's certificates and balancers by ARN, and its groups by their names in AWS.
	names map[string]string
}

// owned describes the stack's objects, one to a line.
func (d declared) owned(inventory, wanted awssim.Inventory) (lines []string) {
	w := describer{d, tagKeys(wanted), map[string]string{}}
	for _, c := range inventory.Certificates {
		if ours(c.Tags) {
			w.names[c.ARN] = fmt.Sprintf("certificate %s for %v, %s", c.Tags[nameTag], c.Domains, c.KeyAlgorithm)
			lines = append(lines, fmt.Sprintf("%s, %s, %v", w.names[c.ARN], c.Status, w.tags(c.Tags)))
		}
	}
	for _, b := range inventory.Balancers {
		if ours(b.Tags) {
			w.names[b.ARN] = b.Tags[nameTag]
			lines = append(lines, w.balancerLine(b))
		}
	}
	for _, g := range inventory.Groups {
		if ours(g.Tags) {
			w.names[g.Name] = g.Tags[nameTag]
			lines = append(lines, w.groupLine(g))
		}
	}
	for _, b := range inventory.Balancers {
		for _, l := range b.Listeners {
			lines = append(lines, w.listenerLines(cmp.Or(w.names[b.ARN], b.Name), l)...)
		}
	}
	return lines
}

func (w describer) name(id string) string { return cmp.Or(w.names[id], id) }

func (w describer) tags(tags map[string]string) map[string]string {
	tags = maps.Clone(tags)
	maps.DeleteFunc(tags, func(key, _ string) bool {
		if own, reserved := strings.CutPrefix(key, tagPrefix); reserved {
			return slices.Contains(historyTags, own)
		}
		_, wanted := w.wantedKeys[key]
		return !wanted
	})
	return tags
}

func (w describer) balancerLine(b awssim.Balancer) string {
	spec := w.balancer(b.Tags[nameTag])
	attributes := w.attributes(b.Attributes, spec.Attributes)
	// What follows is left as it is unless the Spec has it.
	if delete(attributes, protectionKey); spec.DeletionProtection != nil {
		attributes[protectionKey] = b.Attributes[protectionKey]
	}
	if len(spec.SecurityGroups) == 0 {
		b.SecurityGroups = nil
	}
	mappings := slices.Clone(b.Mappings)
	for i, m := range mappings {
		asked := find(spec.Mappings, func(asked elb.SubnetMapping) bool { return asked.Subnet == m.Subnet })
		if asked.PrivateIPv4 == "" {
			mappings[i].PrivateIPv4 = ""
		}
		if asked.IPv6 == "" {
			mappings[i].IPv6 = ""
		}
	}
	return fmt.Sprintf("balancer %s, %s, %s, %s, %s, %v, %v, %v, %v",
		b.Tags[nameTag], b.Type, b.Scheme, b.IPAddressType, b.State, mappings, b.SecurityGroups, attributes, w.tags(b.Tags))
}

func (w describer) groupLine(g awssim.Group) string {
	g.Name = g.Tags[nameTag]
	spec := w.group(g.Name)
	var targets []string
	for _, t := range g.Targets {
		if !spec.ExternalTargets {
			targets = append(targets, strings.TrimSpace(fmt.Sprintf("%s:%d %s %s", w.name(t.ID), t.Port, t.AvailabilityZone, t.QUICServerID)))
		}
	}
	if g.HealthCheck.Disabled {
		g.HealthCheck = awssim.HealthCheck{Disabled: true}
	}
	return fmt.Sprintf("group %+v, check %+v, targets %v, %v, %v", g.GroupSettings, g.HealthCheck, targets, w.attributes(g.Attributes, spec.Attributes), w.tags(g.Tags))
}

// listenerLines has the stack's part of a listener, whoever owns that.
func (w describer) listenerLines(balancer string, l awssim.Listener) (lines []string) {
	var extras []string
	for _, arn := range l.ExtraCertificates {
		if extras = append(extras, w.name(arn)); w.shares(l.ARN) && w.names[arn] != "" {
			lines = append(lines, fmt.Sprintf("SNI entry of %s:%d, %s", balancer, l.Port, w.names[arn]))
		}
	}
	if ours(l.Tags) {
		// AWS does not let the default certificate's entry be removed, so whether there is one depends on the listener's history.
		if at := slices.Index(l.ExtraCertificates, l.Certificate); at >= 0 {
			extras = slices.Delete(extras, at, at+1)
		}
		spec := find(w.balancer(balancer).Listeners, func(spec elb.Listener) bool { return spec.Port == l.Port })
		lines = append(lines, fmt.Sprintf("listener %s:%d, %s [%s] and %v %s, ALPN %q, %+v, %s, %v, %v", balancer, l.Port, l.Protocol,
			w.name(l.Certificate), distinct(extras), l.SSLPolicy, l.ALPN, l.MutualTLS, w.action(l.Default), w.attributes(l.Attributes, spec.Attributes), w.tags(l.Tags)))
	}
	for i, r := range slices.DeleteFunc(slices.Clone(l.Rules), func(r awssim.Rule) bool { return !ours(r.Tags) }) {
		lines = append(lines, fmt.Sprintf("rule %d of %s:%d, %v, %s, %v", i+1, balancer, l.Port, r.Conditions, w.action(r.Action), w.tags(r.Tags)))
	}
	return lines
}

func (w describer) action(a awssim.Action) string {
	a.Groups = slices.Clone(a.Groups)
	for i := range a.Groups {
		g := &a.Groups[i]
		if g.Name = w.name(g.Name); w.weighedOutside(g.Name) {
			g.Weight = 0
		} else if len(a.Groups) == 1 {
			g.Weight = min(g.Weight, 1)
		}
	}
	slices.SortFunc(a.Groups, func(x, y awssim.WeightedGroup) int { return cmp.Compare(x.Name, y.Name) })
	if secret := a.Auth.ClientSecret; secret != "" {
		a.Auth.ClientSecret = fmt.Sprintf("%.4x", sha256.Sum256([]byte(secret)))
	}
	return fmt.Sprintf("%+v", a)
}

// trespasses lists the stack's rules that are outside its priorities on a shared listener.
func (d declared) trespasses(inventory awssim.Inventory) (lines []string) {
	for _, b := range inventory.Balancers {
		for _, l := range b.Listeners {
			shared, ok := sharedIn(d.after, l.ARN)
			for _, r := range l.Rules {
				if ok && ours(r.Tags) && (r.Priority < shared.FirstPriority || r.Priority > shared.LastPriority) {
					lines = append(lines, fmt.Sprintf("rule at priority %d of %s:%d, outside the stack's range", r.Priority, b.Name, l.Port))
				}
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

// strangers describes every other object in full, by ARN. The entries for the stack's
// certificates are no part of a shared listener.
func (d declared) strangers(inventory awssim.Inventory) map[string]string {
	found := map[string]string{}
	note := func(arn string, tags map[string]string, text string) {
		if !ours(tags) {
			found[arn] = text
		}
	}
	own := map[string]bool{}
	for _, c := range inventory.Certificates {
		own[c.ARN] = ours(c.Tags) || slices.ContainsFunc(d.after.Certificates, func(spec elb.Certificate) bool { return spec.Adopt == c.ARN })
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
			l.ExtraCertificates = slices.DeleteFunc(slices.Clone(l.ExtraCertificates), func(arn string) bool { return own[arn] && d.shares(l.ARN) })
			note(l.ARN, l.Tags, fmt.Sprintf("%+v", l))
		}
		b.Listeners = nil
		note(b.ARN, b.Tags, fmt.Sprintf("%+v", b))
	}
	return found
}
