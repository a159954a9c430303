package sandbox

import (
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/rein/rein/internal/environ"
)

const (
	reinProgram = "github.com/rein/rein/cmd/rein"
	// helperWait bounds the wait for a helper that has been told to end.
	helperWait = 5 * time.Second
)

// findEngine returns the strongest back end that works.
func findEngine(cfg Config, rules Rules) *engine {
	path := programPath(cfg.Env, rules.Folders)
	helper, err := openHelper(cfg.Helper, path)
	if err != nil {
		return unavailable(err)
	}
	e := &engine{Report: Report{Backend: Bubblewrap}, helper: helper}
	var weaker error
	if e.program, err = path.LookPath("bwrap"); err != nil {
		weaker = errors.New("bwrap is not on PATH (install bubblewrap)")
	} else if err = e.try(append([]string{"--ro-bind", "/", "/"}, systemArgs(rules)...), orders{Listen: true}); err == nil {
		return e
	} else if weaker = fmt.Errorf("bubblewrap does not work here (%w)", err); strings.Contains(err.Error(), "mount proc") {
		weaker = fmt.Errorf("%w, though it may with sandbox.enableWeakerNestedSandbox", weaker)
	}

	e.Backend, e.program = Landlock, ""
	abi := landlockABI()
	if abi == 0 {
		err = errors.New("this kernel has no Landlock")
	} else if err = e.try(nil, orders{Landlock: &landlockOrders{}}); err == nil {
		e.Gaps = append([]string{weaker.Error()}, landlockGaps(abi)...)
		return e
	}
	helper.Close()
	return unavailable(weaker, err)
}

// programPath returns a PATH without the folders in which a project, or an
// earlier command, could have put a false bwrap.
func programPath(env environ.Env, folders []string) environ.Env {
	dirs := slices.DeleteFunc(filepath.SplitList(env.Get("PATH")), func(dir string) bool {
		resolved, _ := resolve(dir)
		return len(innermost(dir, folders)) > 1 || len(innermost(resolved, folders)) > 1
	})
	return environ.Env{"PATH=" + strings.Join(dirs, string(filepath.ListSeparator))}
}

func openHelper(program string, path environ.Env) (*os.File, error) {
	name := program
	if info, ok := debug.ReadBuildInfo(); program == "" && ok && info.Path == reinProgram {
		// This reaches the running binary even after an upgrade has replaced it.
		program = "/proc/self/exe"
		name, _ = resolve(program)
	} else if program == "" {
		var err error
		if program, err = path.LookPath("rein"); err != nil {
			return nil, errors.New("a program that embeds rein needs the rein command on PATH")
		}
		name = program
	}
	fd, err := unix.Open(program, unix.O_PATH|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil, fmt.Errorf("%s cannot be opened: %w", program, err)
	}
	return os.NewFile(uintptr(fd), name), nil
}

// try has the helper build a sandbox and run nothing in it.
func (e *engine) try(options []string, o orders) error {
	cmd := &exec.Cmd{}
	control, theirs, err := e.attach(cmd, options)
	if err != nil {
		return err
	}
	defer control.Close()
	defer theirs.Close()
	if err := json.NewEncoder(control).Encode(o); err != nil {
		return err
	}
	return probe(cmd)
}

// attach makes cmd start the helper, and returns the two ends of the socket to it.
func (e *engine) attach(cmd *exec.Cmd, options []string) (control *net.UnixConn, theirs *os.File, err error) {
	pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, nil, err
	}
	ours, theirs := os.NewFile(uintptr(pair[0]), "control"), os.NewFile(uintptr(pair[1]), "control")
	defer ours.Close()
	conn, err := net.FileConn(ours)
	if err != nil {
		theirs.Close()
		return nil, nil, err
	}
	fd := 3 + len(cmd.ExtraFiles)
	cmd.ExtraFiles = append(cmd.ExtraFiles, theirs, e.helper)
	cmd.Args = []string{"/proc/self/fd/" + strconv.Itoa(fd+1), helperFlag, strconv.Itoa(fd)}
	if e.program != "" {
		cmd.Args = slices.Concat([]string{e.program}, options, []string{"--"}, cmd.Args)
	}
	cmd.Path = cmd.Args[0]
	return conn.(*net.UnixConn), theirs, nil
}

func (r *Run) confine(cmd *exec.Cmd) error {
	o := orders{Path: cmd.Path, Args: cmd.Args, AllSockets: r.rules.AllSockets}
	address := innerProxy
	var options []string
	if r.engine.Backend == Bubblewrap {
		args, mounts, err := r.bwrapArgs()
		if err != nil {
			return err
		}
		o.Listen, o.Mounts, options = true, mounts, slices.Concat(args, []string{"--chdir", cmd.Dir})
	} else {
		listening, err := r.listen()
		if err != nil {
			return err
		}
		address, o.Landlock = listening.String(), newLandlockOrders(r.layout, listening.Port)
	}
	// The loader's variables could bring a command's own code into bwrap or the helper.
	env := commandEnv(cmd.Env, r.rules, r.layout, r.scratch, address)
	isLoaders := func(entry string) bool { return strings.HasPrefix(entry, "LD_") }
	cmd.Env = slices.DeleteFunc(slices.Clone(env), isLoaders)
	o.Env = slices.DeleteFunc(env, func(entry string) bool { return !isLoaders(entry) })

	control, theirs, err := r.engine.attach(cmd, options)
	if err != nil {
		return err
	}
	r.started = func() { theirs.Close() }
	done := make(chan struct{})
	go func() {
		defer close(done)
		r.converse(control, o)
	}()
	r.onClose(func() {
		// The helper takes this for the order to end, and closes its own end as it does.
		_ = control.CloseWrite()
		_ = control.SetDeadline(time.Now().Add(helperWait))
		<-done
		control.Close()
	})
	return nil
}

// converse gives the helper its orders, and hears its answers until it hangs up.
func (r *Run) converse(control *net.UnixConn, o orders) {
	_ = json.NewEncoder(control).Encode(o) // If this fails, the helper never says that it is ready.
	defer r.built()
	ready := false
	for answer, rights := make([]byte, 1), make([]byte, unix.CmsgSpace(4)); ; {
		n, rightsLen, _, _, err := control.ReadMsgUnix(answer, rights)
		if err != nil || n == 0 {
			break
		}
		switch answer[0] {
		case answerReady:
			ready = true
			r.built()
			if listener, err := receivedListener(rights[:rightsLen]); err == nil {
				go r.proxy.Serve(listener)
			}
		case answerEndedOthers:
			r.tell("The processes that the command left running were ended with it. Use run_in_background for one that must last.")
		}
	}
	if !ready {
		r.tell("The sandbox did not start, so the command was not run.")
	}
}

func receivedListener(rights []byte) (net.Listener, error) {
	messages, err := unix.ParseSocketControlMessage(rights)
	if err != nil || len(messages) == 0 {
		return nil, errors.New("no descriptor came")
	}
	fds, err := unix.ParseUnixRights(&messages[0])
	if err != nil {
		return nil, err
	}
	file := os.NewFile(uintptr(fds[0]), "proxy")
	defer file.Close()
	return net.FileListener(file)
}
