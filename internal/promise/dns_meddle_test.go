package promise

import (
	"context"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/interlock/interlock/dns"
	"github.com/interlock/interlock/sim/scenario"
)

// orWithDNS meddles in another way one time in four: it deletes the record of one of the stack's hosts.
func orWithDNS(zone string, meddle func(*scenario.Env, *rand.Rand)) func(*scenario.Env, *rand.Rand) {
	return func(env *scenario.Env, random *rand.Rand) {
		if random.IntN(4) > 0 {
			meddle(env, random)
			return
		}
		// These calls meet faults too, and then nothing is changed.
		records, _ := env.Zone(zone).List(context.Background())
		records = slices.DeleteFunc(records, func(r dns.Record) bool {
			return r.Type != dns.A && r.Type != dns.CNAME || strings.HasPrefix(r.Name, "_") || strings.HasPrefix(r.Name, "admin.")
		})
		if len(records) > 0 {
			_, _ = env.Zone(zone).Apply(context.Background(), []dns.Change{{Old: &records[random.IntN(len(records))]}})
		}
	}
}
