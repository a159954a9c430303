package main

import (
	"errors"
	"os"
	"os/exec"
	"syscall"
	"time"
)

func launch(cmd *exec.Cmd) (*os.Process, time.Time, error) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	began := time.Now()
	err := cmd.Start()
	return cmd.Process, began, err
}

func killGroup(cmd *exec.Cmd) { _ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) } // It may have ended.

func peakBytes(state *os.ProcessState) int64 { return state.SysUsage().(*syscall.Rusage).Maxrss }

func startOffline(*exec.Cmd) error { return errors.New("macOS has no network namespaces") }

func raiseLoopback() error { return nil }
