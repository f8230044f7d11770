package awssim

import (
	"maps"
	"strings"
	"unicode"
	"unicode/utf8"
)

const maxTags = 50

func validTagText(s string, low, high int) bool {
	n := utf8.RuneCountInString(s)
	return n >= low && n <= high && !strings.ContainsFunc(s, func(r rune) bool {
		return !unicode.In(r, unicode.L, unicode.Z, unicode.N) && !strings.ContainsRune("_.:/=+-@", r)
	})
}

func checkTagKey(key string) *failure {
	if !validTagText(key, 1, 128) {
		return invalid("Tag key '%s' must be 1 to 128 letters, digits, spaces and _.:/=+-@", key)
	}
	if strings.HasPrefix(strings.ToLower(key), "aws:") {
		return invalid("Tag keys that start with 'aws:' are reserved")
	}
	return nil
}

// parseTags takes a list that may be absent but, as in the API model, not empty.
func parseTags(list []pair) (map[string]string, *failure) {
	if list != nil && len(list) == 0 {
		return nil, invalid("A list of tags must have at least one member")
	}
	tags := make(map[string]string, len(list))
	for _, tag := range list {
		if f := checkTagKey(tag.Key); f != nil {
			return nil, f
		}
		value := valueOr(tag.Value, "")
		if !validTagText(value, 0, 256) {
			return nil, invalid("Tag value '%s' must be at most 256 letters, digits, spaces and _.:/=+-@", value)
		}
		if _, ok := tags[tag.Key]; ok {
			return nil, refuse("DuplicateTagKeys", "Tag key '%s' was specified more than once", tag.Key)
		}
		tags[tag.Key] = value
	}
	return tags, checkTagCount(tags)
}

func checkTagCount(tags map[string]string) *failure {
	if len(tags) > maxTags {
		return refuse("TooManyTags", "A resource can have at most %d tags", maxTags)
	}
	return nil
}

func (r *resource) addTags(tags map[string]string) *failure {
	merged := maps.Clone(r.tags)
	maps.Copy(merged, tags)
	if f := checkTagCount(merged); f != nil {
		return f
	}
	r.tags = merged
	return nil
}

// createAgain handles the tags of a create call that found its object.
func (c *Cloud) createAgain(r *resource, tags map[string]string) *failure {
	if !c.opts.RepeatedCreateTags {
		return nil
	}
	return r.addTags(tags)
}

func (c *Cloud) findTagged(arn string) (*resource, *failure) {
	var o object
	var f *failure
	switch {
	case balancerKind.names(arn):
		o, f = c.findBalancer(arn)
	case groupKind.names(arn):
		o, f = c.findGroup(arn)
	case listenerKind.names(arn):
		o, f = c.findListener(arn)
	case ruleKind.names(arn):
		o, f = c.findRule(arn)
	default:
		f = invalid("'%s' is not a valid resource ARN", arn)
	}
	if f != nil {
		return nil, f
	}
	return o.base(), nil
}

func (c *Cloud) findOneTagged(arns []string) (*resource, *failure) {
	if len(arns) != 1 {
		return nil, invalid("Exactly one resource can be tagged at a time")
	}
	return c.findTagged(arns[0])
}

type addTagsInput struct {
	ResourceArns []string
	Tags         []pair
}

func (c *Cloud) addTags(in addTagsInput) (*none, *failure) {
	tags, f := parseTags(append([]pair{}, in.Tags...))
	if f != nil {
		return nil, f
	}
	r, f := c.findOneTagged(in.ResourceArns)
	if f != nil {
		return nil, f
	}
	return &none{}, r.addTags(tags)
}

func (c *Cloud) removeTags(in struct{ ResourceArns, TagKeys []string }) (*none, *failure) {
	if len(in.TagKeys) == 0 {
		return nil, invalid("At least one tag key must be specified")
	}
	for _, key := range in.TagKeys {
		if f := checkTagKey(key); f != nil {
			return nil, f
		}
	}
	r, f := c.findOneTagged(in.ResourceArns)
	if f != nil {
		return nil, f
	}
	for _, key := range in.TagKeys {
		delete(r.tags, key)
	}
	return &none{}, nil
}

type tagDescription struct {
	ResourceArn string
	Tags        []pair
}

type tagDescriptions struct{ TagDescriptions []tagDescription }

func (c *Cloud) describeTags(in struct{ ResourceArns []string }) (*tagDescriptions, *failure) {
	if len(in.ResourceArns) == 0 {
		return nil, invalid("At least one resource ARN must be specified")
	}
	found, f := batch(c, in.ResourceArns, c.findTagged)
	if f != nil {
		return nil, f
	}
	return &tagDescriptions{mapped(found, func(r *resource) tagDescription {
		return tagDescription{r.arn, c.pairs(r.tags)}
	})}, nil
}
