package azuresim

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// A part is an object of the profile that a classic front door converts to.
type part struct {
	parent string // an ID
	kind   kind
	name   string
	doc    document
	pool   string // that an origin group stands for, whose name may be too short for it
}

func (p part) id() string        { return p.parent + "/" + string(p.kind) + "/" + p.name }
func (p part) key() string       { return strings.ToLower(p.id()) }
func (p part) parentKey() string { return strings.ToLower(p.parent) }

// A conversion follows https://learn.microsoft.com/azure/frontdoor/tier-mapping.
// The names that it makes are its own, but for URLRedirectMigratedRuleSet.
type conversion struct {
	source  *object
	props   document // of the source, with its lists sorted
	profile string   // an ID
	parts   []part

	taken     map[string]bool   // the keys of the parts
	became    map[string]string // from the key of a pool, a frontend or an engine to the ID of its part
	spare     string            // the ID of a group that serves, for routes that only redirect
	generated map[string]int    // how many rule sets have each stem
}

// convert returns what a front door comes to under the ID of a profile, each part
// after those that it needs. WAF policies stay, unless wafs has an ID for their key.
func convert(o *object, profile string, wafs map[string]string) []part {
	v := &conversion{
		source: o, props: canonicalized(o.settled).props(), profile: profile,
		taken: map[string]bool{}, became: map[string]string{}, generated: map[string]int{},
	}
	endpoint := v.add(profile, endpoints, fitName(o.name, 46), document{"enabledState": v.props["enabledState"]})
	v.parts[0].doc["location"] = "global"
	v.addGroups()
	v.addDomains()
	for _, engine := range o.children[rulesEngines] {
		v.became[engine.key] = v.addRuleSet(fitIdentifier(engine.name, 60), v.engineRules(engine, nil))
	}
	for _, rule := range v.props.each(routingRuleList) {
		v.addRoute(endpoint, rule)
	}
	v.addPolicies(endpoint, wafs)
	return v.parts
}

// add returns the ID of a new part, and numbers its name if that is taken.
func (v *conversion) add(parent string, k kind, name string, props document) string {
	p := part{parent: parent, kind: k, name: name}
	for n := 2; v.taken[p.key()]; n++ {
		p.name = name + strconv.Itoa(n)
	}
	p.doc, _ = parseDocument(encode(document{"properties": props})) // so that it has the types of a request
	v.taken[p.key()], v.parts = true, append(v.parts, p)
	return p.id()
}

func (v *conversion) keyOf(list string, item document) string {
	return strings.ToLower(v.source.key + "/" + list + "/" + item.text("name"))
}

func (v *conversion) find(list, key string) document { return named(v.props, list, lastSegment(key)) }

func refTo(id string) document { return document{"id": id} }

// fitName makes a name of two characters or more, up to a length.
func fitName(name string, longest int) string {
	if name = strings.TrimRight(name[:min(len(name), longest)], "-"); len(name) < 2 {
		return name + "1"
	}
	return name
}

// fitIdentifier makes a name of letters and digits that starts with a letter.
func fitIdentifier(name string, longest int) string {
	if name = strings.ReplaceAll(name, "-", ""); name[0] <= '9' {
		name = "Migrated" + name
	}
	return name[:min(len(name), longest)]
}

// orNull turns an empty text, which classic takes for "not set", into null.
func orNull(s string) any {
	if s == "" {
		return nil
	}
	return s
}

// affinities returns the session affinities of the frontends whose rules forward to a pool.
func affinities(props document, pool string) map[string]bool {
	states := map[string]bool{}
	for _, rule := range props.each(routingRuleList) {
		if strings.EqualFold(lastSegment(rule.props().ref("routeConfiguration", "backendPool")), pool) {
			for _, key := range rule.props().refs(frontendList) {
				states[named(props, frontendList, lastSegment(key)).props().text("sessionAffinityEnabledState")] = true
			}
		}
	}
	return states
}

func (v *conversion) addGroups() {
	for _, item := range v.props.each(poolList) {
		pool, name := item.props(), item.text("name")
		balancing := v.find(balancingList, pool.ref(balancingList)).props()
		props := document{"sessionAffinityState": "Disabled", "loadBalancingSettings": document{
			"sampleSize": balancing["sampleSize"], "successfulSamplesRequired": balancing["successfulSamplesRequired"],
			"additionalLatencyInMilliseconds": balancing["additionalLatencyMilliseconds"],
		}}
		if affinities(v.props, name)["Enabled"] {
			props["sessionAffinityState"] = "Enabled"
		}
		if probe := v.find(probeList, pool.ref(probeList)).props(); probe.enabled() {
			props["healthProbeSettings"] = document{
				"probePath": probe["path"], "probeProtocol": probe["protocol"], "probeIntervalInSeconds": probe["intervalInSeconds"],
				"probeRequestType": strings.ToUpper(probe.text("healthProbeMethod")),
			}
		}
		group := v.add(v.profile, originGroups, fitName(name, 90), props)
		v.became[v.keyOf(poolList, item)], v.parts[len(v.parts)-1].pool = group, name
		for i, backend := range pool.each("backends") {
			v.add(group, origins, guid(v.keyOf(poolList, item), i), v.origin(backend))
			if backend.enabled() {
				v.spare = cmp.Or(v.spare, group)
			}
		}
	}
}

func (v *conversion) origin(backend document) document {
	props := document{
		"hostName": backend["address"], "originHostHeader": orNull(backend.text("backendHostHeader")),
		nameCheck: v.props.text("backendPoolsSettings", nameCheck) == "Enabled",
	}
	for _, same := range []string{"httpPort", "httpsPort", "priority", "weight", "enabledState"} {
		props[same] = backend[same]
	}
	if id := cmp.Or(backend.text("privateLinkResourceId"), backend.text("privateLinkAlias")); id != "" {
		props[privateLink] = document{
			"privateLink": refTo(id), "privateLinkLocation": backend["privateLinkLocation"], "requestMessage": backend["privateLinkApprovalMessage"],
		}
	}
	return props
}

// addDomains makes a domain of the front door's own name, even if no frontend has it.
// Frontends with the same certificate share a secret.
func (v *conversion) addDomains() {
	add := func(host string, tls any) string {
		return v.add(v.profile, domains, nameOfHost(host), document{"hostName": host, "tlsSettings": tls})
	}
	placeholder := add(defaultHost(v.source.name), nil)
	shared := map[string]string{}
	for _, frontend := range v.props.each(frontendList) {
		key, host := v.keyOf(frontendList, frontend), hostOf(frontend)
		if !isCustomHost(host) {
			v.became[key] = placeholder
			continue
		}
		config := cmp.Or(v.source.door.https[frontendKey(frontend)], &customHTTPS{}).config
		tls := document{"certificateType": managedCertificate, "minimumTlsVersion": "TLS" + strings.ReplaceAll(config.text("minimumTlsVersion"), ".", "")}
		if config.text("certificateSource") == fromKeyVault {
			params := vaultSecret(config)
			source := params.ref("secretSource") + "/" + params.text("secretVersion")
			if shared[source] == "" {
				shared[source] = v.add(v.profile, secrets, guid(source), document{"parameters": params})
			}
			tls["certificateType"], tls["secret"] = customerCertificate, refTo(shared[source])
		}
		v.became[key] = add(host, tls)
	}
}

// addRoute links the endpoint's own host wherever the default frontend was.
func (v *conversion) addRoute(endpoint string, item document) {
	rule := item.props()
	config := rule.at("routeConfiguration")
	props := document{
		"supportedProtocols": rule["acceptedProtocols"], "patternsToMatch": rule["patternsToMatch"], "enabledState": rule["enabledState"],
		"originGroup": refTo(v.spare), "forwardingProtocol": "MatchRequest", "ruleSets": v.ruleSetsOf(rule),
	}
	var hosts []document
	for _, key := range rule.refs(frontendList) {
		hosts = append(hosts, refTo(v.became[key]))
		if !isCustomHost(hostOf(v.find(frontendList, key))) {
			props["linkToDefaultDomain"] = "Enabled"
		}
	}
	props["customDomains"] = hosts
	if !redirects(config) {
		props["originGroup"], props["forwardingProtocol"] = refTo(v.became[config.ref("backendPool")]), config["forwardingProtocol"]
		props["originPath"], props["cacheConfiguration"] = orNull(config.text("customForwardingPath")), routeCaching(config.at("cacheConfiguration"))
	}
	if rule[wafLink] != nil {
		props[wafLink] = rule[wafLink] // only the classic edge can use it
	}
	v.add(endpoint, routes, fitName(item.text("name"), 90), props)
}

// addPolicies makes one security policy for each WAF policy. That of the default
// frontend covers the endpoint too.
func (v *conversion) addPolicies(endpoint string, wafs map[string]string) {
	covered := map[string][]document{}
	for _, frontend := range v.props.each(frontendList) {
		if key := frontend.props().ref(wafLink); key != "" {
			waf := cmp.Or(wafs[key], key)
			covered[waf] = append(covered[waf], refTo(v.became[v.keyOf(frontendList, frontend)]))
			if !isCustomHost(hostOf(frontend)) {
				covered[waf] = append(covered[waf], refTo(endpoint))
			}
		}
	}
	for _, waf := range slices.Sorted(maps.Keys(covered)) {
		v.add(v.profile, securityPolicies, lastSegment(waf)+"-securityPolicy", document{"parameters": document{
			"type": "WebApplicationFirewall", "wafPolicy": refTo(waf),
			"associations": []document{{"domains": covered[waf], "patternsToMatch": []string{"/*"}}},
		}})
	}
}
