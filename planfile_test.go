package interlock_test

import (
	"bytes"
	"encoding/json"
	"io"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/interlock/interlock"
)

func (l *lab) file(plan *interlock.Plan) string {
	var file strings.Builder
	l.must(plan.Save(&file))
	return file.String()
}

func TestAPlanIsReadAsToolsSaveIt(t *testing.T) {
	inLab(t, func(l *lab) {
		file := l.file(l.plan(things(valued("ä", "<1>\u2028😀"))))
		utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(file)
		l.must(err)
		var compact bytes.Buffer
		l.must(json.Compact(&compact, []byte(file)))
		for name, variant := range map[string]string{
			"as it is": file, "a BOM": "\ufeff" + file, "UTF-16": utf16, "CRLF": strings.ReplaceAll(file, "\n", "\r\n"),
			"compact": compact.String(), "unescaped": strings.NewReplacer(`\u003c`, "<", `\u003e`, ">").Replace(file),
		} {
			plan, err := interlock.ReadPlan(strings.NewReader(variant))
			l.must(err)
			equal(l, name, l.file(plan), file)
		}
	})
}

func TestADamagedPlanGetsAClearError(t *testing.T) {
	inLab(t, func(l *lab) {
		file := l.file(l.plan(things(valued("a", "one"))))
		edited := func(old, with string) string {
			l.wantText(file, old)
			return strings.Replace(file, old, with, 1)
		}
		for _, c := range [][2]string{
			{"", "it is empty"},
			{"null", "it is empty"},
			{"Plan for stack shop", "not JSON at byte 1"},
			{"[]", "not a saved plan"},
			{`{"things": []}`, "not a saved plan"},
			{file + file, "not JSON"},
			{file + "}", "not JSON"},
			{edited(`"format": 1`, `"format": 2`), "has format 2, and this release reads format 1"},
			{edited(`"one"`, `"two"`), "edited or damaged"},
			{edited(`"create"`, `"delete"`), "edited or damaged"},
			{edited(`"stack"`, `"extra": 1, "stack"`), "edited or damaged"},
			{edited(`"checksum"`, `"Checksum"`), "edited or damaged"},
			{edited(`"stack"`, `"part": {"only": ["x"]}, "stack"`), "edited or damaged"},
			{edited(`"sources"`, `"sources": [{"locks": ["smuggled"]}], "sources"`), "edited or damaged"},
		} {
			plan, err := interlock.ReadPlan(strings.NewReader(c[0]))
			if l.wantText(err, c[1]); plan != nil {
				l.Errorf("a plan was read from %s", c[0])
			}
		}
		for n := 1; n < len(strings.TrimSpace(file)); n++ {
			_, err := interlock.ReadPlan(strings.NewReader(file[:n]))
			l.wantText(err, "cut short")
		}
	})
}

// endless is a file of spaces that counts what is read.
type endless struct{ read int }

func (e *endless) Read(p []byte) (int, error) {
	for i := range p {
		p[i] = ' '
	}
	e.read += len(p)
	return len(p), nil
}

func TestAnOversizedPlanIsNotReadToItsEnd(t *testing.T) {
	if testing.Short() {
		t.Skip("it reads 256 MiB")
	}
	file := new(endless)
	_, err := interlock.ReadPlan(io.MultiReader(strings.NewReader("{"), file))
	if err == nil || !strings.Contains(err.Error(), "over 256 MiB") || file.read > 257<<20 {
		t.Errorf("after %d bytes, error = %v", file.read, err)
	}
}

func TestAnOversizedSpecIsRefusedBeforeValidation(t *testing.T) {
	inLab(t, func(l *lab) {
		// The things have no names, which validation would report.
		for want, s := range map[string]spec{
			"200001 structs and maps, and the limit is 200000": {Things: make([]thing, 200_000)},
			"the limit is 32 MiB":                              things(thing{Size: strings.Repeat("x", 32<<20)}),
		} {
			err := l.planError(s)
			l.wantProblems(err, "specs[0]")
			l.wantText(err, want)
		}
		l.must(l.stack().Validate(things(thing{Name: "a", Size: strings.Repeat(`\"{`, 300_000)})))
	})
}

func FuzzReadPlan(f *testing.F) {
	var file bytes.Buffer
	if err := (&interlock.Plan{Format: 1, Stack: "shop", Sources: []interlock.Source{{Spec: []byte(`{"a":[1.0]}`)}}}).Save(&file); err != nil {
		f.Fatal(err)
	}
	f.Add(file.Bytes())
	f.Add([]byte("\xff\xfe{\x00"))
	f.Fuzz(func(t *testing.T, data []byte) {
		plan, err := interlock.ReadPlan(bytes.NewReader(data))
		if (err == nil) != (plan != nil) || plan != nil && plan.Stack != "shop" {
			t.Errorf("read %v, with the error %v", plan, err)
		}
	})
}
