package awssim

import "cmp"

// acmTagCodes renames the refusals that ACM shares with ELB.
var acmTagCodes = map[string]string{"DuplicateTagKeys": "InvalidTagException", "TooManyTags": "TooManyTagsException"}

func asACM(f *failure) *failure {
	if f != nil {
		f.code = cmp.Or(acmTagCodes[f.code], f.code)
	}
	return f
}

func parseCertificateTags(list []pair) (map[string]string, *failure) {
	for _, tag := range list {
		if f := checkTagKey(tag.Key); f != nil && validTagText(tag.Key, 1, 128) { // well formed, but reserved
			return nil, refuse("InvalidTagException", "%s", f.message)
		}
	}
	tags, f := parseTags(list)
	return tags, asACM(f)
}

type certificateTags struct{ Tags []pair }

type certificateTagsInput struct {
	CertificateArn string
	Tags           []pair
}

func (c *Cloud) listCertificateTags(in certificateRef) (*certificateTags, *failure) {
	cert, f := c.readCertificate(in.CertificateArn)
	if f != nil {
		return nil, f
	}
	return &certificateTags{c.pairs(cert.tags)}, nil
}

func (c *Cloud) addCertificateTags(in certificateTagsInput) (*none, *failure) {
	tags, badTags := parseCertificateTags(append([]pair{}, in.Tags...))
	cert, f := c.findCertificate(in.CertificateArn)
	if f := cmp.Or(badTags, f); f != nil {
		return nil, f
	}
	return &none{}, asACM(cert.addTags(tags))
}

// removeCertificateTags removes a tag that is given with a value only if it has that value.
func (c *Cloud) removeCertificateTags(in certificateTagsInput) (*none, *failure) {
	_, badTags := parseCertificateTags(append([]pair{}, in.Tags...))
	cert, f := c.findCertificate(in.CertificateArn)
	if f := cmp.Or(badTags, f); f != nil {
		return nil, f
	}
	for _, tag := range in.Tags {
		if tag.Value == nil || *tag.Value == cert.tags[tag.Key] {
			delete(cert.tags, tag.Key)
		}
	}
	return &none{}, nil
}
