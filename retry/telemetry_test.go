package retry_test

import (
	"context"
	"log/slog"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"go.opentelemetry.io/otel/attribute"
	sdkmetric "go.opentelemetry.io/otel/sdk/metric"
	"go.opentelemetry.io/otel/sdk/metric/metricdata"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"

	"github.com/interlock/interlock/retry"
)

func encode(set attribute.Set) string {
	return strings.ReplaceAll(set.Encoded(attribute.DefaultEncoder()), "interlock.retry.", "")
}

func TestTelemetry(t *testing.T) {
	bubble(t, "classes, and never error text", func(t *testing.T) {
		spans, reader := tracetest.NewSpanRecorder(), sdkmetric.NewManualReader()
		var log strings.Builder
		ctx := retry.WithTelemetry(t.Context(),
			sdktrace.NewTracerProvider(sdktrace.WithSpanProcessor(spans)),
			sdkmetric.NewMeterProvider(sdkmetric.WithReader(reader)),
			slog.New(slog.NewTextHandler(&log, &slog.HandlerOptions{Level: slog.LevelDebug})))
		wantErr(t, retry.Do(ctx, retry.Policy{Name: "Put", Classify: classify}, play(errThrottled, errLagging, nil).op), nil)

		var gotSpans []string
		for _, s := range spans.Ended() {
			gotSpans = append(gotSpans, s.Name()+" "+encode(attribute.NewSet(s.Attributes()...))+" "+s.Status().Description)
			if len(s.Events()) > 0 {
				t.Errorf("span events: %v", s.Events())
			}
		}
		if diff := cmp.Diff([]string{
			"interlock.retry.attempt attempt=1,class=throttled,name=Put throttled",
			"interlock.retry.attempt attempt=2,class=lagging,name=Put lagging",
			"interlock.retry.attempt attempt=3,name=Put ",
		}, gotSpans); diff != "" {
			t.Errorf("spans (-want +got):\n%s", diff)
		}

		var data metricdata.ResourceMetrics
		wantErr(t, reader.Collect(ctx, &data), nil)
		counts := map[string]int64{}
		for _, m := range data.ScopeMetrics[0].Metrics {
			for _, p := range m.Data.(metricdata.Sum[int64]).DataPoints {
				counts[m.Name+" "+encode(p.Attributes)] = p.Value
			}
		}
		if diff := cmp.Diff(map[string]int64{
			"interlock.retry.retries class=throttled,name=Put":   1,
			"interlock.retry.retries class=lagging,name=Put":     1,
			"interlock.retry.throttles class=throttled,name=Put": 1,
		}, counts); diff != "" {
			t.Errorf("metrics (-want +got):\n%s", diff)
		}
		if text := log.String(); strings.Count(text, "retrying") != 2 || strings.Contains(text, "hunter2") {
			t.Errorf("log:\n%s", text)
		}
	})
	bubble(t, "a panic ends the span without its text", func(t *testing.T) {
		spans := tracetest.NewSpanRecorder()
		ctx := retry.WithTelemetry(t.Context(), sdktrace.NewTracerProvider(sdktrace.WithSpanProcessor(spans)), nil, nil)
		defer func() {
			if value, ended := recover(), spans.Ended(); value == nil || len(ended) != 1 || len(ended[0].Events()) > 0 {
				t.Errorf("recovered %v with spans %v", value, ended)
			}
		}()
		_ = retry.Do(ctx, retry.Policy{}, func(context.Context) error { panic("hunter2") })
	})
}
