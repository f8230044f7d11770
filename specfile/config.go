package specfile

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	azarm "github.com/Azure/azure-sdk-for-go/sdk/azcore/arm"
	"github.com/aws/aws-sdk-go-v2/aws"
	"go.yaml.in/yaml/v3"

	"github.com/interlock/interlock"
	"github.com/interlock/interlock/dns/azuredns"
	"github.com/interlock/interlock/dns/route53"
	"github.com/interlock/interlock/elb"
	"github.com/interlock/interlock/frontdoor"
	"github.com/interlock/interlock/frontdoor/classic"
	"github.com/interlock/interlock/provider"
)

// Clouds gives the credentials that a file does not hold. Each function is called only if its cloud is used.
type Clouds struct {
	AWS   func(context.Context) (aws.Config, error)
	Azure func(context.Context) (Azure, error)
}

// Azure is how to reach Azure.
type Azure struct {
	Credential azcore.TokenCredential
	// Subscription is for the sections that name none.
	Subscription string
	// Client sets the cloud and the transport, and may be nil.
	Client *azarm.ClientOptions
}

// accounts asks for each cloud once, and keeps what went wrong.
type accounts struct {
	aws   func() aws.Config
	azure func() Azure
	err   error
}

func (c Clouds) open(ctx context.Context) *accounts {
	a := new(accounts)
	a.aws, a.azure = once(ctx, a, "AWS", c.AWS), once(ctx, a, "Azure", c.Azure)
	return a
}

func once[T any](ctx context.Context, a *accounts, cloud string, get func(context.Context) (T, error)) func() T {
	return sync.OnceValue(func() (account T) {
		err := fmt.Errorf("the file uses it, and Clouds.%s is nil", cloud)
		if get != nil {
			account, err = get(ctx)
		}
		if err != nil {
			a.err = errors.Join(a.err, fmt.Errorf("configuring %s: %w", cloud, err))
		}
		return account
	})
}

// Validate returns every problem that can be found without a cloud, credentials or secrets.
func (f *File) Validate() error {
	if problems := f.check(); problems != nil {
		return f.Locate(problems)
	}
	stack, err := interlock.New(f.config(Clouds{}.open(context.Background())))
	if err == nil {
		err = stack.Validate(f.Specs()...)
	}
	return f.Locate(err)
}

// check is for what the file adds to its Specs.
func (f *File) check() (problems provider.Problems) {
	if f.Version != Version {
		problems.Add("Version", fmt.Sprintf("%d is not a version of the format", f.Version), "use 1")
	}
	specs, paths, named := f.Specs(), f.sectionPaths(), map[string]bool{}
	if len(specs) == 0 {
		problems.Add(cmp.Or(f.origin.name, "the file"), "there is no elb, frontdoor or classic section", "add one; to delete a stack, destroy it with the file that made it")
	}
	for i, spec := range specs {
		if named[spec.ProviderName()] {
			problems.Add(paths[i]+".Provider", fmt.Sprintf("two sections have the provider %q", spec.ProviderName()), "give each its own name there")
		}
		named[spec.ProviderName()] = true
	}
	for i, n := range sectionNodes(f.origin.root) {
		// One that ends in a brace, as all do in JSON, is whole.
		if i < len(specs) && n.Style&yaml.FlowStyle == 0 && !listsObjects(n, specs[i]) {
			problems.Add(paths[i], "the section lists no objects, as if the file were cut short", fmt.Sprintf(`to delete all that the provider owns, write "%s: []"`, objectKeys(specs[i])[0]))
		}
	}
	for i, place := range f.places() {
		if place.ResourceGroup == "" {
			problems.Add(paths[len(f.ELB)+i]+".ResourceGroup", "there is no resource group", "name one that exists")
		}
	}
	for i, z := range f.Zones {
		inAzure := z.Azure != "" && z.Route53 == "" && (z.Name == "" || strings.HasSuffix(strings.ToLower(z.Azure), "/"+strings.ToLower(z.Name)))
		if inRoute53 := z.Route53 != "" && z.Name != "" && z.Azure == "" && z.Spread == 0; !inAzure && !inRoute53 {
			problems.Add(fmt.Sprintf("Zones[%d]", i), "this is not one zone", "write {name: APEX, route53: ID} or {azure: RESOURCE-ID}")
		}
	}
	if where, err := parseLock(f.Lock); f.Lock != "" && err != nil {
		problems.Add("Lock", err.Error(), lockForms)
	} else if where.signature != "" {
		problems.Add("Lock", "the URL has a signature, which is a secret", "leave it out, and give the store to the run itself")
	} else if where.directory != "" && !filepath.IsAbs(where.directory) {
		problems.Add("Lock", "runs in different directories would not share this one", "give its whole path")
	}
	return problems
}

func (f *File) places() []Place {
	return append(each(f.FrontDoor, func(s FrontDoor) Place { return s.Place }), each(f.Classic, func(s Classic) Place { return s.Place })...)
}

// Config validates the file, and returns its providers, zones and lock store. Secrets come from the
// environment. Nothing is contacted but by the functions of clouds.
func (f *File) Config(ctx context.Context, clouds Clouds) (interlock.Config, error) {
	return f.configWith(clouds.open(ctx))
}

func (f *File) configWith(a *accounts) (interlock.Config, error) {
	if err := f.Validate(); err != nil {
		return interlock.Config{}, err
	}
	config := f.config(a)
	if f.Lock != "" {
		where, _ := parseLock(f.Lock) // it is valid
		config.Locks = where.open(a)
	}
	if a.err != nil {
		return interlock.Config{}, a.err
	}
	var problems provider.Problems
	paths := f.sectionPaths()
	for i, s := range f.ELB {
		if s.Region == "" && a.aws().Region == "" {
			problems.Add(paths[i]+".Region", "there is no region", "name one here, or set AWS_REGION")
		}
	}
	for i, place := range f.places() {
		if place.Subscription == "" && a.azure().Subscription == "" {
			problems.Add(paths[len(f.ELB)+i]+".Subscription", "there is no subscription", "name one here, or set AZURE_SUBSCRIPTION_ID")
		}
	}
	return config, f.Locate(problems.Err())
}

func (f *File) config(a *accounts) interlock.Config {
	config := interlock.Config{Name: f.Stack, MassDeletePercent: f.MassDeletePercent, Secrets: f.secret}
	for _, s := range f.ELB {
		config.Providers = append(config.Providers, s.provider(a.aws()))
	}
	for _, s := range f.FrontDoor {
		config.Providers = append(config.Providers, s.provider(a.azure()))
	}
	for _, s := range f.Classic {
		config.Providers = append(config.Providers, s.provider(a.azure()))
	}
	for _, z := range f.Zones {
		if z.Azure != "" {
			config.Zones = append(config.Zones, azuredns.NewZone(z.Azure, a.azure().Credential, &azuredns.Options{Client: a.azure().Client, Spread: time.Duration(z.Spread)}))
			continue
		}
		// Route 53 is global, and a region only chooses the partition.
		account := a.aws()
		if len(f.ELB) > 0 {
			account.Region = cmp.Or(f.ELB[0].Region, account.Region)
		}
		account.Region = cmp.Or(account.Region, "us-east-1")
		config.Zones = append(config.Zones, route53.NewZone(account, z.Name, z.Route53, nil))
	}
	return config
}

func (f *File) secret(_ context.Context, name provider.Secret) (string, error) {
	lookup := f.origin.lookupEnv
	if lookup == nil {
		lookup = os.LookupEnv
	}
	if value, ok := lookup(string(name)); ok {
		return value, nil
	}
	return "", errors.New("no environment variable has that name")
}

func (s ELB) provider(account aws.Config) *elb.Provider {
	account.Region = cmp.Or(s.Region, account.Region)
	return elb.NewProvider(account, &elb.Options{
		Name: s.Provider, SharedListeners: s.Options.SharedListeners, Propagation: time.Duration(s.Options.Propagation), HealthDeadline: time.Duration(s.Options.HealthDeadline),
		ProvisionDeadline: time.Duration(s.Options.ProvisionDeadline), CertificateDeadline: time.Duration(s.Options.CertificateDeadline),
		CallsPerSecond: s.Options.CallsPerSecond,
	})
}

func (s FrontDoor) provider(account Azure) *frontdoor.Provider {
	return frontdoor.NewProvider(cmp.Or(s.Subscription, account.Subscription), s.ResourceGroup, account.Credential, &frontdoor.Options{
		Name: s.Provider, Client: account.Client, ResourceGroups: s.Options.ResourceGroups, SharedProfiles: s.Options.SharedProfiles, Serial: s.Options.Serial,
		CertificateDeadline: time.Duration(s.Options.CertificateDeadline), Propagation: time.Duration(s.Options.Propagation),
	})
}

func (s Classic) provider(account Azure) *classic.Provider {
	return classic.NewProvider(cmp.Or(s.Subscription, account.Subscription), s.ResourceGroup, account.Credential, &classic.Options{
		Name: s.Provider, Client: account.Client, ResourceGroups: s.Options.ResourceGroups,
		CertificateDeadline: time.Duration(s.Options.CertificateDeadline), Propagation: time.Duration(s.Options.Propagation),
	})
}
