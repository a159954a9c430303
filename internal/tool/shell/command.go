package shell

import (
	"bytes"
	"errors"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/rein/rein/internal/environ"
	"github.com/rein/rein/internal/fspath"
)

// The shell is given a fixed script that evaluates the command. The command is
// never spliced into it, so no quoting can change its meaning; nor is it an
// argument, where `pkill -f` would find it and kill the shell itself.
const (
	commandVar = "__rein_command"
	// maxInlineBytes is the longest command that travels in the environment,
	// within the limits of every system. A longer one comes on standard input,
	// followed by a dot that keeps its last newlines from being dropped.
	maxInlineBytes = 24 << 10
	fromEnv        = commandVar + `=$REIN_COMMAND; unset REIN_COMMAND; `
	fromStdin      = commandVar + `=$(cat) || exit; ` + commandVar + `=${` + commandVar + `%.}; exec </dev/null; `

	evaluate = `eval "$` + commandVar + `"`
)

// reportsByFile is true where a child cannot inherit a fourth descriptor, and
// is given the name of a file in reportVar.
const (
	reportsByFile = runtime.GOOS == "windows"
	reportVar     = "REIN_REPORT"
)

// command returns the process that runs text in dir. It expects to be given a
// pipe as descriptor 3, on which it reports its last folder: unlike a file, a
// descriptor passes through any sandbox.
func command(text, dir string, env environ.Env) (*exec.Cmd, error) {
	path, isBash, err := findShell(env)
	if err != nil {
		return nil, err
	}
	if strings.HasPrefix(text, "-") { // eval would take it for an option.
		text = " " + text
	}
	cmd := &exec.Cmd{Path: path, Dir: dir, Env: childEnv(env, dir)}
	script := reporting(isBash)
	if len(text) <= maxInlineBytes {
		script, cmd.Env = fromEnv+script, append(cmd.Env, "REIN_COMMAND="+text)
	} else {
		script, cmd.Stdin = fromStdin+script, strings.NewReader(text+".")
	}
	cmd.Args = shellArgs(path, isBash, script)
	return cmd, nil
}

// shellArgs returns the command line on which a shell runs a script.
func shellArgs(path string, isBash bool, script string) []string {
	if isBash { // Without --norc, bash reads ~/.bashrc when it thinks that sshd started it.
		return []string{path, "--norc", "-c", "--", script, "bash"}
	}
	return []string{path, "-c", "--", script, "sh"}
}

// reporting returns the script that evaluates the command and reports the last
// folder: from a trap, in case the command exits, and afterwards, in case it has
// a trap of its own. It is one line, so that errors bear the command's own line
// numbers, and it leaves the low descriptors to the command.
func reporting(isBash bool) string {
	// Only bash can name a descriptor above 9. The others hide theirs.
	fd, setup, run := "3", "", evaluate+" 3>&-"
	if isBash {
		fd, setup, run = "113", "exec 113>&3 3>&-; ", evaluate
	}
	pwd, target := "pwd -P", ">&"+fd
	if reportsByFile { // With -W, Git Bash gives the path as Windows spells it.
		setup, run = `readonly __rein_report="$`+reportVar+`"; unset `+reportVar+`; `, evaluate
		pwd, target = "pwd -W", `>"$__rein_report"`
	}
	report := `{ __rein_status=$?; set +x; { command ` + pwd + ` && command printf "\000"; } ` + target + ` || :; } >/dev/null 2>&1`
	return setup + `trap '` + report + `' EXIT; ` + run + `; ` + report + `; command exit "$__rein_status"`
}

// reportedDir returns the last folder in what the script reported, or "".
func reportedDir(report []byte) string {
	records := bytes.Split(report, []byte("\n\x00"))
	if len(records) < 2 || !filepath.IsAbs(string(records[len(records)-2])) {
		return ""
	}
	return fspath.Real(filepath.Clean(string(records[len(records)-2])))
}

func findShell(env environ.Env) (path string, isBash bool, err error) {
	if path, err = env.LookPath("bash"); err == nil {
		return path, true, nil
	}
	if path, err = env.LookPath("sh"); err == nil {
		return path, false, nil
	}
	return "", false, errors.New("neither bash nor sh is on PATH; install bash or mend PATH")
}

func childEnv(env environ.Env, dir string) environ.Env {
	return append(slices.DeleteFunc(slices.Clone(env), changesMeaning),
		"PWD="+dir, "CLAUDECODE=1", "AI_AGENT=rein",
		"PAGER=cat", "GIT_PAGER=cat", "MANPAGER=cat", "GH_PAGER=cat", "SYSTEMD_PAGER=cat", "AWS_PAGER=",
		"EDITOR=true", "VISUAL=true", "GIT_EDITOR=true", "GIT_SEQUENCE_EDITOR=true",
		"GIT_TERMINAL_PROMPT=0", "GCM_INTERACTIVE=never", "SSH_ASKPASS_REQUIRE=never", "DEBIAN_FRONTEND=noninteractive",
		// Empty, it keeps git from trying other dialogs. If it is set it stays,
		// since that is how hosted workspaces hand git its token.
		"GIT_ASKPASS="+env.Get("GIT_ASKPASS"),
		// Else a read-only git command takes the index lock from its neighbours.
		"GIT_OPTIONAL_LOCKS=0",
	)
}

// changesMeaning reports whether a variable could make a command do something
// other than what its text, by which it was judged, says.
func changesMeaning(entry string) bool {
	name, value, _ := strings.Cut(entry, "=")
	switch name {
	case "BASH_ENV", "ENV", "CDPATH", "SHELLOPTS", "BASHOPTS", "GLOBIGNORE", "BASH_COMPAT", "BASH_XTRACEFD", "PS4", "OLDPWD":
		return true
	}
	return strings.HasPrefix(name, "BASH_FUNC_") || strings.HasPrefix(value, "() {")
}
