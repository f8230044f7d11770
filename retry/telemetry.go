package retry

import (
	"context"
	"log/slog"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/metric"
	"go.opentelemetry.io/otel/trace"

	"github.com/interlock/interlock/internal/telemetry"
)

const (
	nameKey    attribute.Key = "interlock.retry.name"
	classKey   attribute.Key = "interlock.retry.class"
	attemptKey attribute.Key = "interlock.retry.attempt"
)

// WithTelemetry returns a context under which [Do] and [Value] report through
// the given providers and logger. A nil argument keeps what ctx already
// carries, which at first is nothing.
func WithTelemetry(ctx context.Context, tp trace.TracerProvider, mp metric.MeterProvider, logger *slog.Logger) context.Context {
	return telemetry.With(ctx, tp, mp, logger)
}

// attempt calls op once, in a span of its own, and classifies its error.
func attempt(ctx context.Context, p Policy, n int, op func(context.Context) error) (Verdict, error) {
	ctx, span := telemetry.Tracer(ctx).Start(ctx, "interlock.retry.attempt",
		trace.WithAttributes(nameKey.String(p.Name), attemptKey.Int(n)))
	// Deferred directly, the SDK's End would record the text of a panic.
	defer func() { span.End() }()
	err := op(ctx)
	if err == nil {
		return Verdict{}, nil
	}
	v := p.classify(err)
	span.SetAttributes(classKey.String(v.Class.String()))
	span.SetStatus(codes.Error, v.Class.String())
	return v, err
}

func countRetry(ctx context.Context, name string, c Class) {
	telemetry.Counter(ctx, "interlock.retry.retries", "{attempt}", "Attempts after the first.").
		Add(ctx, 1, labels(name, c))
}

func countThrottle(ctx context.Context, name string) {
	telemetry.Counter(ctx, "interlock.retry.throttles", "{attempt}", "Attempts that were throttled.").
		Add(ctx, 1, labels(name, Throttled))
}

func labels(name string, c Class) metric.AddOption {
	return metric.WithAttributes(nameKey.String(name), classKey.String(c.String()))
}

func logRetry(ctx context.Context, name string, n int, c Class, pause time.Duration) {
	telemetry.Logger(ctx).LogAttrs(ctx, slog.LevelDebug, "retrying", slog.String("name", name),
		slog.Int("attempt", n), slog.String("class", c.String()), slog.Duration("pause", pause))
}
