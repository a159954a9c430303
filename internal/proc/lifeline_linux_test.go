package proc

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"syscall"
	"testing"
	"time"
)

const tetherScript = "REIN_TEST_TETHER"

// tetherAndDie runs a script that says on descriptor 3 when it is ready, and then has this process killed.
func tetherAndDie(t *testing.T, script string) {
	r, w, _ := os.Pipe()
	cmd := exec.Command("/bin/sh", "-c", script)
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.ExtraFiles = "/", os.Environ(), os.Stdout, []*os.File{w}
	tree, err := Start(cmd)
	if err != nil {
		t.Fatal(err)
	}
	release := tree.Tether()
	if state, _ := bufio.NewReader(r).ReadString('\n'); state == "ending\n" {
		<-tree.Done()
		release()
	}
	_ = syscall.Kill(os.Getpid(), syscall.SIGKILL)
	select {}
}

func TestATetheredGroupDiesWithThisProcess(t *testing.T) {
	if script := os.Getenv(tetherScript); script != "" {
		tetherAndDie(t, script)
	}
	for name, script := range map[string]string{
		"young":    "trap '' TERM; sleep 600 & echo $$; echo running >&3; wait",
		"finished": "trap '' TERM; sleep 600 & echo $$; echo ending >&3",
	} {
		t.Run(name, func(t *testing.T) {
			cmd := exec.Command(os.Args[0], "-test.run=^TestATetheredGroupDiesWithThisProcess$")
			cmd.Env = []string{"PATH=" + os.Getenv("PATH"), tetherScript + "=" + script}
			out, err := cmd.StdoutPipe()
			if err != nil || cmd.Start() != nil {
				t.Fatal(err)
			}
			defer cmd.Wait() //nolint:errcheck // It is killed.
			// The output ends when the last of the group has died.
			_ = out.(*os.File).SetReadDeadline(time.Now().Add(time.Minute))
			var group int
			if _, err := fmt.Fscanln(out, &group); err != nil {
				t.Fatal(err)
			}
			if _, err := io.ReadAll(out); err != nil {
				_ = syscall.Kill(-group, syscall.SIGKILL)
				t.Errorf("the group lives on: %v", err)
			}
		})
	}
}

func TestAReleasedTetherKillsNothing(t *testing.T) {
	tree, _ := start(t, sh(t, "echo $$; exec sleep 600"))
	tree.Tether()()
	tree.untether()
	if tree.Stop(time.Hour); tree.ExitCode() != 128+int(syscall.SIGTERM) {
		t.Errorf("the code is %d", tree.ExitCode())
	}
}

func BenchmarkLifeline(b *testing.B) {
	_, pid := start(b, sh(b, "echo $$; exec sleep 600"))
	for b.Loop() {
		newLifeline(pid).cut()
	}
}
