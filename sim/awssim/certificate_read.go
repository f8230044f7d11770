package awssim

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"
)

const certificateLifetime = 395 * 24 * time.Hour

// wireCertificateFacts is what a description and a summary have in common.
type wireCertificateFacts struct {
	CertificateArn, DomainName, Status, Type, KeyAlgorithm, RenewalEligibility string

	CreatedAt, IssuedAt, ImportedAt, NotBefore, NotAfter, RevokedAt float64 `json:",omitzero"`
}

func (c *Cloud) factsOf(cert *certificate) wireCertificateFacts {
	w := wireCertificateFacts{
		CertificateArn: cert.arn, Status: c.statusOf(cert), Type: "AMAZON_ISSUED", RenewalEligibility: "INELIGIBLE",
		KeyAlgorithm: strings.Replace(cert.key, "_", "-", 1), // unlike the enum
		CreatedAt:    jsonTime(cert.created), IssuedAt: jsonTime(cert.issued), RevokedAt: jsonTime(cert.revoked),
	}
	if len(cert.domains) > 0 {
		w.DomainName = cert.domains[0]
	}
	if !cert.issued.IsZero() {
		w.NotBefore, w.NotAfter = jsonTime(cert.issued), jsonTime(cert.issued.Add(certificateLifetime))
	}
	if cert.imported {
		w.Type, w.ImportedAt, w.IssuedAt = "IMPORTED", w.CreatedAt, 0
	} else if len(cert.users) > 0 && w.Status == statusIssued {
		w.RenewalEligibility = "ELIGIBLE"
	}
	return w
}

type wireUsage struct {
	Name string
	OID  string `json:",omitzero"`
}

// usages are empty until the certificate is issued.
func (cert *certificate) usages() (basic, extended []wireUsage) {
	if cert.issued.IsZero() {
		return []wireUsage{}, []wireUsage{}
	}
	basic = []wireUsage{{Name: "DIGITAL_SIGNATURE"}}
	if cert.key == defaultKey {
		basic = append(basic, wireUsage{Name: "KEY_ENCIPHERMENT"})
	}
	return basic, []wireUsage{{"TLS_WEB_SERVER_AUTHENTICATION", "1.3.6.1.5.5.7.3.1"}, {"TLS_WEB_CLIENT_AUTHENTICATION", "1.3.6.1.5.5.7.3.2"}}
}

type wireValidation struct {
	DomainName, ValidationDomain, ValidationMethod, ValidationStatus string `json:",omitzero"`

	ValidationEmails []string   `json:",omitzero"`
	ResourceRecord   wireRecord `json:",omitzero"`
}

type wireRecord struct{ Name, Type, Value string }

func (c *Cloud) wireValidations(cert *certificate) []wireValidation {
	if cert.imported {
		return mapped(cert.domains, func(domain string) wireValidation { return wireValidation{DomainName: domain} })
	}
	return mapped(cert.validations, func(v *validation) wireValidation {
		w := wireValidation{DomainName: v.domain, ValidationDomain: v.domain, ValidationMethod: "DNS", ValidationStatus: c.validationStatus(cert, v)}
		if cert.byEmail {
			w.ValidationMethod, w.ValidationEmails = "EMAIL", []string{}
		} else if v.shown || cert.status != statusPending {
			w.ResourceRecord = wireRecord{v.name + ".", "CNAME", v.value + "."}
		}
		return w
	})
}

type certificateDetail struct {
	wireCertificateFacts
	Subject, Issuer, SignatureAlgorithm string
	SubjectAlternativeNames, InUseBy    []string
	KeyUsages, ExtendedKeyUsages        []wireUsage
	Options                             certificateOptions

	Serial, FailureReason, RevocationReason string           `json:",omitzero"`
	DomainValidationOptions                 []wireValidation `json:",omitzero"`
}

type certificateDescription struct{ Certificate certificateDetail }

func (c *Cloud) describeCertificate(in certificateRef) (*certificateDescription, *failure) {
	cert, f := c.readCertificate(in.CertificateArn)
	if f != nil {
		return nil, f
	}
	users := mapped(slices.Collect(maps.Keys(cert.users)), func(b *balancer) string { return b.arn })
	w := certificateDetail{
		wireCertificateFacts: c.factsOf(cert), Issuer: "Amazon", SignatureAlgorithm: "SHA256WITHRSA", FailureReason: cert.reason,
		SubjectAlternativeNames: shuffled(c, cert.domains), InUseBy: shuffled(c, sortedSet(users)),
		Options: certificateOptions{cert.logging, "DISABLED"},
	}
	w.Subject = "CN=" + w.DomainName
	w.KeyUsages, w.ExtendedKeyUsages = cert.usages()
	if cert.detailed || cert.status != statusPending {
		w.DomainValidationOptions = shuffled(c, c.wireValidations(cert))
	}
	if !cert.issued.IsZero() {
		w.Serial = strings.Join(mapped(slices.Collect(slices.Chunk([]byte(digest(32, "%s", cert.arn)), 2)), func(b []byte) string { return string(b) }), ":")
	}
	if cert.key != defaultKey {
		w.SignatureAlgorithm = "SHA256WITHECDSA"
	}
	if cert.imported {
		w.Issuer = "awssim"
	}
	if w.Status == statusRevoked {
		w.RevocationReason = "UNSPECIFIED"
	}
	return &certificateDescription{w}, nil
}

type listCertificatesInput struct {
	CertificateStatuses []string
	Includes            struct{ KeyTypes []string }
	MaxItems            *int
	NextToken           string
}

type certificateSummary struct {
	wireCertificateFacts
	SubjectAlternativeNameSummaries, KeyUsages, ExtendedKeyUsages []string
	HasAdditionalSubjectAlternativeNames, InUse                   bool
	ExportOption                                                  string
	Exported                                                      *bool `json:",omitzero"`
}

type certificateList struct {
	CertificateSummaryList []certificateSummary
	NextToken              string `json:",omitzero"`
}

var keyTypes = strings.Fields("RSA_1024 RSA_2048 RSA_3072 RSA_4096 EC_prime256v1 EC_secp384r1 EC_secp521r1")

func (c *Cloud) listCertificates(in listCertificatesInput) (*certificateList, *failure) {
	keys, statuses, size := in.Includes.KeyTypes, in.CertificateStatuses, valueOr(in.MaxItems, 1000)
	f := checkRange("MaxItems", size, 1, 1000)
	for _, key := range keys {
		f = cmp.Or(f, checkOneOf("Key type", key, keyTypes...))
	}
	for _, status := range statuses {
		f = cmp.Or(f, checkOneOf("Status", status, certificateStatuses...))
	}
	if f != nil {
		return nil, f
	}
	if len(keys) == 0 {
		keys = []string{"RSA_1024", defaultKey}
	}
	matching := slices.DeleteFunc(slices.Collect(maps.Values(c.certificates)), func(cert *certificate) bool {
		return !cert.listed || !slices.Contains(keys, cert.key) || len(statuses) > 0 && !slices.Contains(statuses, c.statusOf(cert))
	})
	found, next, f := page(c, paging{in.NextToken, new(min(size, 400))}, matching, func(cert *certificate) string { return cert.arn })
	return &certificateList{mapped(found, c.summarize), next}, f
}

func (c *Cloud) summarize(cert *certificate) certificateSummary {
	basic, extended := cert.usages()
	name := func(u wireUsage) string { return u.Name }
	shown := min(len(cert.domains), 100)
	w := certificateSummary{
		wireCertificateFacts: c.factsOf(cert), KeyUsages: mapped(basic, name), ExtendedKeyUsages: mapped(extended, name),
		SubjectAlternativeNameSummaries: shuffled(c, cert.domains[:shown]), HasAdditionalSubjectAlternativeNames: shown < len(cert.domains),
		InUse: len(cert.users) > 0, ExportOption: "DISABLED",
	}
	if !cert.imported {
		w.Exported = new(false)
	}
	return w
}
