package elb

import (
	"context"
	"maps"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/arn"
	"github.com/aws/aws-sdk-go-v2/service/acm"
	acmtypes "github.com/aws/aws-sdk-go-v2/service/acm/types"

	"github.com/interlock/interlock/internal/awscall"
	"github.com/interlock/interlock/internal/tagging"
	"github.com/interlock/interlock/retry"
)

const (
	// unknownToACM is also what a new certificate gives for several seconds.
	unknownToACM     errorCode = "ResourceNotFoundException"
	certificateInUse errorCode = "ResourceInUseException"
	accessDenied     errorCode = "AccessDeniedException"

	certificatePageSize = 1000
)

// acmClient is ACM with its retries off. The service limits each call by itself.
type acmClient struct {
	api    *acm.Client
	pacers map[string]*retry.Pacer
}

func newACMClient(config aws.Config) *acmClient {
	c := &acmClient{api: acm.NewFromConfig(config), pacers: map[string]*retry.Pacer{}}
	for operation, perSecond := range map[string]int{
		"ListCertificates": 1, "DescribeCertificate": 10, "ListTagsForCertificate": 10,
		"RequestCertificate": 5, "DeleteCertificate": 10, "AddTagsToCertificate": 5, "RemoveTagsFromCertificate": 5,
	} {
		c.pacers[operation] = retry.NewPacer(float64(perSecond), perSecond)
	}
	return c
}

func callACM[In, Out any](ctx context.Context, c *acmClient, method func(context.Context, *In, ...func(*acm.Options)) (*Out, error), in *In, lagging ...errorCode) (*Out, error) {
	return awscall.Do(ctx, awscall.Policy{Pacer: c.pacers[awscall.Operation[In]()], Lagging: lagging}, method, in)
}

func inACM(text string) bool {
	parsed, err := arn.Parse(text)
	return err == nil && parsed.Service == "acm"
}

// list names every key type, since ACM otherwise hides all but the shortest RSA keys.
func (c *acmClient) list(ctx context.Context) ([]acmtypes.CertificateSummary, error) {
	return pages(func(token *string) ([]acmtypes.CertificateSummary, *string, error) {
		out, err := callACM(ctx, c, c.api.ListCertificates, &acm.ListCertificatesInput{
			Includes: &acmtypes.Filters{KeyTypes: acmtypes.KeyAlgorithm("").Values()}, MaxItems: aws.Int32(certificatePageSize), NextToken: token,
		})
		if err != nil {
			return nil, nil, err
		}
		return out.CertificateSummaryList, out.NextToken, nil
	})
}

func (c *acmClient) describe(ctx context.Context, arn string, lagging ...errorCode) (certificateState, error) {
	out, err := callACM(ctx, c, c.api.DescribeCertificate, &acm.DescribeCertificateInput{CertificateArn: &arn}, lagging...)
	if err != nil {
		return certificateState{}, err
	}
	return certificateState(valueOr(out.Certificate, acmtypes.CertificateDetail{})), nil
}

func (c *acmClient) tags(ctx context.Context, arn string) (tagging.Set, error) {
	out, err := callACM(ctx, c, c.api.ListTagsForCertificate, &acm.ListTagsForCertificateInput{CertificateArn: &arn})
	if err != nil {
		return nil, err
	}
	tags := tagging.Set{}
	for _, tag := range out.Tags {
		tags[aws.ToString(tag.Key)] = aws.ToString(tag.Value)
	}
	return tags, nil
}

func acmTags(set tagging.Set) (tags []acmtypes.Tag) {
	for _, key := range slices.Sorted(maps.Keys(set)) {
		tags = append(tags, acmtypes.Tag{Key: &key, Value: new(set[key])})
	}
	return tags
}

// retag removes first, as for the other kinds. A tag with no value is removed whatever its value is.
func (c *acmClient) retag(ctx context.Context, arn string, change tagging.Change) (err error) {
	if len(change.Unset) > 0 {
		in := &acm.RemoveTagsFromCertificateInput{CertificateArn: &arn}
		for _, key := range change.Unset {
			in.Tags = append(in.Tags, acmtypes.Tag{Key: &key})
		}
		_, err = callACM(ctx, c, c.api.RemoveTagsFromCertificate, in, unknownToACM)
	}
	if err == nil && len(change.Set) > 0 {
		_, err = callACM(ctx, c, c.api.AddTagsToCertificate, &acm.AddTagsToCertificateInput{CertificateArn: &arn, Tags: acmTags(change.Set)}, unknownToACM)
	}
	return err
}
