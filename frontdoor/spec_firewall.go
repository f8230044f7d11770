package frontdoor

// Firewall is a web application firewall policy. It acts on the hosts of the security
// policies that name it.
type Firewall struct {
	// Name is its name in Azure, and is unique in the Spec.
	Name string `json:"name,omitempty"`
	// ResourceGroup is the provider's by default. It cannot change.
	ResourceGroup string `json:"resourceGroup,omitempty"`
	// Tier is by default that of the profiles that use it, or else Standard.
	Tier Tier              `json:"tier,omitempty"`
	Tags map[string]string `json:"tags,omitempty"`
	// Adopt takes over the existing policy of this name.
	Adopt bool `json:"adopt,omitempty"`
	// Protect refuses any plan that would delete it.
	Protect bool `json:"protect,omitempty"`

	// Mode is Prevention by default.
	Mode     FirewallMode `json:"mode,omitempty"`
	Disabled bool         `json:"disabled,omitempty"`
	// RedirectURL is where ActionRedirect sends clients.
	RedirectURL string `json:"redirectUrl,omitempty"`
	// BlockStatus answers a blocked request: 200, 403 (the default), 405, 406, 429, or 990 to 999.
	BlockStatus int `json:"blockStatus,omitempty"`
	// BlockBody is the text of that answer, not encoded.
	BlockBody string `json:"blockBody,omitempty"`
	// SkipBodyCheck keeps managed rules from inspecting request bodies.
	SkipBodyCheck bool `json:"skipBodyCheck,omitempty"`
	// ChallengeExpiry and CaptchaExpiry are how long a client that passed is trusted, in
	// whole minutes from 5 to 1440. The default is 30. They need Premium.
	ChallengeExpiry Duration `json:"challengeExpiry,omitempty"`
	CaptchaExpiry   Duration `json:"captchaExpiry,omitempty"`
	// ScrubLogs lists what is masked in the firewall's logs.
	ScrubLogs []Scrub `json:"scrubLogs,omitempty"`

	// Rules run in this order, before the managed rules.
	Rules []FirewallRule `json:"rules,omitempty"`
	// Managed needs Premium.
	Managed []ManagedRuleSet `json:"managed,omitempty"`
}

// FirewallMode says whether a firewall acts on what it finds.
type FirewallMode string

// The modes. Detection only logs.
const (
	Prevention FirewallMode = "Prevention"
	Detection  FirewallMode = "Detection"
)

// FirewallRule acts on the requests that meet all of its one to ten conditions.
type FirewallRule struct {
	Name       string      `json:"name"`
	Conditions []Condition `json:"conditions,omitempty"`
	// RateLimit makes the rule act only on the requests above a rate.
	RateLimit *RateLimit `json:"rateLimit,omitempty"`
	// Action is ActionBlock by default.
	Action   FirewallAction `json:"action,omitempty"`
	Disabled bool           `json:"disabled,omitempty"`
}

// FirewallAction is what a firewall does with a request.
type FirewallAction string

// The actions of a firewall. All but ActionLog and ActionScore end the search for a rule.
const (
	ActionBlock    FirewallAction = "Block"
	ActionAllow    FirewallAction = "Allow"
	ActionLog      FirewallAction = "Log"
	ActionRedirect FirewallAction = "Redirect"
	// ActionChallenge has the browser solve a JavaScript challenge. It needs Premium.
	ActionChallenge FirewallAction = "JSChallenge"
	// ActionCaptcha needs Premium.
	ActionCaptcha FirewallAction = "CAPTCHA"
	// ActionScore adds to the anomaly score. It is for the rules of MicrosoftRules 2.0 and later.
	ActionScore FirewallAction = "AnomalyScoring"
)

// RateLimit lets a number of requests through in each window.
type RateLimit struct {
	Requests int `json:"requests"`
	// Window is one minute (the default) or five.
	Window Duration `json:"window,omitempty"`
	// GroupBy says which requests are counted together. The default is ByAddress.
	GroupBy []RateGroup `json:"groupBy,omitempty"`
}

// RateGroup is what a [RateLimit] keeps separate counts for.
type RateGroup string

// The ways to count requests. ByNothing keeps one count for all clients.
const (
	ByAddress RateGroup = "SocketAddr"
	ByCountry RateGroup = "GeoLocation"
	ByNothing RateGroup = "None"
)

// Scrub masks a part of requests in a firewall's logs.
type Scrub struct {
	Field FirewallField `json:"field"`
	// Selector names one header, cookie or argument. With none, all are masked.
	Selector string `json:"selector,omitempty"`
	Disabled bool   `json:"disabled,omitempty"`
}

// FirewallField is a part of a request, for a [Scrub] or an [Exclusion].
type FirewallField string

// The fields. FieldAddress and FieldURI are for a Scrub only, and take no selector.
const (
	FieldHeader        FirewallField = "RequestHeaderNames"
	FieldCookie        FirewallField = "RequestCookieNames"
	FieldQueryArgument FirewallField = "QueryStringArgNames"
	FieldPostArgument  FirewallField = "RequestBodyPostArgNames"
	FieldJSONArgument  FirewallField = "RequestBodyJsonArgNames"
	FieldAddress       FirewallField = "RequestIPAddress"
	FieldURI           FirewallField = "RequestUri"
)
