package executor

import (
	"context"
	"fmt"
	"log/slog"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/metric"
	"go.opentelemetry.io/otel/trace"

	"github.com/interlock/interlock/internal/telemetry"
)

const (
	idKey        attribute.Key = "interlock.step.id"
	kindKey      attribute.Key = "interlock.step.kind"
	outcomeKey   attribute.Key = "interlock.step.outcome"
	statusKey    attribute.Key = "interlock.step.status"
	errorKey     attribute.Key = "interlock.step.error"
	blockedByKey attribute.Key = "interlock.step.blocked_by"
)

// observer is the only way from a run to spans, metrics and logs, and redacts
// all free text on that way. It is never called while steps await a decision, so
// a slow exporter delays only the step that it describes.
type observer struct {
	tracer             trace.Tracer
	logger             *slog.Logger
	redact             func(string) string
	steps, undos       metric.Int64Counter
	duration, lockWait metric.Float64Histogram
}

func newObserver(ctx context.Context, redact func(string) string) *observer {
	return &observer{
		tracer:   telemetry.Tracer(ctx),
		logger:   telemetry.Logger(ctx),
		redact:   redact,
		steps:    telemetry.Counter(ctx, "interlock.steps", "{step}", "Steps that ended."),
		undos:    telemetry.Counter(ctx, "interlock.undos", "{undo}", "Undos that ran."),
		duration: telemetry.Seconds(ctx, "interlock.step.duration", "Time that a step ran."),
		lockWait: telemetry.Seconds(ctx, "interlock.step.lock_wait", "Time that a step waited for its locks."),
	}
}

func activity(t *task) string {
	if t.undoes != nil {
		return "undo"
	}
	return "step"
}

func (o *observer) span(ctx context.Context, activity string, step *Step) (context.Context, trace.Span) {
	return o.tracer.Start(ctx, "interlock."+activity,
		trace.WithAttributes(idKey.String(string(step.ID)), kindKey.String(step.Kind)))
}

func (o *observer) begin(ctx context.Context, t *task) (context.Context, trace.Span) {
	o.logger.LogAttrs(ctx, slog.LevelDebug, activity(t)+" started", logAttrs(t.step)...)
	return o.span(ctx, activity(t), t.step)
}

func (o *observer) progress(ctx context.Context, span trace.Span, step *Step, status string) {
	status = o.redact(status)
	span.AddEvent("progress", trace.WithAttributes(statusKey.String(status)))
	o.logger.LogAttrs(ctx, slog.LevelDebug, "step progress", append(logAttrs(step), slog.String("status", status))...)
}

func (o *observer) end(ctx context.Context, span trace.Span, e ending) {
	t := e.task
	ctx = context.WithoutCancel(ctx) // a step that was cut off is still reported
	o.log(ctx, activity(t), t.step, e)
	o.endSpan(span, e)

	labels := labels(t.step, e.outcome)
	if t.undoes != nil {
		o.undos.Add(ctx, 1, labels)
		return
	}
	o.steps.Add(ctx, 1, labels)
	o.duration.Record(ctx, e.at.Sub(t.result.Started).Seconds(), labels)
	if len(t.holds) > 0 {
		var waited time.Duration
		if !t.blockedAt.IsZero() {
			waited = t.result.Started.Sub(t.blockedAt)
		}
		o.lockWait.Record(ctx, waited.Seconds(), labels)
	}
}

func (o *observer) skipped(ctx context.Context, step *Step, r StepResult) {
	ctx, span := o.span(context.WithoutCancel(ctx), "step", step)
	if r.BlockedBy != "" {
		span.SetAttributes(blockedByKey.String(string(r.BlockedBy)))
	}
	e := ending{outcome: Skipped, err: r.Err}
	o.log(ctx, "step", step, e)
	o.endSpan(span, e)
	o.steps.Add(ctx, 1, labels(step, Skipped))
}

func (o *observer) endSpan(span trace.Span, e ending) {
	span.SetAttributes(outcomeKey.String(string(e.outcome)))
	if e.err != nil && span.IsRecording() {
		text := o.errorText(e.err)
		span.SetAttributes(errorKey.String(text))
		if e.outcome == Failed {
			span.SetStatus(codes.Error, text)
		}
	}
	span.End()
}

func (o *observer) log(ctx context.Context, activity string, step *Step, e ending) {
	level := slog.LevelInfo
	switch e.outcome {
	case Failed:
		level = slog.LevelError
	case Pending:
		level = slog.LevelWarn
	}
	if !o.logger.Enabled(ctx, level) {
		return
	}
	attrs := logAttrs(step)
	if e.status != "" {
		attrs = append(attrs, slog.String("status", o.redact(e.status)))
	}
	if e.err != nil {
		attrs = append(attrs, slog.String("error", o.errorText(e.err)))
	}
	o.logger.LogAttrs(ctx, level, activity+" "+string(e.outcome), attrs...)
}

// errorText goes through fmt, which survives an Error method that panics.
func (o *observer) errorText(err error) string { return o.redact(fmt.Sprint(err)) }

func logAttrs(step *Step) []slog.Attr {
	return []slog.Attr{slog.String("step", string(step.ID)), slog.String("kind", step.Kind)}
}

func labels(step *Step, outcome Outcome) metric.MeasurementOption {
	return metric.WithAttributes(kindKey.String(step.Kind), outcomeKey.String(string(outcome)))
}
