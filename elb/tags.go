package elb

import (
	"context"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	elbv2 "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2"
	"github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2/types"

	"github.com/interlock/interlock/provider"
)

// These tags are a stored format. They hold all that a later run must know.
const (
	tagPrefix = "interlock:"
	formatTag = tagPrefix + "format"
	stackTag  = tagPrefix + "stack"
	// nameTag is the declared name. A listener has none, since its port identifies it.
	nameTag = tagPrefix + "name"
	// balancerTag names a group's balancer, which an unattached group does not show.
	balancerTag = tagPrefix + "balancer"
	// warmsTag marks a warm-up rule, with the AWS name of its group.
	warmsTag   = tagPrefix + "warms"
	protectTag = tagPrefix + "protect"
	// retireTag says that the object is draining, and when it may be deleted.
	retireTag = tagPrefix + "retire-after"
	// settleTag says when the last change to a balancer will have reached its traffic.
	settleTag = tagPrefix + "settles-at"
	// movedTag says that the cutover function has moved a balancer's clients.
	movedTag = tagPrefix + "moved"
	// keysTag holds a digest of each of the caller's keys, which tells a tag that left
	// the Spec from one that somebody else set.
	keysTag = tagPrefix + "keys"

	tagFormat = "1"
	// maxCallerTags fits into keysTag, and with ours into the 50 that AWS allows.
	maxCallerTags   = 40
	keyDigestLength = 6
)

type tagSet map[string]string

func keyDigest(key string) string {
	sum := sha256.Sum256([]byte(key))
	return base64.RawURLEncoding.EncodeToString(sum[:])[:keyDigestLength]
}

// wantedTags is the caller's tags with the stack's own.
func wantedTags(stack, name string, protect bool, callers map[string]string) tagSet {
	tags := tagSet{formatTag: tagFormat, stackTag: stack}
	for _, key := range slices.Sorted(maps.Keys(callers)) {
		tags[key] = callers[key]
		tags[keysTag] += keyDigest(key)
	}
	if name != "" {
		tags[nameTag] = name
	}
	if protect {
		tags[protectTag] = "true"
	}
	return tags
}

// managed reports whether the stack set the key.
func (t tagSet) managed(key string) bool {
	if strings.HasPrefix(key, tagPrefix) {
		return true
	}
	for digest := range slices.Chunk([]byte(t[keysTag]), keyDigestLength) {
		if string(digest) == keyDigest(key) {
			return true
		}
	}
	return false
}

// withOthersOf adds the tags that others set on the object which this one stands in for.
func (t tagSet) withOthersOf(original tagSet) tagSet {
	all := maps.Clone(original)
	maps.DeleteFunc(all, func(key, _ string) bool { return original.managed(key) || strings.HasPrefix(key, "aws:") })
	maps.Copy(all, t)
	return all
}

// owner describes who holds an object that is not ours.
func (t tagSet) owner() string {
	if stack := t[stackTag]; stack != "" {
		return "stack " + strconv.Quote(stack)
	}
	return "no stack"
}

func (t tagSet) wire() []types.Tag {
	var tags []types.Tag
	for _, key := range slices.Sorted(maps.Keys(t)) {
		tags = append(tags, types.Tag{Key: &key, Value: new(t[key])})
	}
	return tags
}

// tagChange takes an object's tags from live to wanted.
type tagChange struct {
	set   tagSet
	unset []string
	diffs []provider.Diff
}

func changeTags(live, want tagSet) tagChange {
	change := tagChange{set: tagSet{}}
	all := maps.Clone(want)
	maps.Copy(all, live)
	for _, key := range slices.Sorted(maps.Keys(all)) {
		from, had := live[key]
		to, wanted := want[key]
		switch {
		case wanted && (!had || from != to):
			change.set[key] = to
		case !wanted && live.managed(key):
			change.unset = append(change.unset, key)
		default:
			continue
		}
		diff := provider.Diff{Field: "Tags[" + key + "]", From: quoteIf(had, from), To: quoteIf(wanted, to), Kind: provider.Tag}
		if key == protectTag {
			diff = provider.Diff{Field: "Protect", From: from, To: to, Kind: provider.Tag}
		} else if strings.HasPrefix(key, tagPrefix) {
			diff.Kind = provider.Bookkeeping
		}
		change.diffs = append(change.diffs, diff)
	}
	return change
}

func quoteIf(present bool, text string) string {
	if !present {
		return ""
	}
	return strconv.Quote(text)
}

// callerDiffs is what a plan shows of a new object's tags.
func (t tagSet) callerDiffs() []provider.Diff {
	return slices.DeleteFunc(changeTags(nil, t).diffs, func(d provider.Diff) bool { return d.Kind == provider.Bookkeeping })
}

// retag removes first, so that a crash in between leaves no key of ours unrecorded.
func (c *client) retag(ctx context.Context, arn string, change tagChange) error {
	if len(change.unset) > 0 {
		if err := send(ctx, c, c.elb.RemoveTags, &elbv2.RemoveTagsInput{ResourceArns: []string{arn}, TagKeys: change.unset}); err != nil {
			return err
		}
	}
	if len(change.set) == 0 {
		return nil
	}
	return send(ctx, c, c.elb.AddTags, &elbv2.AddTagsInput{ResourceArns: []string{arn}, Tags: change.set.wire()})
}

// release takes the stack's own tags off, and leaves the caller's.
func (c *client) release(arn string, live tagSet) provider.Run {
	keys := slices.DeleteFunc(slices.Sorted(maps.Keys(live)), func(key string) bool { return !strings.HasPrefix(key, tagPrefix) })
	return func(ctx context.Context, _ provider.Env) error { return c.retag(ctx, arn, tagChange{unset: keys}) }
}

// releaseListener first deletes its warm-up rules, which would only be in the next owner's way.
func (c *client) releaseListener(l *liveListener) provider.Run {
	return func(ctx context.Context, env provider.Env) error {
		for _, r := range l.rules {
			if r.warms == "" {
				continue
			}
			if err := remove(ctx, c, c.elb.DeleteRule, &elbv2.DeleteRuleInput{RuleArn: &r.arn}); err != nil {
				return err
			}
		}
		return c.release(l.arn, l.tags)(ctx, env)
	}
}

// confirmOurs fails unless the object has the identity in want. A create that repeats
// a stranger's settings succeeds and returns the stranger's object, so every create
// checks before and after.
func (c *client) confirmOurs(ctx context.Context, arn string, want tagSet) error {
	sets, err := c.tags(ctx, []string{arn}, notFound...)
	if err != nil {
		return err
	}
	for _, key := range []string{stackTag, nameTag, warmsTag} {
		if sets[0][key] != want[key] {
			return fmt.Errorf("%s has appeared in its place, and belongs to %s; plan again", arn, sets[0].owner())
		}
	}
	return nil
}
