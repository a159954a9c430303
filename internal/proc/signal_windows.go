package proc

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"

	"golang.org/x/sys/windows"
)

// The process starts suspended, so that it has no child before it is in its job.
func detach(attr *syscall.SysProcAttr) {
	attr.CreationFlags |= windows.CREATE_NEW_PROCESS_GROUP | windows.CREATE_NO_WINDOW | windows.CREATE_SUSPENDED
}

// A job holds every descendant of a root, even one whose parent has ended.
type job struct{ handle windows.Handle }

// enclose puts a root in a job and lets it run. Without a job, only the root can be stopped.
func enclose(root *os.Process) (j *job, err error) {
	if handleErr := root.WithHandle(func(process uintptr) {
		if handle, err := windows.CreateJobObject(nil, nil); err == nil {
			j = &job{handle}
			runtime.AddCleanup(j, func(h windows.Handle) { _ = windows.CloseHandle(h) }, handle)
			_ = windows.AssignProcessToJobObject(handle, windows.Handle(process))
		}
		if status, _, _ := windows.NewLazySystemDLL("ntdll.dll").NewProc("NtResumeProcess").Call(process); status != 0 {
			err = windows.NTStatus(status)
		}
	}); handleErr != nil {
		return nil, handleErr
	}
	return j, err
}

// end kills at once: a program without a console cannot be asked to end.
func (j *job) end() {
	if j != nil {
		_ = windows.TerminateJobObject(j.handle, 1)
		runtime.KeepAlive(j)
	}
}

func groupExists(int) bool { return false }

func signalGroup(root *os.Process, _ syscall.Signal) bool { return root.Kill() == nil }

func signalMember(identity, syscall.Signal) {}

// wrapBatch has a batch file run by the system's own cmd.exe, with arguments that stay arguments.
func wrapBatch(cmd *exec.Cmd) error {
	script := filepath.Clean(strings.TrimRight(cmd.Path, ". "))
	if filepath.Ext(script) == "" {
		if found, err := exec.LookPath(script); err == nil {
			script = found
		}
	}
	if extension := strings.ToLower(filepath.Ext(script)); extension != ".bat" && extension != ".cmd" {
		return nil
	}
	line, err := batchLine(script, cmd.Args[min(1, len(cmd.Args)):])
	if err != nil {
		return err
	}
	system, err := windows.GetSystemDirectory()
	if cmd.SysProcAttr == nil {
		cmd.SysProcAttr = &syscall.SysProcAttr{}
	}
	cmd.Path, cmd.SysProcAttr.CmdLine = filepath.Join(system, "cmd.exe"), line
	return err
}
