package environ

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

// ErrNoProgram is the error of [Env.LookPath].
var ErrNoProgram = errors.New("not found on PATH")

// LookPath finds a program by its name on e's PATH. Entries that are empty or
// relative are skipped, and so is Windows's search of the current folder: the
// project being worked on must not supply the program.
//
// On Windows, bash, sh and env are those of Git for Windows, which are seldom on PATH.
func (e Env) LookPath(program string) (string, error) {
	dirs := e.searched()
	if runtime.GOOS == "windows" && slices.Contains([]string{"bash", "sh", "env"}, program) {
		dirs = e.gitBashDirs(dirs)
	}
	if filepath.Base(program) == program {
		for _, dir := range dirs {
			if path, ok := executable(filepath.Join(dir, program)); ok {
				return path, nil
			}
		}
	}
	return "", fmt.Errorf("%s: %w", program, ErrNoProgram)
}

// searched returns the absolute entries of PATH. As in bash, one may start with ~.
func (e Env) searched() (dirs []string) {
	for _, dir := range filepath.SplitList(e.Get("PATH")) {
		if rest, ok := strings.CutPrefix(dir, "~/"); ok && e.Home() != "" {
			dir = filepath.Join(e.Home(), rest)
		}
		if filepath.IsAbs(dir) {
			dirs = append(dirs, dir)
		}
	}
	return dirs
}

// executable returns the program at an absolute path. On Windows it tries the
// extensions that can be started, and not all of PATHEXT, which has .js too.
func executable(path string) (string, bool) {
	if runtime.GOOS != "windows" {
		_, err := exec.LookPath(path)
		return path, err == nil
	}
	extensions := []string{".com", ".exe", ".bat", ".cmd"}
	if slices.Contains(extensions, strings.ToLower(filepath.Ext(path))) {
		extensions = []string{""}
	}
	for _, extension := range extensions {
		if info, err := os.Stat(path + extension); err == nil && !info.IsDir() {
			return path + extension, true
		}
	}
	return "", false
}

// gitBashDirs returns the folders in which to look for bash. The one that comes
// with Windows is left out, since it starts Linux, where every path is another.
func (e Env) gitBashDirs(onPath []string) (dirs []string) {
	var tops []string
	if chosen := e.Get("CLAUDE_CODE_GIT_BASH_PATH"); filepath.IsAbs(chosen) {
		dirs, tops = []string{filepath.Dir(chosen)}, []string{filepath.Join(chosen, "..", "..")}
	} else if git, err := e.LookPath("git"); err == nil { // It is in cmd, bin or mingw64\bin.
		tops = []string{filepath.Join(git, "..", ".."), filepath.Join(git, "..", "..", "..")}
	}
	for _, top := range tops {
		if _, isGit := executable(filepath.Join(top, "usr", "bin", "bash")); isGit {
			dirs = append(dirs, filepath.Join(top, "bin"), filepath.Join(top, "usr", "bin"))
		}
	}
	return append(dirs, slices.DeleteFunc(onPath, func(dir string) bool {
		return slices.Contains([]string{"system32", "sysnative", "windowsapps"}, strings.ToLower(filepath.Base(dir)))
	})...)
}

// ForChild returns e such that a child, a shell above all, finds no program in
// its current folder either. It may share memory with e.
func (e Env) ForChild() Env {
	dirs := e.searched()
	if runtime.GOOS == "windows" {
		for i, dir := range dirs {
			if strings.Contains(dir, ";") {
				dirs[i] = `"` + dir + `"`
			}
		}
		e = e.With("NoDefaultCurrentDirectoryInExePath=1")
	} else if len(dirs) == 0 { // To a shell, an empty PATH is the current folder, and bash's default has that too.
		dirs = []string{"/usr/local/bin", "/usr/bin", "/bin"}
	}
	if path := strings.Join(dirs, string(filepath.ListSeparator)); path != e.Get("PATH") {
		return append(e.Without("PATH"), "PATH="+path)
	}
	return e
}

// PowerShell finds pwsh or, on Windows, else the PowerShell that comes with the system.
func (e Env) PowerShell() (string, error) {
	path, err := e.LookPath("pwsh")
	if err != nil && runtime.GOOS == "windows" {
		own := filepath.Join(e.Get("SystemRoot"), "System32", "WindowsPowerShell", "v1.0")
		return e.With("PATH=" + e.Get("PATH") + ";" + own).LookPath("powershell")
	}
	return path, err
}
