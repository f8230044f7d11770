package azuredns_test

import (
	"context"
	"fmt"
	"log"
	"time"

	"github.com/interlock/interlock/dns"
	"github.com/interlock/interlock/dns/azuredns"
	"github.com/interlock/interlock/sim"
	"github.com/interlock/interlock/sim/azuresim"
)

func Example() {
	// Against Azure, the credential comes from azidentity and the options may be nil.
	cloud := azuresim.New(sim.NewWorld(), &azuresim.Options{Speed: 1000})
	zone := azuredns.NewZone(cloud.AddDNSZone("example.com"), cloud.Credential(), &azuredns.Options{Client: cloud.ClientOptions()})

	ctx := context.Background()
	www := dns.Record{Name: "www.example.com", Type: dns.CNAME, TTL: time.Minute, Values: []string{"shop.example.net"}, Marker: "shop"}
	if _, err := zone.Apply(ctx, []dns.Change{{New: &www}}); err != nil {
		log.Fatal(err)
	}
	records, err := zone.List(ctx)
	if err != nil {
		log.Fatal(err)
	}
	for _, r := range records {
		if r.Marker == "shop" {
			fmt.Println(r)
		}
	}
	// Output: www.example.com CNAME shop.example.net
}
