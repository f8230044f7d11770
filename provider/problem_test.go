package provider_test

import (
	"testing"

	"github.com/interlock/interlock/provider"
)

func TestProblemsReadAsOneLineEach(t *testing.T) {
	var problems provider.Problems
	if err := problems.Err(); err != nil {
		t.Errorf("no problems give the error %v", err)
	}
	problems.Add("Port", "0 is out of range", "use 1 to 65535")
	if got, want := problems.Err().Error(), "Port: 0 is out of range; use 1 to 65535"; got != want {
		t.Errorf("error = %q, want %q", got, want)
	}
	problems = append(problems, provider.Problem{Provider: "elb", Path: "Name", Rule: "it is empty", Fix: "set it"})
	if got, want := problems.Error(), "2 problems:\n  Port: 0 is out of range; use 1 to 65535\n  elb: Name: it is empty; set it"; got != want {
		t.Errorf("error = %q, want %q", got, want)
	}
}
