package simserver

import (
	"cmp"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/interlock/interlock/sim"
	"github.com/interlock/interlock/sim/awssim"
	"github.com/interlock/interlock/sim/azuresim"
)

const (
	// history bounds what each cloud remembers of its calls and operations.
	history = 10_000

	// Beyond these, scaled durations and rates overflow.
	minSpeed, maxSpeed = 1e-3, 1e9
)

// Options configures a [Server].
type Options struct {
	// AWS and Azure are the addresses to listen at: a loopback address or localhost,
	// and a port. The default is 127.0.0.1:0, which picks a free one.
	AWS, Azure string

	// Speed divides the clouds' delays, but not the TTLs of DNS records. Zero means 1.
	// Otherwise it must be from 0.001 to 1e9.
	Speed float64

	// Seed decides the clouds' shuffling and jitter.
	Seed uint64

	// Dir is where the certificate and an AWS configuration file stay until Close.
	// The default is a new temporary directory, which Close removes.
	Dir string

	// Log, if set, gets one line for each request, with no token, query or body.
	Log io.Writer
	// Adjust, if set, changes the options that the clouds are made with, such as their Timing.
	// The environment goes by Speed above and by the region us-east-1, whatever it sets.
	Adjust func(*awssim.Options, *azuresim.Options)
}

// A Server is one simulated world with both clouds. It is safe for concurrent use.
type Server struct {
	world *sim.World
	aws   *awssim.Cloud
	azure *azuresim.Cloud
	env   []variable

	busy    sync.WaitGroup // counts listeners and connections
	undo    []func() error // in the order of what they undo
	closing sync.Once
	closed  error
}

// Start serves until Close. The options may be nil. If it fails, it leaves no
// listener and no file.
func Start(options *Options) (*Server, error) {
	s := &Server{}
	if err := s.start(*cmp.Or(options, &Options{})); err != nil {
		return nil, errors.Join(fmt.Errorf("starting the simulators: %w", err), s.Close())
	}
	return s, nil
}

func (s *Server) start(o Options) error {
	speed := cmp.Or(o.Speed, 1)
	var speedErr error
	if usable := speed >= minSpeed && speed <= maxSpeed; !usable { // NaN is in no range
		speedErr = fmt.Errorf("the speed must be from %v to %.0f, and is %v", minSpeed, maxSpeed, speed)
	}
	awsAt, awsErr := parseAddress("AWS", o.AWS)
	azureAt, azureErr := parseAddress("Azure", o.Azure)
	if err := errors.Join(speedErr, awsErr, azureErr); err != nil {
		return err
	}

	awsListener, err := s.listen("AWS", awsAt)
	if err != nil {
		return err
	}
	azureListener, err := s.listen("Azure", azureAt)
	if err != nil {
		return err
	}
	certificate, err := newCertificate(azureAt.Addr())
	if err != nil {
		return fmt.Errorf("making a certificate: %w", err)
	}
	p := place{aws: awsListener.Addr().String(), azure: azureListener.Addr().String(), speed: speed}
	if err := s.writeFiles(o.Dir, &p, certificate); err != nil {
		return err
	}

	s.world = sim.NewWorld()
	aws := &awssim.Options{Region: region, Speed: speed, Seed: o.Seed, History: history}
	azure := &azuresim.Options{Speed: speed, Seed: o.Seed, History: history, AnySubscription: true, ClassicOpen: true}
	if o.Adjust != nil {
		o.Adjust(aws, azure)
	}
	s.aws, s.azure = awssim.New(s.world, aws), azuresim.New(s.world, azure)
	p.hostedZone, p.dnsZone = s.aws.AddHostedZone("example.com"), s.azure.AddDNSZone("example.net")
	s.env = p.variables()

	requests := log.New(cmp.Or(o.Log, io.Discard), "", log.Ltime|log.Lmicroseconds)
	s.serve(awsListener, guard{"aws", s.aws, requests})
	config := &tls.Config{Certificates: []tls.Certificate{certificate}, MinVersion: tls.VersionTLS12}
	s.serve(tls.NewListener(azureListener, config), guard{"azure", withIdentity(s.azure), requests})
	return nil
}

// serve speaks only HTTP/1.1, in which an injected fault can cut one call's connection.
func (s *Server) serve(listener net.Listener, handler http.Handler) {
	server := &http.Server{
		Handler:     handler,
		ReadTimeout: time.Minute,
		IdleTimeout: 5 * time.Minute, // longer than the SDKs', so that they close first
		ErrorLog:    log.New(io.Discard, "", 0),
		ConnState: func(_ net.Conn, state http.ConnState) {
			switch state {
			case http.StateNew:
				s.busy.Add(1)
			case http.StateClosed:
				s.busy.Done()
			}
		},
	}
	s.undo = append(s.undo, server.Close)
	s.busy.Go(func() { _ = server.Serve(listener) }) // it retries what can pass, and ends with Close
}

// Close cuts all connections, waits for their requests to end, and removes the
// server's files. It may be called again.
func (s *Server) Close() error {
	s.closing.Do(func() {
		for _, undo := range slices.Backward(s.undo) {
			if err := undo(); !errors.Is(err, net.ErrClosed) {
				s.closed = errors.Join(s.closed, err)
			}
		}
		s.busy.Wait()
	})
	return s.closed
}

// World returns the DNS and the data plane that both clouds share.
func (s *Server) World() *sim.World { return s.world }

// AWS returns the cloud behind the AWS port. It remembers its last 10,000 calls.
func (s *Server) AWS() *awssim.Cloud { return s.aws }

// Azure returns the cloud behind the Azure port. It remembers its last 10,000 calls.
func (s *Server) Azure() *azuresim.Cloud { return s.azure }
