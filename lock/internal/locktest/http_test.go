package locktest

import "testing"

func TestOnlyLoopbackIsTakenForAnEmulator(t *testing.T) {
	for text, want := range map[string]bool{
		"http://127.0.0.1:1": true, "http://[::1]:1": true, "http://192.0.2.1": false,
		"http://localhost": false, "http://127.0.0.1@emulator.invalid": false, "127.0.0.1:1": false,
	} {
		if got := isLoopback(text); got != want {
			t.Errorf("%s: got %t", text, got)
		}
	}
}
