package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"
)

// usage is what a command took, with its child processes.
type usage struct {
	start           time.Time
	took, processor time.Duration
	// memory is the peak of the processes' resident sets together, in bytes. It is 0 without Linux's /proc.
	memory int
}

// measure runs a command. It samples the memory, because the peak in its rusage is of the largest
// process alone, and starts from that of the process which forked it.
func measure(command *exec.Cmd) (usage, error) {
	u := usage{start: time.Now()}
	if err := command.Start(); err != nil {
		return u, err
	}
	ended := make(chan error)
	go func() { ended <- command.Wait() }()
	for {
		select {
		case err := <-ended:
			u.took, u.processor = time.Since(u.start), command.ProcessState.UserTime()+command.ProcessState.SystemTime()
			return u, err
		case <-time.After(min(5*time.Millisecond+time.Since(u.start)/50, 100*time.Millisecond)):
			pid := strconv.Itoa(command.Process.Pid)
			u.memory = max(u.memory, resident(pid), peak(pid))
		}
	}
}

// peak is the most that one process has held since it was started, which samples of a short run would miss.
func peak(pid string) (bytes int) {
	status, _ := os.ReadFile("/proc/" + pid + "/status")
	_, figure, _ := strings.Cut(string(status), "VmHWM:")
	if _, err := fmt.Sscan(figure, &bytes); err != nil {
		return 0
	}
	return bytes << 10
}

// resident adds up a process and its descendants. One that ends meanwhile counts for nothing.
func resident(pid string) (bytes int) {
	var size, pages int
	if text, err := os.ReadFile("/proc/" + pid + "/statm"); err == nil {
		if _, err := fmt.Sscan(string(text), &size, &pages); err == nil {
			bytes = pages * os.Getpagesize()
		}
	}
	lists, _ := filepath.Glob("/proc/" + pid + "/task/*/children")
	for _, list := range lists {
		children, _ := os.ReadFile(list)
		for child := range strings.FieldsSeq(string(children)) {
			bytes += resident(child)
		}
	}
	return bytes
}
