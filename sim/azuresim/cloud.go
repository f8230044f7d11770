package azuresim

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"maps"
	"math/rand/v2"
	"strings"
	"time"

	"github.com/interlock/interlock/sim"
	"github.com/interlock/interlock/sim/internal/loopback"
)

// Every Cloud starts with this subscription and this resource group.
const (
	Subscription  = "00000000-0000-0000-0000-000000000000"
	ResourceGroup = "interlock"
)

const subscriptionID = "/subscriptions/" + Subscription

// A Cloud is one Azure tenant. It is safe for concurrent use.
type Cloud struct {
	address string // that in-process clients are given
	world   *sim.World
	engine  sim.Engine
	opts    Options
	timing  Timing
	models  map[kind]*model

	// The rest is guarded by the world's lock.
	rand       *rand.Rand
	buckets    map[string]*bucket
	calls      []*Call
	served     int // calls, forgotten ones too
	intercept  func(Call) Fault
	doomed     []doom
	root       *object               // above the subscriptions
	objects    map[string]*object    // by key
	byHost     map[string][]*object  // the custom domains, whose hosts never change
	operations map[string]*operation // by ID, finished ones too
	started    int                   // operations, forgotten ones too
	finished   []string              // the IDs of operations, oldest first
	vault      map[string][]certificate
	labels     int // endpoint labels that are not to be reused
	edge       edge
	tokens     map[string]int  // issued so far, by the key of a domain
	rejecting  map[string]bool // by host

	classicOpen  bool
	classicEdges map[string]*edge  // by the key of a front door
	stalls       map[string]string // the substate that HTTPS stays in, by host
	failingHTTPS map[string]bool   // by host

	zones       map[string]*zone // by ID in lower case
	etags       int              // given out so far
	spreadUntil time.Time        // when the last write to a zone reaches the world
}

// New adds a cloud to the world, with one resource group and nothing in it.
// The options may be nil. New panics if they make no sense.
func New(world *sim.World, opts *Options) *Cloud {
	o := *cmp.Or(opts, &Options{})
	if o.Speed < 0 || o.PageSize < 0 || o.History < 0 {
		panic("azuresim: Speed, PageSize and History must not be negative")
	}
	for l, n := range o.Limits {
		_, known := defaultLimits[l]
		if !known || n < 0 || n == 0 && (l == LimitReadBurst || l == LimitWriteBurst) {
			panic(fmt.Sprintf("azuresim: %q cannot be limited to %d", l, n))
		}
	}
	o.Limits = maps.Clone(o.Limits)
	o.Speed = cmp.Or(o.Speed, 1)
	o.PageSize = cmp.Or(o.PageSize, 5)
	if o.GroupLabel == nil {
		o.GroupLabel = strings.ToLower
	}
	c := &Cloud{
		address:    loopback.Next(),
		world:      world,
		engine:     world.Engine(),
		opts:       o,
		timing:     *cmp.Or(o.Timing, DefaultTiming()),
		models:     newModels(),
		rand:       rand.New(rand.NewPCG(o.Seed, 0)),
		root:       &object{},
		objects:    map[string]*object{},
		byHost:     map[string][]*object{},
		operations: map[string]*operation{},
		vault:      map[string][]certificate{},
		zones:      map[string]*zone{},
		tokens:     map[string]int{},
		rejecting:  map[string]bool{},
		edge:       edge{objects: map[string]deployed{}},

		classicOpen:  o.ClassicOpen,
		classicEdges: map[string]*edge{},
		stalls:       map[string]string{},
		failingHTTPS: map[string]bool{},
	}
	c.buckets = c.newBuckets()
	c.engine.Do(func() { c.engine.OnDNSChange(c.lookForTokens) })
	c.AddResourceGroup(ResourceGroup)
	return c
}

// AddResourceGroup adds an empty resource group to [Subscription], unless it exists.
func (c *Cloud) AddResourceGroup(name string) {
	c.engine.Do(func() {
		if group := c.group(Subscription, name); group.doc == nil {
			c.establishGroup(group, document{"location": "eastus"})
		}
	})
}

// digest returns n hex digits that depend only on the parts, so that two
// clouds agree on identifiers.
func digest(n int, parts ...any) string {
	sum := sha256.Sum256(fmt.Appendln(nil, parts...))
	return hex.EncodeToString(sum[:])[:n]
}

func guid(parts ...any) string {
	s := digest(32, parts...)
	return s[:8] + "-" + s[8:12] + "-" + s[12:16] + "-" + s[16:20] + "-" + s[20:]
}

// jitter draws an actual delay for one of the bounds in Timing.
func (c *Cloud) jitter(d time.Duration) time.Duration {
	if c.opts.ExactDelays {
		return d
	}
	return time.Duration(float64(d) * (1 - c.rand.Float64()/4))
}

func (c *Cloud) scaled(d time.Duration) time.Duration {
	return time.Duration(float64(d) / c.opts.Speed)
}

// after schedules a change for when d of simulated time has passed.
func (c *Cloud) after(d time.Duration, change func()) *sim.Timer {
	return c.engine.At(c.engine.Now().Add(c.scaled(d)), change)
}
