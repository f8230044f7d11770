package azuresim

// acceptedDifferences lists every way in which the simulator's replies differ
// from the recorded ones. A pattern matches lines of the form
// "cassette #index METHOD resource field: got X, recorded Y".
var acceptedDifferences = []struct{ pattern, reason string }{
	{`\.front[dD]oorId: got "[0-9a-f-]{36}", recorded "[0-9a-f-]{36}"$`, "the service draws the GUID of a profile or a front door"},
	{`/afdendpoints\S* \S+\.hostName: got "\S+-\w{16}\.z01\.azurefd\.net", recorded "\S+-\w{16}\.[zb]01\.azurefd\.net"$`, "the service draws an endpoint's label"},
	{`\.validationProperties\.(validationToken|expirationDate): got ".+", recorded ".+"$`, "a token is drawn, and its expiry follows the clock"},
	{`/secrets\S* \S+\.(certificateAuthority|expirationDate|thumbprint): got ".+", recorded ".+"$`, "the simulated vault holds no real certificate"},
	{`GET \S+/secrets\S* \S+\.secretSource\.id: got "\S+/resourceGroups/\S+", recorded "\S+/resourcegroups/\S+"$`, "the replay turns off the changing of case in references"},
	{`/dnszones/\S+ \.etag: got "[0-9a-f-]{36}", recorded "[0-9a-f-]{36}"$`, "the service draws etags"},
	{`\.nameServers\[\]: got "ns\d-01\.azure-dns\.\w+\.", recorded "ns\d-\d\d\.azure-dns\.\w+\."$`, "the service draws a zone's name servers"},
	{`/dnszones/\S+ \.message: got "The resource record '\w+' does not exist in resource group '\S+' of subscription '[0-]+'\.", recorded "The resource record '\w+' does not exist in resource group '\S+' of subscription '\S+'\."$`, "the recorder left the subscription in this message"},

	{`\.tlsSettings\.cipherSuiteSetType: got "TLS12_2022", recorded nothing$`, "a newer API added cipher suites"},
	{`^classic-https-2021/.*\.extendedProperties: got \{\}, recorded nothing$`, "a newer API added extended properties to classic"},
	{`\.enforceMtls: got "Disabled", recorded nothing$`, "a newer API added mutual TLS"},
	{`/origingroups\S* \S+\.authentication: got null, recorded nothing$`, "a newer API added origin authentication"},
	{`^(afd-2023/|aso/Test_CDN_).*\.ruleSetName: got "\w+", recorded nothing$`, "the service names a rule's set only in the recording of 2026"},
	{`^aso/.*\.customRules\.rules\[\]\.groupBy: got .+, recorded nothing$`, "these cassettes use a WAF API older than groupBy"},
	{`^aso/.*\.policySettings\.(captchaExpirationInMinutes|javascriptChallengeExpirationInMinutes|logScrubbing): got null, recorded nothing$`, "these cassettes use a WAF API older than challenges and log scrubbing"},
	{`^classic-waf-2025/test_waf_(exclusions|policy_custom_rules|policy_managed_rules) .*\.captchaExpirationInMinutes: got 30, recorded nothing$`, "these cassettes mix in a WAF API older than CAPTCHA"},

	{`^aso/Test_CDN_.*/origins/\S+ \S+\.(priority: got 1|weight: got 50), recorded null$`, "the defaults are those of 2026; in 2024 they were null"},
	{`^aso/Test_CDN_.*\.tlsSettings\.secret: got null, recorded \{"id":null\}$`, "the service has two forms for no secret, and the simulator one"},
	{`\.error\.message: got "The Resource 'Microsoft\.Network/frontdoorwebapplicationfirewallpolicies/.*recorded "The Resource 'Microsoft\.Network/frontdoorWebApplicationFirewallPolicies/`, "in this one message the service spells the type in another case"},
	{`^aso/Test_Cdn_v20230501\S+ #4 GET \S+ \.properties\.securityPolicyLinks: got \[\], `, "the link is to a security policy left by an earlier run, which the cassette writes only later"},
}
