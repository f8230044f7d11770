package main

import (
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"go/token"
	"go/types"
	"os"
	"path/filepath"

	"golang.org/x/exp/apidiff"
	"golang.org/x/tools/go/gcexportdata"
)

// writeBaseline makes an archive of each package's export data. That has no positions, which would name the files of one machine.
func writeBaseline(path string, module *apidiff.Module) error {
	var out bytes.Buffer
	archive := zip.NewWriter(&out)
	for _, p := range module.Packages {
		entry, err := archive.Create(p.Path())
		if err != nil {
			return err
		}
		if err := gcexportdata.Write(entry, token.NewFileSet(), p); err != nil {
			return fmt.Errorf("%s: %w", p.Path(), err)
		}
	}
	if err := errors.Join(archive.Close(), os.MkdirAll(filepath.Dir(path), 0o755)); err != nil {
		return err
	}
	return os.WriteFile(path, out.Bytes(), 0o644)
}

func readBaseline(path, modulePath string) (_ *apidiff.Module, err error) {
	archive, err := zip.OpenReader(path)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, archive.Close()) }()
	module := &apidiff.Module{Path: modulePath}
	for _, entry := range archive.File {
		data, err := entry.Open()
		if err != nil {
			return nil, err
		}
		p, err := gcexportdata.Read(data, token.NewFileSet(), map[string]*types.Package{}, entry.Name)
		if err := errors.Join(err, data.Close()); err != nil {
			return nil, fmt.Errorf("%s in %s: %w", entry.Name, path, err)
		}
		module.Packages = append(module.Packages, p)
	}
	return module, nil
}
