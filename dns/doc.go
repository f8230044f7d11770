// Package dns is the contract between a stack and a DNS zone.
//
// A caller lists zones in the stack's configuration and host names in its Specs. The
// stack works out the records: those that prove control of a host to a certificate
// service, and those that send clients to a balancer or a Front Door.
//
// Packages route53 and azuredns have zones for the two clouds. For any other service,
// implement [Zone]. It stores records and nothing else: ownership, order and waiting
// are the stack's.
package dns
