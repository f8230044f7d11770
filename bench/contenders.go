package main

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strconv"
)

// stepsLine is how a configuration says that it takes several applies.
var stepsLine = regexp.MustCompile(`^# Steps: (\d+)`)

func (h heat) prepare(ctx context.Context, s settings, t *track) (contender, error) {
	if h.variant == ours {
		before, beforeErr := h.file("before.yaml")
		after, afterErr := h.file("after.yaml")
		return interlockCommand{t, s.interlock}, errors.Join(beforeErr, afterErr, t.write("0.yaml", before), t.write("1.yaml", after))
	}
	own, err := h.file(h.variant + ".tf")
	if err != nil {
		return nil, err
	}
	tofu := openTofu{t, s.tofu, 1}
	if match := stepsLine.FindSubmatch(own); match != nil {
		tofu.steps, _ = strconv.Atoi(string(match[1])) // they are digits
	}
	return tofu, tofu.install(ctx, s.mirror, h.base, own)
}

// interlockCommand is allowed no hazard.
type interlockCommand struct {
	*track
	command string
}

func (interlockCommand) lastStep() int { return 1 }

func (c interlockCommand) apply(ctx context.Context, step int) error {
	return c.run(ctx, c.command, "apply", "-f", fmt.Sprint(step, ".yaml"), "--auto-approve")
}

func (c interlockCommand) converged(ctx context.Context, step int) (bool, error) {
	return c.plans(ctx, c.command, "plan", "-f", fmt.Sprint(step, ".yaml"), "--detailed-exitcode")
}

func (c interlockCommand) convergedUnthrottled(ctx context.Context) (bool, error) {
	return c.plans(ctx, c.command, "plan", "-f", unthrottledSpec, "--detailed-exitcode")
}

func (c interlockCommand) destroy(ctx context.Context, step int) error {
	return c.run(ctx, c.command, "destroy", "-f", fmt.Sprint(step, ".yaml"), "--auto-approve")
}

type openTofu struct {
	*track
	command string
	steps   int
}

// install sets the working directory up with a configuration, and the shared parts that it builds on.
func (o openTofu) install(ctx context.Context, mirror string, base []string, own []byte) error {
	installation := fmt.Appendf(nil, "provider_installation {\n  filesystem_mirror { path = %q }\n}\n", mirror)
	errs := []error{o.write("main.tf", own), o.write(".tofurc", installation)}
	for _, name := range base {
		text, err := files.ReadFile("cases/" + name)
		errs = append(errs, err, o.write(name, text))
	}
	if err := errors.Join(errs...); err != nil {
		return err
	}
	return o.run(ctx, o.command, "init", "-no-color")
}

func (o openTofu) lastStep() int { return o.steps }

func (o openTofu) apply(ctx context.Context, step int) error {
	return o.run(ctx, o.command, "apply", "-no-color", "-input=false", "-auto-approve", fmt.Sprint("-var=step=", step))
}

func (o openTofu) converged(ctx context.Context, step int) (bool, error) {
	return o.plans(ctx, o.command, "plan", "-no-color", "-input=false", "-detailed-exitcode", fmt.Sprint("-var=step=", step))
}

func (o openTofu) convergedUnthrottled(ctx context.Context) (bool, error) { return o.converged(ctx, 0) }

func (o openTofu) destroy(ctx context.Context, step int) error {
	return o.run(ctx, o.command, "destroy", "-no-color", "-input=false", "-auto-approve", fmt.Sprint("-var=step=", step))
}
