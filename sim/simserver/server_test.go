package simserver_test

import (
	"crypto/x509"
	"encoding/pem"
	"errors"
	"math"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/interlock/interlock/sim/awssim"
	"github.com/interlock/interlock/sim/azuresim"
	"github.com/interlock/interlock/sim/simserver"
)

func wantRefusal(t *testing.T, options simserver.Options, text string) error {
	t.Helper()
	server, err := simserver.Start(&options)
	if err == nil {
		t.Errorf("%+v was taken (closing: %v)", options, server.Close())
	} else if !strings.Contains(err.Error(), text) {
		t.Errorf("%+v: got %q, want %q in it", options, err, text)
	}
	return err
}

func wantEmpty(t *testing.T, dir string) {
	t.Helper()
	if left := must(os.ReadDir(dir)); len(left) > 0 {
		t.Errorf("%v is left", left)
	}
}

// Each has a bad speed too, so that nothing listens even if an address gets through.
func TestOnlyLoopbackAddressesAreTaken(t *testing.T) {
	for _, address := range []string{
		"0.0.0.0:0", ":8080", "[::]:0", "[::]", "192.168.1.7:80", "[::ffff:10.0.0.1]:0", "[::1%lo]:0", "sim.invalid:0",
		"localhost.invalid:0", "127.1:0", "127.0.0.1", "127.0.0.1:http", "127.0.0.1:65536", "http://127.0.0.1:80",
	} {
		_ = wantRefusal(t, simserver.Options{AWS: address, Speed: -1}, `the AWS address "`+address+`" is not`)
		_ = wantRefusal(t, simserver.Options{Azure: address, Speed: -1}, `the Azure address "`+address+`" is not`)
	}
	f := start(t, &simserver.Options{AWS: "localhost:0", Azure: "LOCALHOST:0"})
	f.want(200, "resourceManager", "GET", f.azureURL()+"/metadata/endpoints", "")
}

func TestBadSpeedsAreRefused(t *testing.T) {
	for _, speed := range []float64{-1, math.NaN(), math.Inf(1), math.Inf(-1), 1e-12, math.MaxFloat64} {
		_ = wantRefusal(t, simserver.Options{Speed: speed}, "the speed must be")
	}
}

func TestAFailedStartLeavesNothing(t *testing.T) {
	temporary, file := t.TempDir(), filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(file, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	t.Setenv("TMPDIR", temporary)
	listen := func() net.Listener {
		return must(net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)}))
	}
	taken, freed := listen(), listen()
	free := freed.Addr().String()
	if err := freed.Close(); err != nil {
		t.Fatal(err)
	}
	err := wantRefusal(t, simserver.Options{AWS: free, Azure: taken.Addr().String()}, "cannot serve Azure at "+taken.Addr().String())
	if err := errors.Join(err, taken.Close()); !errors.Is(err, syscall.EADDRINUSE) {
		t.Errorf("the cause is lost: %v", err)
	}
	_ = wantRefusal(t, simserver.Options{AWS: free, Dir: file}, "the directory for the certificate")
	wantEmpty(t, temporary)

	// The port is free after the failures, and after Close.
	for range 2 {
		start(t, &simserver.Options{AWS: free}).close()
		wantEmpty(t, temporary)
	}
}

func TestTheCertificateIsForLoopbackAloneAndHasNoKeyOnDisk(t *testing.T) {
	dir := t.TempDir()
	f := start(t, &simserver.Options{Dir: dir})
	block, _ := pem.Decode(must(os.ReadFile(f.env["SSL_CERT_FILE"])))
	cert := must(x509.ParseCertificate(block.Bytes))
	if cert.IsCA || !cert.BasicConstraintsValid || cert.KeyUsage&x509.KeyUsageCertSign != 0 {
		t.Error("the certificate can sign others")
	}
	if !slices.Equal(cert.DNSNames, []string{"localhost"}) || len(cert.IPAddresses) != 1 || !cert.IPAddresses[0].IsLoopback() {
		t.Errorf("the certificate is for %v and %v", cert.DNSNames, cert.IPAddresses)
	}
	for _, entry := range must(os.ReadDir(dir)) {
		if strings.Contains(string(must(os.ReadFile(filepath.Join(dir, entry.Name())))), "PRIVATE") {
			t.Errorf("%s holds a key", entry.Name())
		}
	}
	f.close()
	wantEmpty(t, dir)
}

func TestExportsGiveAShellTheEnvironment(t *testing.T) {
	t.Chdir(t.TempDir())
	f := start(t, &simserver.Options{Dir: "it's \"$HOME\" `a` \\\n*"})
	if !filepath.IsAbs(f.env["SSL_CERT_FILE"]) {
		t.Errorf("%q is relative", f.env["SSL_CERT_FILE"])
	}
	script, want := f.server.Exports(), ""
	for _, line := range f.server.Environ() {
		name, value, _ := strings.Cut(line, "=")
		script, want = script+"printenv "+name+"\n", want+value+"\n"
	}
	shell := exec.CommandContext(t.Context(), "sh", "-ec", script)
	shell.Env = []string{"PATH=" + os.Getenv("PATH"), "AWS_PROFILE=production", "AWS_SESSION_TOKEN=mine"}
	if got := string(must(shell.Output())); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func TestWaitsAreScaledAndNeverZero(t *testing.T) {
	for speed, want := range map[float64]string{0: "15s 20m0s 1m0s", 7000: "3ms 172ms 9ms", 1e9: "1ms 1ms 1ms"} {
		env := start(t, &simserver.Options{Speed: speed}).env
		if got := env["SIM_AWS_PROPAGATION"] + " " + env["SIM_AZURE_PROPAGATION"] + " " + env["SIM_DNS_SPREAD"]; got != want {
			t.Errorf("at speed %v: got %s, want %s", speed, got, want)
		}
	}
}

func TestAdjustReachesBothClouds(t *testing.T) {
	f := start(t, &simserver.Options{Adjust: func(aws *awssim.Options, azure *azuresim.Options) {
		aws.Account, azure.History, azure.Timing = "210987654321", 1, &azuresim.Timing{}
	}})
	if arn := f.server.AWS().AddFunction("f"); !strings.Contains(arn, "210987654321") {
		t.Errorf("got %s", arn)
	}
	for range 2 {
		f.want(200, "value", "GET", f.azureURL()+"/subscriptions/"+azuresim.Subscription+"/resourceGroups?api-version=2021-04-01", "")
	}
	if calls := f.server.Azure().Calls(); len(calls) != 1 {
		t.Errorf("it remembers %v", calls)
	}
}

func TestEveryVariableIsDocumented(t *testing.T) {
	manual := string(must(os.ReadFile("../../docs/testing.md")))
	for name := range start(t, nil).env {
		if !strings.Contains(manual, "`"+name+"`") {
			t.Errorf("%s is not in the manual", name)
		}
	}
}
