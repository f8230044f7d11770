package route53_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"time"

	"github.com/interlock/interlock/dns"
	"github.com/interlock/interlock/dns/route53"
	"github.com/interlock/interlock/sim"
	"github.com/interlock/interlock/sim/awssim"
)

func Example() {
	// Against AWS, the configuration comes from config.LoadDefaultConfig.
	cloud := awssim.New(sim.NewWorld(), &awssim.Options{Speed: 1000})
	zone := route53.NewZone(cloud.Config(), "example.com", cloud.AddHostedZone("example.com"), nil)

	ctx := context.Background()
	www := dns.Record{Name: "www.example.com", Type: dns.CNAME, TTL: time.Minute, Values: []string{"shop.example.net"}}
	if _, err := zone.Apply(ctx, []dns.Change{{New: &www}}); err != nil {
		log.Fatal(err)
	}
	records, err := zone.List(ctx)
	if err != nil {
		log.Fatal(err)
	}
	for _, r := range records {
		if r.Type == dns.CNAME {
			fmt.Println(r)
		}
	}

	// A change with no old record expects that there is none.
	_, err = zone.Apply(ctx, []dns.Change{{New: &www}})
	fmt.Println(errors.Is(err, dns.ErrConflict))
	// Output:
	// www.example.com CNAME shop.example.net
	// true
}
