package filelock

import (
	"errors"
	"io/fs"
	"os"
	"runtime"
	"time"

	"github.com/interlock/interlock/lock/internal/record"
)

// The umask decides who shares the locks.
const dirMode, fileMode = 0o777, 0o666

// read returns a zero record if there is none.
func read(path string) (record.Record, error) {
	var data []byte
	err := patiently(func() error {
		file, err := os.Open(path)
		if err != nil {
			return err
		}
		data, err = record.Read(file)
		return errors.Join(err, file.Close())
	})
	if errors.Is(err, fs.ErrNotExist) {
		return record.Record{}, nil
	}
	if err != nil {
		return record.Record{}, err
	}
	return record.Decode(data)
}

// write replaces the record whole, so that neither a reader nor a crash finds half of one.
func write(path string, r record.Record) error {
	data, err := r.Encode()
	if err != nil {
		return err
	}
	draft := path + ".new"
	// A holder that died may have left one, and may have been another user.
	if err := os.Remove(draft); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	file, err := os.OpenFile(draft, os.O_WRONLY|os.O_CREATE|os.O_EXCL, fileMode)
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	if err := errors.Join(err, file.Sync(), file.Close()); err != nil {
		return err
	}
	return patiently(func() error { return os.Rename(draft, path) })
}

// patiently repeats an operation on Windows, where a rename and a reader refuse each other.
func patiently(operation func() error) error {
	for tries := 1; ; tries++ {
		err := operation()
		if err == nil || runtime.GOOS != "windows" || errors.Is(err, fs.ErrNotExist) || tries == 50 {
			return err
		}
		time.Sleep(10 * time.Millisecond)
	}
}
