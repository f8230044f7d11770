// Package retry repeats calls that fail for a passing reason, polls for
// conditions, and paces calls under a service's rate limit. It knows no cloud:
// a [Policy] brings the function that sorts errors into classes.
//
// Switch off the retries of any SDK underneath, or the two layers multiply.
//
// # Errors
//
// [Do] and [Value] end in one of three ways besides success. A permanent error
// comes back as it is. When a time limit runs out, the error is an
// [*ExhaustedError] that wraps the last failure. When the context ends,
// [errors.Is] finds the context's error, its cause and the last failure.
//
// # Telemetry
//
// Inside an executor step the context already carries the providers; elsewhere
// use [WithTelemetry]. Error text may hold secrets, so only its class is
// reported.
//
// Each attempt has a span, interlock.retry.attempt, with the attributes
// interlock.retry.name, interlock.retry.attempt (from 1) and, if it failed,
// interlock.retry.class. Two counters are labelled by name and class only:
//
//	interlock.retry.retries    attempts after the first, by the class that caused them
//	interlock.retry.throttles  attempts that were throttled
//
// Each retry is logged at debug level.
package retry
