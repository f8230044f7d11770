// Apicheck holds the exported API of modules to their baselines, with apidiff.
//
//	go run ./internal/apicheck [-update] DIRECTORY...
//
// It fails on any change. With -update it records additions, and still fails on a change that could break a caller.
package main

import (
	"errors"
	"flag"
	"fmt"
	"go/types"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/exp/apidiff"
	"golang.org/x/tools/go/packages"
)

func main() {
	update := flag.Bool("update", false, "record additions in the baselines")
	if flag.Parse(); flag.NArg() == 0 {
		flag.Usage()
		os.Exit(2)
	}
	var errs []error
	for _, dir := range flag.Args() {
		if err := check(dir, *update); err != nil {
			errs = append(errs, fmt.Errorf("the module in %s: %w", dir, err))
		}
	}
	if err := errors.Join(errs...); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func check(dir string, update bool) error {
	current, err := load(dir)
	if err != nil {
		return err
	}
	path := filepath.Join(dir, "testdata", "api.zip")
	baseline, err := readBaseline(path, current.Path)
	if errors.Is(err, fs.ErrNotExist) && update {
		return writeBaseline(path, current)
	} else if err != nil {
		return err
	}
	var breaks, additions []string
	for _, change := range apidiff.ModuleChanges(baseline, current).Changes {
		if change.Compatible {
			additions = append(additions, change.Message)
		} else {
			breaks = append(breaks, change.Message)
		}
	}
	switch {
	case len(breaks) > 0:
		return fmt.Errorf("these changes could break a caller:%s", list(breaks))
	case len(additions) == 0:
		return nil
	case update:
		return writeBaseline(path, current)
	}
	return fmt.Errorf("these additions are not in its baseline; if they are to stay for good, run this with -update:%s", list(additions))
}

func list(lines []string) string {
	return "\n  " + strings.Join(slices.Sorted(slices.Values(lines)), "\n  ")
}

// load returns the packages that a caller can import, examples aside.
func load(dir string) (*apidiff.Module, error) {
	loaded, err := packages.Load(&packages.Config{Dir: dir, Mode: packages.NeedName | packages.NeedTypes | packages.NeedModule}, "./...")
	if err != nil {
		return nil, err
	}
	var public []*types.Package
	for _, p := range loaded {
		if len(p.Errors) > 0 {
			return nil, p.Errors[0]
		}
		if folders := strings.Split(p.PkgPath, "/"); p.Name != "main" && !slices.Contains(folders, "internal") && !slices.Contains(folders, "example") {
			public = append(public, p.Types)
		}
	}
	if len(public) == 0 {
		return nil, errors.New("it has no public package")
	}
	return &apidiff.Module{Path: loaded[0].Module.Path, Packages: public}, nil
}
