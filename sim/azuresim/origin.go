package azuresim

import (
	"net/netip"
	"regexp"
	"slices"
	"time"
)

const (
	privateLink = "sharedPrivateLinkResource"
	nameCheck   = "enforceCertificateNameCheck"
)

var hostName = regexp.MustCompile(`^(?i)([a-z0-9]([a-z0-9_-]{0,61}[a-z0-9])?\.)+[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?$`)

func originModel() *model {
	return &model{
		parent: originGroups, typeName: "Microsoft.Cdn/profiles/origingroups/origins", label: "AfdOrigin",
		name: shortName, total: LimitOrigins, perParent: LimitOriginsPerGroup,
		shape: shape{
			text("hostName").needed(),
			number("httpPort", 1, 65535).or(80.0),
			number("httpsPort", 1, 65535).or(443.0),
			text("originHostHeader"),
			number("priority", 1, 5).or(1.0),
			number("weight", 1, 1000).or(50.0),
			toggle("enabledState").or("Enabled"),
			flag(nameCheck),
			nested(privateLink, reference("privateLink").needed(), text("groupId"),
				text("privateLinkLocation").needed(), text("requestMessage"), text("status")),
			readOnly("originGroupName"),
		},
		prepare:   (*Cloud).prepareOrigin,
		mayDelete: func(_ *Cloud, o *object) *failure { return checkNotLast(o) },
		pace: func(c *Cloud, _ *object, next document) (time.Duration, bool) {
			return c.writeOrDelete(c.timing.Origin, next), true
		},
		show: func(_ *Cloud, o *object, props document) { props["originGroupName"] = o.parent.name },
	}
}

func (c *Cloud) prepareOrigin(o *object, next document) *failure {
	props := next.props()
	if props[nameCheck] == nil {
		props[nameCheck] = o.doc == nil // the default differs between a create and an update
	}
	if f := checkAddress(props.text("hostName")); f != nil {
		return f
	}
	if props["originHostHeader"] == "" {
		return invented("The origin host header must be a host name or null.")
	}
	private := props[privateLink] != nil
	if private {
		props.at(privateLink)["status"] = nil
		if tier(o.profile.doc) != premium {
			return invented("Private link needs a Premium profile.")
		}
		if props[nameCheck] != true {
			return invented("Private link needs the certificate name check.")
		}
	}
	for _, other := range o.siblings() {
		if slices.ContainsFunc(other.versions(), func(v document) bool { return (v[privateLink] != nil) != private }) {
			return badRequest("Origin Group can only have origins with private links or origins without private links. " +
				"They cannot have a mix of both")
		}
	}
	if !props.enabled() {
		return checkNotLast(o)
	}
	return nil
}

func checkAddress(host string) *failure {
	if _, err := netip.ParseAddr(host); err != nil && !hostName.MatchString(host) {
		return invented("The origin host name '%s' is neither a domain name nor an IP address.", host)
	}
	return nil
}

// serves reports whether an origin is provisioned and enabled, and stays so.
func serves(origin *object) bool {
	return origin.provisioned() && !origin.failed && origin.doc.props().enabled() && origin.settled.props().enabled()
}

// checkNotLast refuses to take away the only origin of a group that is in use.
func checkNotLast(o *object) *failure {
	if !o.settled.props().enabled() || slices.ContainsFunc(o.siblings(), serves) || !groupInUse(o.parent) {
		return nil
	}
	return badRequest("Cannot disable or delete the last origin when the origin group is still associated " +
		"with a route or a rule. Please disassociate the origin group and try again.")
}
