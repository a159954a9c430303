//go:build !linux && !darwin

package main

import (
	"errors"
	"os"
	"os/exec"
	"time"
)

var errSystem = errors.New("the benchmark runs only on Linux and macOS")

func launch(*exec.Cmd) (*os.Process, time.Time, error) { return nil, time.Time{}, errSystem }
func killGroup(*exec.Cmd)                              {}
func peakBytes(*os.ProcessState) int64                 { return 0 }
func startOffline(*exec.Cmd) error                     { return errSystem }
func raiseLoopback() error                             { return nil }
