package filelock_test

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/interlock/interlock/lock"
	"github.com/interlock/interlock/lock/filelock"
	"github.com/interlock/interlock/lock/internal/locktest"
	"github.com/interlock/interlock/lock/internal/record"
)

func TestConforms(t *testing.T) {
	parent := t.TempDir()
	dir := filepath.Join(parent, "made", "on demand")
	path := func(key, extension string) string { return filepath.Join(dir, record.Name(key)+extension) }
	locktest.Run(t, locktest.Harness{
		Open: func(http.RoundTripper) lock.Store { return filelock.New(dir) },
		Term: time.Minute, Granted: time.Minute,
		Evict: func(t *testing.T, key string) { locktest.Must(t, os.Remove(path(key, ".lock"))) },
		Plant: func(t *testing.T, key string, data []byte) {
			locktest.Must(t, errors.Join(os.MkdirAll(dir, 0o700), os.WriteFile(path(key, ".json"), data, 0o600)))
		},
		Stored: func(t *testing.T, key string) []byte {
			data, err := os.ReadFile(path(key, ".json"))
			locktest.Must(t, err)
			return data
		},
	})
	if entries, err := os.ReadDir(parent); err != nil || len(entries) != 1 {
		t.Errorf("a key led out of the directory: %v, %v", entries, err)
	}
}

func TestAKilledProcessLeavesNoLock(t *testing.T) {
	const variable = "INTERLOCK_TEST_HOLD_IN"
	if dir := os.Getenv(variable); dir != "" {
		held, err := lock.Acquire(t.Context(), filelock.New(dir), "key", &lock.Options{ID: "child", Term: time.Hour})
		locktest.Must(t, err)
		fmt.Println("holding")
		_, err = io.ReadAll(os.Stdin)
		locktest.Must(t, errors.Join(err, held.Release(t.Context())))
		return
	}
	dir := t.TempDir()
	child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	child.Env = append(os.Environ(), variable+"="+dir)
	// The child holds the lock for as long as its input is open.
	_, err := child.StdinPipe()
	locktest.Must(t, err)
	output, err := child.StdoutPipe()
	locktest.Must(t, err)
	locktest.Must(t, child.Start())
	if line, err := bufio.NewReader(output).ReadString('\n'); line != "holding\n" {
		t.Fatalf("the child said %q, %v", line, err)
	}

	store := filelock.New(dir)
	_, err = store.TryLock(t.Context(), "key", lock.Holder{ID: "parent"}, time.Minute)
	locktest.WantError(t, err, `is held by`, fmt.Sprint("process ", child.Process.Pid), `run "child"`)
	locktest.Must(t, child.Process.Kill())
	if child.Wait() == nil {
		t.Fatal("the child was not killed")
	}
	lease, err := store.TryLock(t.Context(), "key", lock.Holder{ID: "parent"}, time.Minute)
	locktest.Must(t, err)
	if got := lease.Previous(); got != "child" {
		t.Errorf("the previous holder is %q", got)
	}
	locktest.Must(t, lease.Release(t.Context()))
}

func TestAHalfWrittenDraftDoesNoHarm(t *testing.T) {
	dir := t.TempDir()
	locktest.Must(t, os.WriteFile(filepath.Join(dir, record.Name("key")+".json.new"), []byte(`{"form`), 0o400))
	lease, err := filelock.New(dir).TryLock(t.Context(), "key", lock.Holder{ID: "ann"}, time.Minute)
	locktest.Must(t, err)
	locktest.Must(t, lease.Release(t.Context()))
}

func TestABadDirectoryIsNamed(t *testing.T) {
	file := filepath.Join(t.TempDir(), "file")
	locktest.Must(t, os.WriteFile(file, nil, 0o600))
	for dir, want := range map[string]string{"": "a directory is required", file: file} {
		_, err := lock.Acquire(t.Context(), filelock.New(dir), "key", nil)
		locktest.WantError(t, err, `lock "key"`, want)
	}
}
