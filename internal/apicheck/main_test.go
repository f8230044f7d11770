package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestOnlyAdditionsReachTheBaseline(t *testing.T) {
	dir := t.TempDir()
	write := func(name, text string) {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	write("go.mod", "module shop.invalid/shop\n\ngo 1.26.0\n")
	const first, grown = "type Spec struct{ Port int }", "type Spec struct{ Port, Weight int }"
	for i, step := range []struct {
		api, inner string
		update     bool
		want       string
	}{
		{first, "", false, "api.zip"},
		{first, "func Help() {}", true, ""},
		{first, "", false, ""},
		{grown, "", false, "Spec.Weight: added"},
		{grown, "", true, ""},
		{grown, "", false, ""},
		{first, "", true, "Spec.Weight: removed"},
		{"type Spec struct{ Port, Weight uint }", "", false, "Spec.Port: changed from int to uint"},
		{"type Spec struct{ Port nothing }", "", true, "undefined: nothing"},
		{grown, "", false, ""},
	} {
		write("shop.go", "package shop\n"+step.api)
		write("internal/inner/inner.go", "package inner\n"+step.inner)
		if err := check(dir, step.update); (err == nil) != (step.want == "") || err != nil && !strings.Contains(err.Error(), step.want) {
			t.Fatalf("step %d: got %v, want %q", i, err, step.want)
		}
	}
}
