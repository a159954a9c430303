package shell

import (
	"cmp"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/rein/rein/internal/environ"
	"github.com/rein/rein/internal/tool"
)

const powerShellSwitch = "CLAUDE_CODE_USE_POWERSHELL_TOOL"

const powerShellDescription = `Run a PowerShell command; returns all its output together. The current folder persists between calls; variables do not. ` +
	`There is no stdin, terminal or profile, and no need for 2>&1. An unknown command ends the script. Long output is saved to a file and you see its start and end. ` +
	`Prefer Read, Edit, Write, Grep and Glob for files. Plain cmdlets and programs need fewer approvals than .NET calls, functions or cmd /c.`

const oldPowerShellDescription = ` This is Windows PowerShell 5.1, which has no && or ||: write a; if ($?) { b }.`

// powerShellScript runs the command that comes on standard input, so that no quoting
// can change it. Like bash, it exits with the status of the last statement, which
// is a program's own code or else 1. It has no double quote, which Windows would mangle.
const powerShellScript = `$ProgressPreference = 'SilentlyContinue'; if ($PSStyle) { $PSStyle.OutputRendering = 'PlainText' }; ` +
	`$OutputEncoding = [Text.UTF8Encoding]::new($false); try { [Console]::OutputEncoding = $OutputEncoding } catch {}; ` +
	// Windows PowerShell would write UTF-16, and read the system's code page.
	`if ($PSVersionTable.PSVersion.Major -lt 6) { 'Out-File', 'Get-Content' | % { $PSDefaultParameterValues[$_ + ':Encoding'] = 'utf8' } }; ` +
	// Were it not constant, a command that seems to change nothing could have any file overwritten.
	`New-Variable __rein_report $env:` + reportVar + ` -Option Constant; $env:` + reportVar + ` = $null; $__rein_ok = $true; ` +
	`$` + commandVar + ` = [IO.StreamReader]::new([Console]::OpenStandardInput(), $OutputEncoding).ReadToEnd(); ` +
	`try { $` + commandVar + ` = [scriptblock]::Create($` + commandVar + ` + [char]10 + [char]10 + ';$__rein_ok = $?') } ` +
	`catch { [Console]::Error.WriteLine($_.Exception.GetBaseException().Message); exit 1 }; ` +
	`. { try { . $` + commandVar + `; $__rein_ended = $true } finally { ` +
	// A table is held back for a moment, and would be lost to an exit or a throw unless another follows.
	`if (!$__rein_ended) { $__rein_ok = $false; [pscustomobject]@{ a = '' } | Format-Table -HideTableHeaders }; ` +
	`try { [IO.File]::WriteAllText($__rein_report, $ExecutionContext.SessionState.Path.CurrentFileSystemLocation.ProviderPath + [char]10 + [char]0) } catch {} ` +
	`} } | Out-Default; ` +
	`if ($__rein_ok) { exit 0 }; if ($LASTEXITCODE) { exit $LASTEXITCODE }; exit 1`

// Tools returns the Bash tool and, if it is turned on, the PowerShell tool.
// Windows has that unless it is turned off, and then Bash only with Git Bash.
func (s *Shell) Tools() []tool.Tool {
	switch env := s.w.Env(); {
	case !usesPowerShell(env):
		return []tool.Tool{s.Tool()}
	case onlyPowerShell(env):
		return []tool.Tool{s.powerShellTool()}
	}
	return []tool.Tool{s.Tool(), s.powerShellTool()}
}

func usesPowerShell(env environ.Env) bool {
	return env.IsSet(powerShellSwitch) || runtime.GOOS == "windows" && env.Get(powerShellSwitch) == ""
}

// onlyPowerShell reports whether it stands in for bash, for the user's commands too.
func onlyPowerShell(env environ.Env) bool {
	if runtime.GOOS != "windows" || !usesPowerShell(env) {
		return false
	}
	_, _, err := findShell(env)
	return err != nil
}

func (s *Shell) powerShellTool() tool.Tool {
	text := powerShellDescription
	if path, _ := s.w.Env().PowerShell(); strings.HasSuffix(path, "powershell.exe") {
		text += oldPowerShellDescription
	}
	return s.newTool(text, true)
}

// powerShellCommand is [command] for PowerShell, which opens its report by name.
func powerShellCommand(text, dir string, env environ.Env) (*exec.Cmd, error) {
	path, err := env.PowerShell()
	if err != nil {
		return nil, errors.New("PowerShell (pwsh) is not on PATH; install it, or set " + powerShellSwitch + "=0")
	}
	// What the user has set comes later, and so counts. Windows by default runs no script, not even npm's.
	defaults := environ.Env{"POWERSHELL_TELEMETRY_OPTOUT=1", "POWERSHELL_UPDATECHECK=Off", "NO_COLOR=1", "PSExecutionPolicyPreference=RemoteSigned"}
	return &exec.Cmd{
		Path: path, Args: []string{path, "-NoLogo", "-NoProfile", "-NonInteractive", "-Command", powerShellScript},
		Dir: dir, Env: append(childEnv(defaults.With(env...), dir), reportVar+"=/dev/fd/3"), Stdin: strings.NewReader(text),
	}, nil
}

// makePowerShellDirs makes the folders that pwsh makes when it first starts. In
// the sandbox it could not, and would crash.
func makePowerShellDirs(env environ.Env) {
	for _, dir := range []string{
		filepath.Join(cmp.Or(env.Get("XDG_CACHE_HOME"), filepath.Join(env.Home(), ".cache")), "powershell"),
		filepath.Join(cmp.Or(env.Get("XDG_DATA_HOME"), filepath.Join(env.Home(), ".local", "share")), "powershell", "Modules"),
	} {
		if filepath.IsAbs(dir) {
			_ = os.MkdirAll(dir, 0o755) // If it matters, pwsh says so.
		}
	}
}
