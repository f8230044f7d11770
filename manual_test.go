package interlock_test

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/interlock/interlock/elb"
	"github.com/interlock/interlock/internal/manual"
	"github.com/interlock/interlock/sim/awssim"
)

// manualScope is what the pages take for granted.
const manualScope = `
import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"testing"
	"testing/synctest"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/interlock/interlock"
	"github.com/interlock/interlock/dns"
	"github.com/interlock/interlock/dns/azuredns"
	"github.com/interlock/interlock/dns/route53"
	"github.com/interlock/interlock/elb"
	"github.com/interlock/interlock/frontdoor"
	"github.com/interlock/interlock/frontdoor/classic"
	"github.com/interlock/interlock/lock"
	"github.com/interlock/interlock/lock/s3lock"
	"github.com/interlock/interlock/progress"
	"github.com/interlock/interlock/provider"
	"github.com/interlock/interlock/sim"
	"github.com/interlock/interlock/sim/awssim"
	"github.com/interlock/interlock/sim/azuresim"
	"github.com/interlock/interlock/sim/scenario"
)

var (
	ctx        context.Context
	err        error
	t          *testing.T
	file       *os.File
	awsConfig  aws.Config
	credential azcore.TokenCredential
	providers  []provider.Provider
	stack      *interlock.Stack
	plan       *interlock.Plan
	result     *interlock.Result
	fd         *frontdoor.Provider
	cl         *classic.Provider
	door       classic.FrontDoor
	login      elb.OIDC
	subnets    []string

	vpc, subnet, allocationID, arn, listenerARN, hostedZoneID, subscription, secretID, zoneResourceID string

	profile, oldBalancer, newBalancer provider.Spec
	shop                              func(port int) elb.Spec
	addToService, removeFromService   func(ctx context.Context, group string) error
	pointRecords                      func(ctx context.Context, from, to string) error
)
`

func manualPages(t *testing.T) []string {
	pages, err := filepath.Glob("docs/*.md")
	if err != nil {
		t.Fatal(err)
	}
	return append(pages, "README.md")
}

func readPage(t *testing.T, page string) string {
	text, err := os.ReadFile(page)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestTheManualsGoCompiles(t *testing.T) {
	// An integration's page is checked in its own module.
	pages := slices.DeleteFunc(manualPages(t), func(page string) bool {
		_, err := os.Stat(filepath.Join("integrations", strings.TrimSuffix(filepath.Base(page), ".md"), "manual_test.go"))
		return err == nil
	})
	wrong := filepath.Join(t.TempDir(), "wrong.md")
	if err := os.WriteFile(wrong, []byte("Text\n\n```go\nelb.Spec{Groups: nil}\n```\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	problems := manual.Check(manualScope, append(pages, wrong)...)
	if len(problems) != 1 || !strings.Contains(problems[0].Error(), "wrong.md:4") {
		t.Errorf("want only the problem of wrong.md, got %q", problems)
	}
}

func TestTheManualsLinksLeadSomewhere(t *testing.T) {
	links, headings, unspelt := regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]+))?\)`), regexp.MustCompile(`(?m)^#+ (.*)`), regexp.MustCompile(`[^\w -]`)
	for _, page := range manualPages(t) {
		for _, link := range links.FindAllStringSubmatch(readPage(t, page), -1) {
			target, anchor := filepath.Join(filepath.Dir(page), link[1]), link[2]
			if link[1] == "" {
				target = page
			}
			isAnchor := func(heading []string) bool {
				return strings.ReplaceAll(unspelt.ReplaceAllString(strings.ToLower(heading[1]), ""), " ", "-") == anchor
			}
			if _, err := os.Stat(target); err != nil || anchor != "" && !slices.ContainsFunc(headings.FindAllStringSubmatch(readPage(t, target), -1), isAnchor) {
				t.Errorf("%s: %s leads nowhere", page, link[0])
			}
		}
	}
}

func TestTheREADMEShowsThePlanOfItsProgram(t *testing.T) {
	inAWS(t, func(l *lab, _ *awssim.Cloud) {
		plan := l.plan(elb.Spec{
			TargetGroups: []elb.TargetGroup{{Name: "app", VPC: awssim.VPC, Port: 8080, Targets: elb.IPs("10.0.1.7")}},
			LoadBalancers: []elb.LoadBalancer{{
				Name: "web", Scheme: elb.InternetFacing, Subnets: awssim.Subnets(),
				Listeners: []elb.Listener{{Port: 80, Default: elb.Forward("app")}},
			}},
		})
		_, shown, _ := strings.Cut(readPage(t, "README.md"), "```text\n")
		shown, _, _ = strings.Cut(shown, "```")
		for part := range strings.SplitSeq(shown, "…\n") {
			if part = strings.TrimSpace(part); part == "" || !strings.Contains(plan.String(), part) {
				t.Errorf("the plan lacks\n%s\n\nIt is\n%s", part, plan)
			}
		}
	})
}
