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

// measure runs a command. It samples the memory, because the kernel's own peak is of the largest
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
			u.memory = max(u.memory, resident(strconv.Itoa(command.Process.Pid)))
		}
	}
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
