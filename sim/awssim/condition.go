package awssim

import (
	"cmp"
	"net/netip"
	"regexp"
	"slices"
	"strings"
)

// Field is what a condition looks at, as the API names it.
type Field string

// The fields of a condition.
const (
	FieldHost     Field = "host-header"
	FieldPath     Field = "path-pattern"
	FieldMethod   Field = "http-request-method"
	FieldSourceIP Field = "source-ip"
	FieldHeader   Field = "http-header"
	FieldQuery    Field = "query-string"
)

// A Condition holds if any of its values matches.
type Condition struct {
	Field  Field
	Header string       // for FieldHeader
	Values []string     // sorted; for all but FieldQuery
	Query  []QueryValue // sorted; for FieldQuery

	// Regex says that Values are regular expressions, and not patterns with
	// wildcards. A condition never has both.
	Regex bool

	// IPAddressType, "ipv4" or "ipv6", takes the place of Values in the
	// FieldSourceIP condition of a Network Load Balancer.
	IPAddressType string
}

// A QueryValue matches a query parameter. An empty Key matches any.
type QueryValue struct{ Key, Value string }

func compareQueryValues(a, b QueryValue) int {
	return cmp.Or(cmp.Compare(a.Key, b.Key), cmp.Compare(a.Value, b.Value))
}

func compareConditions(a, b Condition) int {
	return cmp.Or(cmp.Compare(a.Field, b.Field), cmp.Compare(a.Header, b.Header),
		slices.Compare(a.Values, b.Values), slices.CompareFunc(a.Query, b.Query, compareQueryValues),
		cmp.Compare(a.valuesName(), b.valuesName()), cmp.Compare(a.IPAddressType, b.IPAddressType))
}

func (cond Condition) equal(other Condition) bool { return compareConditions(cond, other) == 0 }

// valuesName is what the API calls the condition's Values.
func (cond Condition) valuesName() string {
	if cond.Regex {
		return "RegexValues"
	}
	return "Values"
}

type wireCondition struct {
	Field               Field
	Values, RegexValues []string

	HostHeaderConfig, PathPatternConfig *patternList

	HttpRequestMethodConfig *valueList
	SourceIpConfig          *sourceConfig
	HttpHeaderConfig        *headerConfig
	QueryStringConfig       *queryConfig
}

type valueList struct{ Values []string }

type patternList struct{ Values, RegexValues []string }

type sourceConfig struct {
	Values        []string
	IpAddressType string
}

type headerConfig struct {
	HttpHeaderName      string
	Values, RegexValues []string
}

type queryConfig struct{ Values []QueryValue }

func (c *Cloud) parseConditions(b *balancer, list []wireCondition) ([]Condition, *failure) {
	if len(list) == 0 {
		return nil, invalid("A rule must have at least one condition")
	}
	var conditions []Condition
	var values, wildcards int
	seen := map[Field]bool{}
	for _, in := range list {
		cond, f := parseCondition(in)
		if f != nil {
			return nil, f
		}
		switch network := b.family == nlb; {
		case network && cond.IPAddressType == "":
			return nil, invalid("Network Load Balancers support only a '%s' condition with an IpAddressType", FieldSourceIP)
		case !network && cond.IPAddressType != "":
			return nil, invalid("Only Network Load Balancers support IpAddressType in a condition")
		}
		if seen[cond.Field] && cond.Field != FieldHeader && cond.Field != FieldQuery {
			return nil, invalid("A rule can only have one '%s' condition", cond.Field)
		}
		seen[cond.Field] = true
		conditions = append(conditions, cond)
		values += len(cond.Values) + len(cond.Query)
		if cond.Regex {
			continue // it has no wildcards
		}
		all := strings.Join(cond.Values, "")
		for _, q := range cond.Query {
			all += q.Key + q.Value
		}
		wildcards += strings.Count(all, "*") + strings.Count(all, "?")
	}
	if limit := c.limits[LimitValuesPerRule]; values > limit {
		return nil, invalid("A rule can only have '%d' condition values", limit) // reported
	}
	slices.SortFunc(conditions, compareConditions)
	return conditions, c.checkLimit(LimitWildcardsPerRule, wildcards)
}

// configs names the typed configurations that the condition carries.
func (in wireCondition) configs() (names []string) {
	for name, given := range map[string]bool{
		"HostHeaderConfig":        in.HostHeaderConfig != nil,
		"PathPatternConfig":       in.PathPatternConfig != nil,
		"HttpRequestMethodConfig": in.HttpRequestMethodConfig != nil,
		"SourceIpConfig":          in.SourceIpConfig != nil,
		"HttpHeaderConfig":        in.HttpHeaderConfig != nil,
		"QueryStringConfig":       in.QueryStringConfig != nil,
	} {
		if given {
			names = append(names, name)
		}
	}
	return names
}

var (
	hostPattern   = regexp.MustCompile(`^[a-z0-9*?._-]*\.[a-z*?]+$`)
	pathPattern   = regexp.MustCompile(`^[A-Za-z0-9_.$/~"'@:+&*?%-]+$`)
	methodPattern = regexp.MustCompile(`^[A-Z_-]{1,40}$`)
	headerPattern = regexp.MustCompile("^[A-Za-z0-9!#$%&'+.^_`|~-]{1,40}$")
)

// checkForm refuses a condition that says its values in two places.
func (in wireCondition) checkForm() *failure {
	switch configs := in.configs(); {
	case len(configs) > 1:
		return invalid("A condition can only have one configuration")
	case len(configs) == 1 && len(in.Values) > 0:
		return invalid("You cannot provide both Values and '%s' for a condition of type '%s'", configs[0], in.Field) // reported
	case len(in.Values) > 1:
		return invalid("Values can hold only one value; use the configuration of the condition type for more")
	case len(in.RegexValues) == 0:
		return nil
	case in.Field != FieldHost && in.Field != FieldPath && in.Field != FieldHeader:
		return invalid("A condition of type '%s' cannot have RegexValues", in.Field)
	case in.HttpHeaderConfig != nil && len(in.HttpHeaderConfig.RegexValues) == 0:
		return nil // the header's name has no other place
	case len(configs) == 1:
		return invalid("You cannot provide both RegexValues and '%s' for a condition of type '%s'", configs[0], in.Field)
	}
	return nil
}

func parseCondition(in wireCondition) (Condition, *failure) {
	cond := Condition{Field: in.Field}
	if f := in.checkForm(); f != nil {
		return cond, f
	}

	bare := patternList{in.Values, in.RegexValues}
	var expressions []string
	valid := func(string) bool { return true }
	switch in.Field {
	case FieldHost:
		config := valueOr(in.HostHeaderConfig, bare)
		cond.Values, expressions, valid = mapped(config.Values, strings.ToLower), config.RegexValues, hostPattern.MatchString
	case FieldPath:
		config := valueOr(in.PathPatternConfig, bare)
		cond.Values, expressions, valid = config.Values, config.RegexValues, pathPattern.MatchString
	case FieldMethod:
		cond.Values, valid = valueOr(in.HttpRequestMethodConfig, valueList{}).Values, methodPattern.MatchString
	case FieldSourceIP:
		config := valueOr(in.SourceIpConfig, sourceConfig{})
		if config.IpAddressType != "" {
			if len(config.Values) > 0 {
				return cond, invalid("You cannot provide both Values and IpAddressType for a condition of type '%s'", in.Field)
			}
			cond.IPAddressType = config.IpAddressType
			return cond, checkOneOf("IP address type", cond.IPAddressType, "ipv4", "ipv6")
		}
		cond.Values, valid = config.Values, validSourceRange
	case FieldHeader:
		config := valueOr(in.HttpHeaderConfig, headerConfig{})
		cond.Header, cond.Values, expressions = config.HttpHeaderName, config.Values, slices.Concat(config.RegexValues, in.RegexValues)
		if !headerPattern.MatchString(cond.Header) || strings.EqualFold(cond.Header, "Host") {
			return cond, invalid("The header name '%s' is not valid in a condition", cond.Header)
		}
	case FieldQuery:
		cond.Query = valueOr(in.QueryStringConfig, queryConfig{}).Values
	default:
		return cond, invalid("The condition field '%s' is not valid", in.Field)
	}
	if len(expressions) > 0 {
		if len(cond.Values) > 0 {
			return cond, invalid("You cannot provide both Values and RegexValues for a condition of type '%s'", in.Field)
		}
		cond.Values, cond.Regex, valid = expressions, true, validExpression
	}

	if len(cond.Values)+len(cond.Query) == 0 {
		return cond, invalid("A condition of type '%s' must have at least one value", in.Field)
	}
	for _, v := range cond.Values {
		if v == "" || len(v) > 128 || !valid(v) {
			return cond, invalid("The value '%s' is not valid in the %s of a condition of type '%s'", v, cond.valuesName(), in.Field)
		}
	}
	for _, q := range cond.Query {
		if q.Value == "" || len(q.Value) > 128 || len(q.Key) > 128 {
			return cond, invalid("The value '%s=%s' is not valid in a condition of type '%s'", q.Key, q.Value, in.Field)
		}
	}
	slices.Sort(cond.Values)
	slices.SortFunc(cond.Query, compareQueryValues)
	return cond, nil
}

func validSourceRange(s string) bool {
	_, err := netip.ParsePrefix(s)
	return err == nil && s != "255.255.255.255/32"
}

var unicodeClass = regexp.MustCompile(`(^|[^\\])(\\\\)*\\[pP]`)

// validExpression takes the syntax of RE2, which lacks all that the service
// documents as unsupported, except for Unicode classes.
func validExpression(s string) bool {
	_, err := regexp.Compile(s)
	return err == nil && !unicodeClass.MatchString(s)
}

// wireCondition gives host and path values in both forms, although a request
// that sends them back so is refused.
func (c *Cloud) wireCondition(cond Condition) wireCondition {
	values := shuffled(c, cond.Values)
	patterns := patternList{Values: values}
	if cond.Regex {
		patterns = patternList{RegexValues: values}
	}
	w := wireCondition{Field: cond.Field, Values: []string{}}
	switch cond.Field {
	case FieldHost:
		w.Values, w.RegexValues, w.HostHeaderConfig = append(w.Values, patterns.Values...), patterns.RegexValues, &patterns
	case FieldPath:
		w.Values, w.RegexValues, w.PathPatternConfig = append(w.Values, patterns.Values...), patterns.RegexValues, &patterns
	case FieldMethod:
		w.HttpRequestMethodConfig = &valueList{values}
	case FieldSourceIP:
		w.SourceIpConfig = &sourceConfig{values, cond.IPAddressType}
	case FieldHeader:
		w.HttpHeaderConfig = &headerConfig{cond.Header, patterns.Values, patterns.RegexValues}
	case FieldQuery:
		w.QueryStringConfig = &queryConfig{shuffled(c, cond.Query)}
	}
	return w
}
