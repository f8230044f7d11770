package elb

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	acmtypes "github.com/aws/aws-sdk-go-v2/service/acm/types"

	"github.com/interlock/interlock/graph"
	"github.com/interlock/interlock/internal/tagging"
	"github.com/interlock/interlock/internal/telemetry"
	"github.com/interlock/interlock/provider"
)

// liveCertificate is one that ACM issued, or was asked to. Only the stack's own have a state.
type liveCertificate struct {
	resource
	state certificateState
}

func (c *liveCertificate) generation() graph.Generation {
	g := graph.Generation{Fixed: c.state.fixed(), Failed: c.state.failure() != nil}
	if c.state.issued() {
		g.Preference = 1 + min(len(c.state.InUseBy), 1)
	}
	return g
}

// readCertificates asks nothing of a caller who declares none and may not read ACM. Such a
// plan knows of no certificate, and so deletes none.
func (o *observer) readCertificates(ctx context.Context) error {
	err := o.listCertificates(ctx)
	if hasCode(err, accessDenied) && len(o.spec.Certificates) == 0 {
		telemetry.Logger(ctx).WarnContext(ctx, "ACM cannot be read, so any certificates of the stack are left as they are", "stack", o.stack, "error", err)
		o.certificates, o.acmDenied = nil, true
		return nil
	}
	return err
}

// listCertificates reads the tags of those that can be ours, and the state of those that are or may become so.
func (o *observer) listCertificates(ctx context.Context) error {
	list, err := o.client.acm.list(ctx)
	if err != nil {
		return err
	}
	var reads []read
	for _, summary := range sortedSet(list, func(s acmtypes.CertificateSummary) string { return aws.ToString(s.CertificateArn) }) {
		c := &liveCertificate{resource: unnamed(summary.CertificateArn)}
		if names := summary.SubjectAlternativeNameSummaries; len(names) > 0 && !aws.ToBool(summary.HasAdditionalSubjectAlternativeNames) {
			o.certified[c.arn] = hostSet(names)
		}
		if unlessDefault(summary.Type, acmtypes.CertificateTypeAmazonIssued) != "" || summary.ManagedBy != "" {
			o.unownable = append(o.unownable, c.arn)
			continue
		}
		o.certificates = append(o.certificates, c)
		reads = append(reads, func(ctx context.Context) error { return o.readCertificate(ctx, c) })
	}
	err = inParallel(ctx, reads)
	o.certificates = slices.DeleteFunc(o.certificates, func(c *liveCertificate) bool { return c.tags == nil })
	return err
}

// readCertificate leaves one that is listed and not found without tags. It is deleted, or so
// new that a request for it is answered from its token.
func (o *observer) readCertificate(ctx context.Context, c *liveCertificate) error {
	tags, err := o.client.acm.tags(ctx, c.arn)
	asked := slices.ContainsFunc(o.spec.Certificates, func(d Certificate) bool { return d.Adopt == c.arn })
	if err == nil && (asked || tags[tagging.StackKey] == o.stack) {
		c.state, err = o.client.acm.describe(ctx, c.arn)
	}
	if hasCode(err, unknownToACM) {
		return nil
	}
	c.tags = tags
	return cmp.Or(err, tags.CheckFormat(o.stack, c.arn))
}

// claimCertificates marks those that the stack owns or adopts. Each goes by the name that it
// was requested under, unless it has none or two runs at once have requested it twice.
func (o *observer) claimCertificates(problems *provider.Problems) {
	var resources []*resource
	taken := map[string]bool{"": true}
	for _, c := range o.certificates {
		resources = append(resources, &c.resource)
		if c.tags[tagging.StackKey] != o.stack {
			continue
		}
		if name := c.tags[generationTag]; !taken[name] {
			c.name, taken[name] = name, true
		}
		c.key = certificateKey(cmp.Or(c.tags[tagging.NameKey], c.name))
	}
	for i, d := range o.spec.Certificates {
		path := fmt.Sprintf("Certificates[%d].Adopt", i)
		if slices.Contains(o.unownable, d.Adopt) {
			problems.Add(path, "it is imported, private or another service's, so the stack could neither renew nor replace it", "name it on the listener with elb.ExistingCertificate instead")
			continue
		}
		o.adopt(adoption{path: path, key: certificateKey(d.Name), renamedFrom: d.RenamedFrom, existing: d.Adopt}, resources, problems)
	}
	for _, c := range o.certificates {
		if c.ours() {
			o.certified[c.arn] = c.state.hosts()
		}
	}
}
