package elb

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/acm"
	acmtypes "github.com/aws/aws-sdk-go-v2/service/acm/types"

	"github.com/interlock/interlock/graph"
	"github.com/interlock/interlock/internal/tagging"
	"github.com/interlock/interlock/provider"
	"github.com/interlock/interlock/retry"
)

const (
	// longestReadLag is well over the several seconds for which ACM cannot find a new certificate.
	longestReadLag = time.Minute
	// mostTokens is as many as can be tried in the hour that a token lasts.
	mostTokens = int(time.Hour / longestReadLag)
)

// requestToken is a stored format: every run that wants the same generation, in place of the
// same predecessors, sends the same series of tokens.
func requestToken(stack, generation string, predecessors []string, attempt int) string {
	sum := sha256.Sum256([]byte(strings.Join(append([]string{stack, generation, strconv.Itoa(attempt)}, setOf(predecessors)...), "\n")))
	return hex.EncodeToString(sum[:16])
}

// requestCertificate makes at most one. A run finds an earlier run's by its tags, or by its
// token while the listing lags. For an hour, a token may also name a certificate that has
// since been deleted or released, and then the next token is tried.
func (p *planner) requestCertificate(c *certificate, tags tagging.Set) provider.Step {
	hosts := hostSet(c.spec.Hosts)
	var predecessors []string
	for _, r := range p.lineages[c.Key].Retiring {
		predecessors = append(predecessors, r.ID)
	}
	// Only the main name has a limit of its own, which the shortest meets if any does.
	main := slices.MinFunc(hosts, func(a, b string) int { return cmp.Compare(len(a), len(b)) })
	run := func(ctx context.Context, env provider.Env) error {
		for attempt := range mostTokens {
			in := &acm.RequestCertificateInput{
				DomainName: &main, KeyAlgorithm: acmKeys[c.spec.key()], ValidationMethod: acmtypes.ValidationMethodDns, Tags: acmTags(tags),
				IdempotencyToken: new(requestToken(p.stack, c.PhysicalName, predecessors, attempt)),
			}
			if len(hosts) > 1 {
				in.SubjectAlternativeNames = slices.DeleteFunc(slices.Clone(hosts), func(host string) bool { return host == main })
			}
			out, err := callACM(ctx, p.client.acm, p.client.acm.api.RequestCertificate, in)
			if err != nil {
				return err
			}
			arn := aws.ToString(out.CertificateArn)
			found, err := p.confirmRequested(ctx, arn, tags)
			if err != nil {
				return err
			}
			if found != nil {
				c.arn = arn
				env.Publish(provider.Outputs{arnOutput: arn})
				// An earlier run may have requested it with other tags.
				return p.client.retag(ctx, arn, tagging.Compare(found, tags))
			}
			env.Report(arn + " is gone or no longer the stack's, so another is requested")
		}
		return fmt.Errorf("ACM answered %d requests with certificates that are gone or not the stack's", mostTokens)
	}
	return provider.Step{State: graph.State{Name: "create"}, Diffs: append(fixedDiffs(c.spec.fixed()), tags.CallerDiffs()...), Run: run}
}

// confirmRequested returns the tags of the certificate that a request named, or nil if its token was stale.
func (p *planner) confirmRequested(ctx context.Context, arn string, want tagging.Set) (found tagging.Set, err error) {
	// The plan saw this one, and had a reason not to choose it.
	if p.account.ourCertificate(arn) != nil {
		return nil, nil
	}
	// The time is checked between reads, so that throttling is never taken for absence.
	giveUp := time.Now().Add(longestReadLag)
	err = retry.Poll(ctx, briskPolling, func(ctx context.Context) (bool, error) {
		late := time.Now().After(giveUp)
		tags, err := p.client.acm.tags(ctx, arn)
		if err != nil && !hasCode(err, unknownToACM) {
			return false, err
		}
		if tags[tagging.StackKey] == p.stack && tags[generationTag] == want[generationTag] {
			found = tags
		}
		return found != nil || late, nil
	})
	return found, err
}
