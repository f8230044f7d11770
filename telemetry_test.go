package interlock_test

import (
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	sdkmetric "go.opentelemetry.io/otel/sdk/metric"
	"go.opentelemetry.io/otel/sdk/metric/metricdata"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"
	"go.opentelemetry.io/otel/trace"

	"github.com/interlock/interlock"
	"github.com/interlock/interlock/elb"
	"github.com/interlock/interlock/sim"
	"github.com/interlock/interlock/sim/awssim"
)

// recorder keeps all that a configuration reports.
type recorder struct {
	spans   *tracetest.SpanRecorder
	metrics *sdkmetric.ManualReader
	log     strings.Builder
}

func watch(config *interlock.Config) *recorder {
	r := &recorder{spans: tracetest.NewSpanRecorder(), metrics: sdkmetric.NewManualReader()}
	config.TracerProvider = sdktrace.NewTracerProvider(sdktrace.WithSpanProcessor(r.spans))
	config.MeterProvider = sdkmetric.NewMeterProvider(sdkmetric.WithReader(r.metrics))
	config.Logger = slog.New(slog.NewJSONHandler(&r.log, &slog.HandlerOptions{Level: slog.LevelDebug}))
	return r
}

// series lists every metric with each of its sets of labels.
func (r *recorder) series(l *lab) (all []string) {
	var collected metricdata.ResourceMetrics
	l.must(r.metrics.Collect(l.ctx, &collected))
	for _, scope := range collected.ScopeMetrics {
		for _, m := range scope.Metrics {
			switch data := m.Data.(type) {
			case metricdata.Sum[int64]:
				for _, point := range data.DataPoints {
					all = append(all, m.Name+" "+point.Attributes.Encoded(attribute.DefaultEncoder()))
				}
			case metricdata.Histogram[float64]:
				for _, point := range data.DataPoints {
					all = append(all, m.Name+" "+point.Attributes.Encoded(attribute.DefaultEncoder()))
				}
			default:
				l.Errorf("metric %s is a %T, which this test does not read", m.Name, data)
			}
		}
	}
	return all
}

func TestSpansNestFromApplyToAttempt(t *testing.T) {
	inAWS(t, func(l *lab, _ *awssim.Cloud) {
		r := watch(&l.config)
		l.apply(l.plan(shop()))
		equal(l, "spans that ended", len(r.spans.Ended()), len(r.spans.Started()))
		byID := map[trace.SpanID]sdktrace.ReadOnlySpan{}
		for _, span := range r.spans.Ended() {
			byID[span.SpanContext().SpanID()] = span
		}
		lines := map[string]bool{}
		for _, span := range byID {
			var line []string
			for ; span != nil; span = byID[span.Parent().SpanID()] {
				line = slices.Insert(line, 0, "/"+strings.TrimPrefix(span.Name(), "interlock."))
			}
			// A listing that is retried as a whole has the attempts of its calls inside its own.
			lines[strings.Join(slices.Compact(line), "")] = true
		}
		equal(l, "spans", strings.Join(slices.Sorted(maps.Keys(lines)), " "),
			"/apply /apply/plan /apply/plan/retry.attempt /apply/step /apply/step/retry.attempt /plan /plan/retry.attempt")
	})
}

func TestARefusalMarksItsSpan(t *testing.T) {
	inLab(t, func(l *lab) {
		r := watch(&l.config)
		errs := []error{l.planError(), l.refuses(nil, nil)}
		equal(l, "spans", len(r.spans.Ended()), len(errs))
		for i, span := range r.spans.Ended() {
			equal(l, span.Name(), span.Status(), sdktrace.Status{Code: codes.Error, Description: errs[i].Error()})
		}
	})
}

func TestNoMetricLabelNamesAnObject(t *testing.T) {
	inAWS(t, func(l *lab, _ *awssim.Cloud) {
		r := watch(&l.config)
		s := shop()
		l.converge(s)
		s.LoadBalancers[0].Scheme = elb.InternetFacing
		l.apply(l.plan(s), interlock.AddressLoss)
		series := strings.Join(r.series(l), "\n")
		l.wantText(series, "interlock.steps ", "interlock.step.duration ", "balancer.create", "balancer.delete")
		for _, name := range []string{"shop", "web", "app", "admin", "10.0.1.7", "arn:"} {
			if strings.Contains(series, name) {
				l.Errorf("%q is in a label:\n%s", name, series)
			}
		}
	})
}

// This test swaps globals, so it is not parallel.
func TestAStackIsSilentByDefault(t *testing.T) {
	var global interlock.Config
	r := watch(&global)
	defer slog.SetDefault(slog.Default())
	slog.SetDefault(global.Logger)
	otel.SetTracerProvider(global.TracerProvider)
	otel.SetMeterProvider(global.MeterProvider)
	synctest.Test(t, func(t *testing.T) {
		l := &lab{T: t, ctx: t.Context(), config: interlock.Config{Name: "shop"}, world: sim.NewWorld()}
		l.addAWS(nil, nil)
		l.converge(shop())
		equal(l, "what was reported", fmt.Sprint(len(r.spans.Started()), len(r.series(l)), r.log.Len()), "0 0 0")
	})
}
