package elb

import (
	"context"
	"fmt"
	"maps"
	"slices"

	elbv2 "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2"
	"github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2/types"

	"github.com/interlock/interlock/internal/tagging"
	"github.com/interlock/interlock/provider"
)

// These tags are a stored format. With those of package tagging, they hold all that a later run must know.
const (
	// balancerTag names a group's balancer, which an unattached group does not show.
	balancerTag = tagging.Prefix + "balancer"
	// warmsTag marks a warm-up rule, with the AWS name of its group.
	warmsTag = tagging.Prefix + "warms"
	// retireTag says that the object is draining, and when it may be deleted.
	retireTag = tagging.Prefix + "retire-after"
	// settleTag says when the last change to a balancer will have reached its traffic.
	settleTag = tagging.Prefix + "settles-at"
	// movedTag says that the cutover function has moved a balancer's clients.
	movedTag = tagging.Prefix + "moved"
	// attributesTag and defaultsTag are an [attributeRecord], and indexTag a [nameIndex].
	attributesTag = tagging.Prefix + "attributes"
	defaultsTag   = tagging.Prefix + "defaults"
	indexTag      = tagging.Prefix + "index"
	// externalTag marks a group whose targets others register, and heldTag has the hold that such a group
	// was last under. On a balancer it says that the clients are on another generation.
	externalTag = tagging.Prefix + "external"
	heldTag     = tagging.Prefix + "held"
	// offeredTag has the digests of the groups of a forward whose weights a deployer sets.
	offeredTag = tagging.Prefix + "offered"
	// secretTag has the salt and the digest of an action's client secret.
	secretTag = tagging.Prefix + "secret"
	// shiftFromTag has the goal and the origin of a stepped shift, and shiftTag its step and the end of that step's pause.
	shiftFromTag = tagging.Prefix + "shift-from"
	shiftTag     = tagging.Prefix + "shift"
	// lingerTag is the stack's memo on a balancer that goes: when its records will have left the caches.
	lingerTag = tagging.Prefix + "linger"
	// generationTag is the physical name under which a certificate was requested. ACM has no names.
	generationTag = tagging.Prefix + "generation"
)

// maxCallerTags leaves room for more of those above than other providers need.
const maxCallerTags = tagging.MostCallerTags - 5

var secondaryIPsDigest = tagging.Digest(secondaryIPsAttribute)

// keepTags leaves some of the stack's own tags as they are.
func keepTags(want, live tagging.Set, keys ...string) {
	for _, key := range keys {
		if value, has := live[key]; has {
			want[key] = value
		}
	}
}

func addTags(arn string, set tagging.Set) *elbv2.AddTagsInput {
	return &elbv2.AddTagsInput{ResourceArns: []string{arn}, Tags: wireTags(set)}
}

func wireTags(set tagging.Set) []types.Tag {
	var tags []types.Tag
	for _, key := range slices.Sorted(maps.Keys(set)) {
		tags = append(tags, types.Tag{Key: &key, Value: new(set[key])})
	}
	return tags
}

// retag removes first, so that a crash in between leaves no key of ours unrecorded.
func (c *client) retag(ctx context.Context, arn string, change tagging.Change) error {
	if inACM(arn) {
		return c.acm.retag(ctx, arn, change)
	}
	if len(change.Unset) > 0 {
		if err := send(ctx, c, c.elb.RemoveTags, &elbv2.RemoveTagsInput{ResourceArns: []string{arn}, TagKeys: change.Unset}); err != nil {
			return err
		}
	}
	if len(change.Set) == 0 {
		return nil
	}
	return send(ctx, c, c.elb.AddTags, addTags(arn, change.Set))
}

// saveMemo takes the tag off for an empty memo.
func (c *client) saveMemo(arn string) func(context.Context, string) error {
	return func(ctx context.Context, memo string) error {
		if memo == "" {
			return c.retag(ctx, arn, tagging.Change{Unset: []string{lingerTag}})
		}
		return c.retag(ctx, arn, tagging.Change{Set: tagging.Set{lingerTag: memo}})
	}
}

// release takes the stack's own tags off, and leaves the caller's.
func (c *client) release(arn string, live tagging.Set) provider.Run {
	return func(ctx context.Context, _ provider.Env) error { return c.retag(ctx, arn, live.Release()) }
}

func (c *client) releaseListener(l *liveListener) provider.Run {
	return func(ctx context.Context, env provider.Env) error {
		if err := c.deleteWarmUps(ctx, l); err != nil {
			return err
		}
		return c.release(l.arn, l.tags)(ctx, env)
	}
}

// deleteWarmUps is for a release, after which they would only be in the next owner's way.
func (c *client) deleteWarmUps(ctx context.Context, l *liveListener) error {
	for _, r := range l.rules {
		if r.warms == "" {
			continue
		}
		if err := remove(ctx, c, c.elb.DeleteRule, &elbv2.DeleteRuleInput{RuleArn: &r.arn}); err != nil {
			return err
		}
	}
	return nil
}

// confirmOurs fails unless the object has the identity in want. A create that repeats
// a stranger's settings succeeds and returns the stranger's object, so every create
// checks before and after.
func (c *client) confirmOurs(ctx context.Context, arn string, want tagging.Set) error {
	sets, err := c.tags(ctx, []string{arn}, notFound...)
	if err != nil {
		return err
	}
	for _, key := range []string{tagging.StackKey, tagging.NameKey, warmsTag} {
		if sets[0][key] != want[key] {
			return fmt.Errorf("%s has appeared in its place, and belongs to %s; plan again", arn, sets[0].Owner())
		}
	}
	return nil
}

// publishOurs gives out a new object's ARN only once it is known not to be a stranger's.
func (c *client) publishOurs(ctx context.Context, env provider.Env, arn string, want tagging.Set) error {
	if err := c.confirmOurs(ctx, arn, want); err != nil {
		return err
	}
	env.Publish(provider.Outputs{arnOutput: arn})
	return nil
}
