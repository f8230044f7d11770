package retry_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/interlock/interlock/retry"
)

func ExampleValue() {
	errNotFound := errors.New("listener not found")
	policy := retry.Policy{
		Name:    "CreateRule",
		Initial: time.Millisecond,
		Pacer:   retry.NewPacer(3, 20),
		Classify: func(err error) retry.Verdict {
			if errors.Is(err, errNotFound) { // the listener was only just created
				return retry.Verdict{Class: retry.Lagging}
			}
			return retry.Verdict{Class: retry.Permanent}
		},
	}
	calls := 0
	rule, err := retry.Value(context.Background(), policy, func(context.Context) (string, error) {
		if calls++; calls < 3 {
			return "", errNotFound
		}
		return "rule-1", nil
	})
	fmt.Println(rule, err, calls)
	// Output: rule-1 <nil> 3
}

func ExamplePoll() {
	states := []string{"provisioning", "provisioning", "active"}
	polling := retry.Polling{Initial: time.Millisecond, Deadline: 10 * time.Minute}
	err := retry.Poll(context.Background(), polling, func(context.Context) (bool, error) {
		state := states[0]
		states = states[1:]
		fmt.Println(state)
		return state == "active", nil
	})
	fmt.Println(err)
	// Output:
	// provisioning
	// provisioning
	// active
	// <nil>
}

func ExampleParseRetryAfter() {
	fmt.Println(retry.ParseRetryAfter(http.Header{"Retry-After": {"90"}}, time.Now()))
	// Output: 1m30s
}
