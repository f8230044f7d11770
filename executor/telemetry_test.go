package executor_test

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/google/go-cmp/cmp"
	"go.opentelemetry.io/otel/attribute"
	sdkmetric "go.opentelemetry.io/otel/sdk/metric"
	"go.opentelemetry.io/otel/sdk/metric/metricdata"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"

	"github.com/interlock/interlock/executor"
	"github.com/interlock/interlock/retry"
)

func TestTelemetry(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		spans, reader := tracetest.NewSpanRecorder(), sdkmetric.NewManualReader()
		var log strings.Builder
		opts := executor.Options{
			TracerProvider: sdktrace.NewTracerProvider(sdktrace.WithSpanProcessor(spans)),
			MeterProvider:  sdkmetric.NewMeterProvider(sdkmetric.WithReader(reader)),
			Logger:         slog.New(slog.NewTextHandler(&log, &slog.HandlerOptions{Level: slog.LevelDebug})),
			Redact:         strings.NewReplacer("hunter2", "***").Replace,
		}
		secret := errors.New("bad key hunter2")
		ctx, apply := opts.TracerProvider.Tracer("test").Start(t.Context(), "apply")
		r := run(ctx, t, opts,
			write("release", 2*sec).exclusive("k").undo(sec, secret).estimate(9*sec),
			write("blocked", sec).exclusive("k"),
			write("acquire", 3*sec).acquires("release").fails(secret),
			write("skipped", sec).after("acquire"),
			wait("cert", 0).reports(func(ctx context.Context, report func(string)) error {
				report("sent hunter2")
				_ = retry.Do(ctx, retry.Policy{Name: "Describe", Limit: 1}, func(context.Context) error { return secret })
				panic(secret)
			}))
		apply.End()
		r.errIs("acquire", secret)

		names := map[string]string{}
		for _, s := range spans.Ended() {
			names[s.SpanContext().SpanID().String()] = s.Name()
		}
		gotSpans, text := map[string]int{}, log.String()
		for _, s := range spans.Ended() {
			attrs := attribute.NewSet(s.Attributes()...)
			id, _ := attrs.Value("interlock.step.id")
			outcome, _ := attrs.Value("interlock.step.outcome")
			line := fmt.Sprintln(names[s.Parent().SpanID().String()], ">", s.Name(), id.AsString(), outcome.AsString(), s.Status().Description)
			gotSpans[strings.Join(strings.Fields(line), " ")]++
			text += line + encode(attrs)
			for _, e := range s.Events() {
				text += encode(attribute.NewSet(e.Attributes...))
			}
		}
		if diff := cmp.Diff(map[string]int{
			"> apply":                                                  1,
			"apply > interlock.step release done":                      1,
			"apply > interlock.step blocked done":                      1,
			"apply > interlock.step acquire failed bad key ***":        1,
			"apply > interlock.step skipped skipped":                   1,
			"apply > interlock.step cert failed panicked: bad key ***": 1,
			"apply > interlock.undo release failed bad key ***":        1,
			"interlock.step > interlock.retry.attempt transient":       2,
		}, gotSpans); diff != "" {
			t.Errorf("spans (-want +got):\n%s", diff)
		}
		for _, want := range []string{`status="sent ***"`, `error="bad key ***"`, "interlock.step.status=sent ***", "blocked_by=acquire", "msg=retrying"} {
			if !strings.Contains(text, want) {
				t.Errorf("logs and spans lack %s", want)
			}
		}
		if strings.Contains(text, "hunter2") {
			t.Errorf("the secret leaked:\n%s", text)
		}

		// The labels are compared in full, so an ID or a lock key in one would show.
		if diff := cmp.Diff(map[string]float64{
			"steps kind=write,outcome=done":               2,
			"steps kind=write,outcome=failed":             1,
			"steps kind=write,outcome=skipped":            1,
			"steps kind=wait,outcome=failed":              1,
			"undos kind=write,outcome=failed":             1,
			"step.duration kind=write,outcome=done":       3,
			"step.duration kind=write,outcome=failed":     3,
			"step.duration kind=wait,outcome=failed":      1e-9,
			"step.lock_wait kind=write,outcome=done":      2,
			"retry.retries class=transient,name=Describe": 1,
		}, sums(t, reader)); diff != "" {
			t.Errorf("metrics (-want +got):\n%s", diff)
		}
	})
}

func encode(set attribute.Set) string { return set.Encoded(attribute.DefaultEncoder()) }

func sums(t *testing.T, reader sdkmetric.Reader) map[string]float64 {
	var data metricdata.ResourceMetrics
	if err := reader.Collect(t.Context(), &data); err != nil {
		t.Fatal(err)
	}
	got := map[string]float64{}
	short := strings.NewReplacer("interlock.step.", "", "interlock.retry.", "")
	for _, scope := range data.ScopeMetrics {
		for _, m := range scope.Metrics {
			name := strings.TrimPrefix(m.Name, "interlock.") + " "
			switch d := m.Data.(type) {
			case metricdata.Sum[int64]:
				for _, p := range d.DataPoints {
					got[name+short.Replace(encode(p.Attributes))] = float64(p.Value)
				}
			case metricdata.Histogram[float64]:
				for _, p := range d.DataPoints {
					got[name+short.Replace(encode(p.Attributes))] = p.Sum
				}
			}
		}
	}
	return got
}
