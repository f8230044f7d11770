// Package telemetry carries a caller's tracer, meter and logger in a context,
// so that code deep inside a step reports through them with no set-up. It
// never consults a global provider.
package telemetry

import (
	"context"
	"log/slog"

	"go.opentelemetry.io/otel/metric"
	metricnoop "go.opentelemetry.io/otel/metric/noop"
	"go.opentelemetry.io/otel/trace"
	tracenoop "go.opentelemetry.io/otel/trace/noop"
)

// Scope is the instrumentation scope of every span and metric.
const Scope = "github.com/interlock/interlock"

type contextKey struct{}

// sinks has no nil field.
type sinks struct {
	tracer trace.Tracer
	meter  metric.Meter
	logger *slog.Logger
}

// With returns a context that carries the providers and the logger. A nil
// argument keeps what ctx already carries, which at first is a no-op.
func With(ctx context.Context, tp trace.TracerProvider, mp metric.MeterProvider, logger *slog.Logger) context.Context {
	s := from(ctx)
	if tp != nil {
		s.tracer = tp.Tracer(Scope)
	}
	if mp != nil {
		s.meter = mp.Meter(Scope)
	}
	if logger != nil {
		s.logger = logger
	}
	return context.WithValue(ctx, contextKey{}, s)
}

// Tracer returns the tracer that ctx carries, or a no-op.
func Tracer(ctx context.Context) trace.Tracer { return from(ctx).tracer }

// Logger returns the logger that ctx carries, or a silent one.
func Logger(ctx context.Context) *slog.Logger { return from(ctx).logger }

// Counter returns a counter from the meter that ctx carries. A meter that
// refuses gives a no-op: telemetry never fails the work that it describes.
func Counter(ctx context.Context, name, unit, description string) metric.Int64Counter {
	c, err := from(ctx).meter.Int64Counter(name, metric.WithUnit(unit), metric.WithDescription(description))
	if err != nil || c == nil {
		return metricnoop.Int64Counter{}
	}
	return c
}

// Seconds is like Counter for a histogram of durations. Its buckets span a
// quick API call to an hour's wait for a certificate.
func Seconds(ctx context.Context, name, description string) metric.Float64Histogram {
	h, err := from(ctx).meter.Float64Histogram(name, metric.WithUnit("s"), metric.WithDescription(description),
		metric.WithExplicitBucketBoundaries(0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 120, 300, 600, 1800, 3600))
	if err != nil || h == nil {
		return metricnoop.Float64Histogram{}
	}
	return h
}

func from(ctx context.Context) sinks {
	if s, ok := ctx.Value(contextKey{}).(sinks); ok {
		return s
	}
	return sinks{tracenoop.Tracer{}, metricnoop.Meter{}, slog.New(slog.DiscardHandler)}
}
