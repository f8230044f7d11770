package azuresim

import (
	"cmp"
	"slices"
	"strings"
	"time"
)

func originGroupModel() *model {
	return &model{
		parent: profiles, typeName: "Microsoft.Cdn/profiles/origingroups", label: "AfdOriginGroup",
		name: shortName, total: LimitOriginGroups,
		shape: shape{
			nested("loadBalancingSettings",
				number("sampleSize", 0, 255).needed(),
				number("successfulSamplesRequired", 0, 255).needed(),
				number("additionalLatencyInMilliseconds", 0, 1000).or(0.0),
			).needed(),
			nested("healthProbeSettings",
				text("probePath").or("/"),
				text("probeRequestType", "NotSet", "GET", "HEAD").or("HEAD"),
				text("probeProtocol", "NotSet", "Http", "Https").needed(),
				number("probeIntervalInSeconds", 1, 255).or(240.0),
			),
			number("trafficRestorationTimeToHealedOrNewEndpointsInMinutes", 0, 50),
			toggle("sessionAffinityState").or("Disabled"),
			nested("authentication"),
		},
		prepare: func(_ *Cloud, _ *object, next document) *failure {
			return cmp.Or(checkSamples(next.props().at("loadBalancingSettings")),
				checkProbePath(next.props().at("healthProbeSettings"), "probePath"))
		},
		mayDelete: func(_ *Cloud, o *object) *failure {
			if groupInUse(o) {
				return invented("The origin group is still associated with a route or a rule.")
			}
			return nil
		},
		pace: func(c *Cloud, o *object, next document) (time.Duration, bool) {
			return c.writeOrDelete(c.timing.OriginGroup, next), o.doc != nil
		},
	}
}

func checkSamples(balancing document) *failure {
	if balancing.number("successfulSamplesRequired") > balancing.number("sampleSize") {
		return invented("SuccessfulSamplesRequired must not exceed SampleSize.")
	}
	return nil
}

func checkProbePath(probe document, field string) *failure {
	if probe != nil && !strings.HasPrefix(probe.text(field), "/") {
		return invented("The probe path must start with '/'.")
	}
	return nil
}

func groupInUse(group *object) bool {
	return len(group.users(routes, routeGroup)) > 0 || len(group.users(rules, ruleGroups)) > 0
}

// checkGroupServes refuses a route or a rule that would send traffic nowhere.
func (c *Cloud) checkGroupServes(user *object, key string) *failure {
	if group := c.usable(user, originGroups, key); group != nil && slices.ContainsFunc(group.children[origins], serves) {
		return nil
	}
	return badRequest("Please make sure that the originGroup is created successfully " +
		"and at least one enabled origin is created under the origin group.")
}
