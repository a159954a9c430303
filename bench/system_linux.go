package main

import (
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// launch starts a command in a process group of its own, and returns the process
// to wait for and the time of its start. The command's Stderr must be a file or nil.
//
// Linux starts a process's peak memory from that of the one it was forked from,
// and this program is larger than the floor. So a shell, which is tiny, forks the
// process and exits; this program adopts it, and then lets it run the command.
func launch(cmd *exec.Cmd) (*os.Process, time.Time, error) {
	if err := unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0); err != nil {
		return nil, time.Time{}, fmt.Errorf("becoming a subreaper: %w", err)
	}
	held, release, err := os.Pipe()
	if err != nil {
		return nil, time.Time{}, err
	}
	defer held.Close()
	defer release.Close()
	cmd.Path = "/bin/sh"
	cmd.Args = append([]string{"sh", "-c", `(exec >/dev/null; read -r _ <&3 && exec "$@" 3<&-) & echo $!`, "sh"}, cmd.Args...)
	cmd.ExtraFiles, cmd.SysProcAttr = []*os.File{held}, &syscall.SysProcAttr{Setsid: true}
	var out strings.Builder
	cmd.Stdout = &out
	if err := cmd.Run(); err != nil {
		return nil, time.Time{}, err
	}
	pid, err := strconv.Atoi(strings.TrimSpace(out.String()))
	if err != nil {
		return nil, time.Time{}, err
	}
	process, err := os.FindProcess(pid)
	if err != nil {
		return nil, time.Time{}, err
	}
	began := time.Now()
	_, err = release.WriteString("\n")
	return process, began, err
}

func killGroup(cmd *exec.Cmd) { _ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) } // It may have ended.

func peakBytes(state *os.ProcessState) int64 {
	return int64(state.SysUsage().(*syscall.Rusage).Maxrss) << 10 //nolint:unconvert // It has 32 bits on some processors.
}

// startOffline starts a command in a new network namespace, as the root of a new
// user namespace, which needs no privilege.
func startOffline(cmd *exec.Cmd) error {
	cmd.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags:  syscall.CLONE_NEWUSER | syscall.CLONE_NEWNET,
		UidMappings: []syscall.SysProcIDMap{{HostID: os.Getuid(), Size: 1}},
		GidMappings: []syscall.SysProcIDMap{{HostID: os.Getgid(), Size: 1}},
	}
	if err := cmd.Start(); err != nil {
		return fmt.Errorf("the system refused a user and network namespace (%w)", err)
	}
	return nil
}

// raiseLoopback brings loopback up if it is down, as it is in a new namespace.
func raiseLoopback() error {
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM, 0)
	if err != nil {
		return err
	}
	defer unix.Close(socket)
	request, err := unix.NewIfreq("lo")
	if err != nil {
		return err
	}
	if err := unix.IoctlIfreq(socket, unix.SIOCGIFFLAGS, request); err != nil || request.Uint16()&unix.IFF_UP != 0 {
		return err
	}
	request.SetUint16(request.Uint16() | unix.IFF_UP)
	return unix.IoctlIfreq(socket, unix.SIOCSIFFLAGS, request)
}
