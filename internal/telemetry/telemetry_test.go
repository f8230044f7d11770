package telemetry_test

import (
	"log/slog"
	"strings"
	"testing"

	sdkmetric "go.opentelemetry.io/otel/sdk/metric"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"

	"github.com/interlock/interlock/internal/telemetry"
)

func TestBareContextIsSilent(t *testing.T) {
	ctx := telemetry.With(t.Context(), nil, nil, nil)
	_, span := telemetry.Tracer(ctx).Start(ctx, "x")
	if span.IsRecording() || telemetry.Logger(ctx).Enabled(ctx, slog.LevelError) ||
		telemetry.Counter(ctx, "c", "", "").Enabled(ctx) || telemetry.Seconds(ctx, "h", "").Enabled(ctx) {
		t.Error("a context without providers reports something")
	}
}

func TestNilKeepsWhatTheContextCarries(t *testing.T) {
	spans := tracetest.NewSpanRecorder()
	var log strings.Builder
	ctx := telemetry.With(t.Context(), sdktrace.NewTracerProvider(sdktrace.WithSpanProcessor(spans)), nil, nil)
	ctx = telemetry.With(ctx, nil, nil, slog.New(slog.NewTextHandler(&log, nil)))

	_, span := telemetry.Tracer(ctx).Start(ctx, "x")
	span.End()
	telemetry.Logger(ctx).Info("hello")
	if got := spans.Ended(); len(got) != 1 || got[0].InstrumentationScope().Name != telemetry.Scope {
		t.Errorf("spans = %v, want one in the library's scope", got)
	}
	if !strings.Contains(log.String(), "hello") {
		t.Errorf("log = %q", log.String())
	}
}

func TestRefusedInstrumentIsANoOp(t *testing.T) {
	meters := sdkmetric.NewMeterProvider(sdkmetric.WithReader(sdkmetric.NewManualReader()))
	ctx := telemetry.With(t.Context(), nil, meters, nil)
	if !telemetry.Counter(ctx, "good", "", "").Enabled(ctx) {
		t.Error("a valid counter is disabled")
	}
	if telemetry.Counter(ctx, "not valid", "", "").Enabled(ctx) || telemetry.Seconds(ctx, "not valid", "").Enabled(ctx) {
		t.Error("an instrument that the meter refused is enabled")
	}
}
