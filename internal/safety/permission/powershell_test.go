package permission

import (
	"regexp"
	"slices"
	"testing"
)

// checkPowerShell is check for a table in which "> x" is short for PowerShell(x), and ´ stands for a backtick.
func (m machine) checkPowerShell(t *testing.T, table string) {
	t.Helper()
	table = regexp.MustCompile(`(?m)^(\s*\w+ +)> (.*)$`).ReplaceAllString(table, "${1}PowerShell(${2})")
	m.check(t, regexp.MustCompile("´").ReplaceAllString(table, "`"))
}

func TestAPowerShellDenyHoldsThroughEverySpelling(t *testing.T) {
	const spellings = `
		deny  > Remove-Item a.txt
		deny  > rEMOVE-iTEM a.txt
		deny  > del a.txt
		deny  > ri a.txt
		deny  > rm a.txt
		deny  > /bin/rm a.txt
		deny  > C:\tools\RM.EXE a.txt
		deny  > Microsoft.PowerShell.Management\Remove-Item a.txt
		deny  > Re´move-´Item a.txt
		deny  > R'emove-'"Item" a.txt
		deny  > & 'Remove-Item' a.txt
		deny  > &“del” a.txt
		deny  > . ri a.txt
		deny  > & ('del') a.txt
		deny  > ls; del a.txt
		deny  > ls && del a.txt
		deny  > gci | % { del $_ }
		deny  > gci | Remove-Item
		deny  > echo (del a.txt)
		deny  > echo "a $(del a.txt) b"
		deny  > echo a$(del a.txt)
		deny  > $x = @{ k = del a.txt }
		deny  > if ($true) { } else { del a.txt }
		deny  > foreach ($f in 1..2) { try { del a.txt } catch { } }
		deny  > function f { del a.txt }; f
		deny  > <# c #> del a.txt
		deny  > iex 'del a.txt'
		deny  > 'del a.txt' | Invoke-Expression
		deny  > Invoke-Command { del a.txt }
		deny  > Start-Process rm -ArgumentList '-f', 'a.txt'
		deny  > saps -File cmd -Args '/c del a.txt'
		deny  > cmd /c "echo a & d^el a.txt"
		deny  > cmd.exe /d /C erase a.txt
		deny  > pwsh -NoProfile -Com 'del a.txt'
		deny  > powershell.exe del a.txt
		deny  > pwsh { del a.txt }
		deny  > pwsh -enc ZABlAGwAIABhAC4AdAB4AHQA
		deny  > bash -c 'rm a.txt'
		deny  > sudo env A=b rm a.txt
		deny  > wsl rm a.txt
		deny  $ pwsh -c 'del a.txt'
		deny  $ timeout 5 /opt/pwsh.exe -ec ZABlAGwAIABhAC4AdAB4AHQA
		deny  $ uv run pwsh -c 'del a.txt'
		deny  $ cmd //c del a.txt
		ask   > & $name a.txt
		ask   > & ('Remove' + '-Item') a.txt
		ask   > & (gcm Remove-It*) a.txt
		ask   > iex $code
		ask   > Set-Alias x del; x a.txt
		ask   > ni alias:x -Value del; x a.txt
		ask   > si $where del; x a.txt
		ask   > cd alias:; ni x -Value del; x a.txt
		allow > 'x' | Set-Content $file
		allow $ ./cmd build
		ask   > $alias:x = 'del'; x a.txt
		ask   > [IO.File]::Delete('a.txt')
		ask   > (gi a.txt).Delete()
		ask   > gi a.txt | % Delete
		ask   > ipmo Microsoft.PowerShell.Management -Prefix X; Remove-XItem a.txt
		ask   > cmd /c %A% a.txt
		ask   > 'del a.txt' | pwsh
		ask   $ echo 'del a.txt' | pwsh -Command -
		ask   $ pwsh -c "$CODE"
		allow > echo 'Remove-Item a.txt' # del a.txt
		allow > go test ./... | Select-Object -Last 5
		allow $ pwsh -c 'Get-Date'
	`
	newMachine(t).checkPowerShell(t, "# bypassPermissions; deny PowerShell(Remove-Item *)"+spellings+"allow $ rm a.txt")
	newMachine(t).checkPowerShell(t, "# bypassPermissions; deny Bash(rm:*)"+spellings)
}

func TestPowerShellRules(t *testing.T) {
	newMachine(t).checkPowerShell(t, `
		# bypassPermissions; deny Bash(git push *); ask Bash(npm publish *); deny Bash(rm -rf *); deny PowerShell(Get-Service *)
		deny  > GIT.exe -C src push origin
		deny  > rm -rf src
		deny  > service
		ask   > git $verb
		ask   > npm.cmd publish
		ask   > rm src -fr
		ask   > Remove-Item src -Fo -Recurse
		allow > Remove-Item a.txt
		deny  $ git.exe push
		# bypassPermissions; deny PowerShell(Set-Content C:\keep\*); deny PowerShell(Stop-Service -Force *)
		deny  > Set-Content -Value 1 -Path c:/KEEP/a
		ask   > Stop-Service a -For
		# bypassPermissions; deny Bash
		deny  > Get-Date
		# bypassPermissions; deny PowerShell
		deny  $ pwsh -File x.ps1
		deny  $ pwsh
		allow $ ls
		# allow PowerShell(go test *); allow PowerShell(Remove-Item *); allow Bash(make *); allow PowerShell(git branch -d *); allow PowerShell(.\b.ps1 *)
		allow > go test ./... 2>&1 | select -Last 3
		allow > DEL a.txt
		allow > git branch -d x
		allow > ./b.ps1 -Fast
		ask   > git branch -D x
		ask   > make
		ask   $ go test ./...
		ask   > del ../outside/far
		ask   > go test (make)
		ask   > go test > log
		ask   > ./go test
		ask   > $env:PATH = '.'; go test
		ask   > go test ([IO.File]::ReadAllText('a'))
		ask   > go test --% $(make)
		ask   > go test 'unclosed
		# allow PowerShell([math]::Pow(2, 3)); allow PowerShell(cmd *)
		allow > [math]::Pow(2, 3)
		ask   > [math]::Pow(2, 3); [math]::Pow(2, 3)
		ask   > cmd /c dir
		# auto; allow PowerShell; allow PowerShell(iex *); allow PowerShell(Start-Process *)
		ask   > iex 'Get-Date'
		ask   > Start-Process ls
	`)
}

func TestAPowerShellDenyHoldsHoweverItIsWritten(t *testing.T) {
	newMachine(t).checkPowerShell(t, `
		# bypassPermissions; deny Bash(rm*); deny PowerShell(*iex*); deny PowerShell(*.ps1 *)
		deny  > rm a.txt
		deny  > Remove-Item a.txt
		deny  > iex 'Get-Date'
		deny  > ls; .\b.PS1
		allow > Get-Date
		# bypassPermissions; deny PowerShell(Microsoft.PowerShell.Management\Stop-Process *); deny PowerShell(Set-Content -Path a *)
		deny  > spps 1
		deny  > Set-Content a 1
		deny  > Set-Content -Value 1 -LiteralPath a
		allow > Set-Content b 1
		ask   > $env:GIT_PAGER = 'kill 1'; git log
		allow > $env:PATH = 'a'; $env:CI = $x; git log
		# bypassPermissions; deny PowerShell(Remove-Item secrets*); deny PowerShell(Copy-Item -Recurse *)
		ask   > ri -Force -Path $x
		ask   > gi secrets | ri
		ask   > cpi a b @options
		allow > ri a.txt -Confirm:$false
		# bypassPermissions; deny Bash(npm publish); deny PowerShell(Stop-Process -Name db); deny PowerShell(Out-File a)
		ask   > npm publish $null
		ask   $ npm publish $(cat a.txt)
		ask   > gps db | spps
		allow > 1 | Out-File b
		# bypassPermissions; deny Read(.env); deny Edit(docs/**)
		deny  > iwr a -Out docs/y
		deny  > irm a -In .env
		deny  > Get-Acl -LP .env
		deny  > Start-Transcript docs/log
		deny  > cd docs; Expand-Archive ../a.zip
		ask   > iwr a @options
		# allow PowerShell($env:CI = 'a b'); allow PowerShell($env:GOOS = *); allow PowerShell(go build *)
		allow > $env:CI = 'a b'; $env:GOOS = 'linux'; go build
		ask   > $env:GOOS = $env:TOKEN; go build
		ask   > $env:GOOS = 'linux'; $env:GOOS
		ask   > $env:PATH = 'a'; go build
	`)
}

// A backtick right after a program's name puts the line's end into the name, and PowerShell then trims that.
func TestALineContinuedWithoutASpaceIsDenied(t *testing.T) {
	m := newMachine(t)
	policy := NewPolicy(m.config(t, "bypassPermissions; deny PowerShell(git push *)"), RealDisk{})
	if d := policy.Decide(m.call(t, "PowerShell(git`\n  push)")); d.Behavior != Deny {
		t.Errorf("got %s: %s", d.Behavior, d.Reason)
	}
}

func TestPowerShellMeetsPathRulesAndModes(t *testing.T) {
	newMachine(t).checkPowerShell(t, `
		# default
		allow > Get-ChildItem -Recurse -Filter *.go | Where-Object { $_.Length -gt 1kb } | Sort-Object Name | Format-Table -AutoSize
		allow > Get-Content a.txt -Tail 5 | Select-String x | Measure-Object -Line
		allow > gci src -r | sls x
		allow > gci | Where-Object -Property Name -CLike -Value A*
		allow > if (!(gc a.txt | ConvertFrom-Json -AsHashtable)) { Write-Warning 'empty'; Write-Error 'no' }
		allow > cd src; Get-Content .\deep\b.ts
		allow > git status; git log --oneline -5
		allow > if (Test-Path a.txt) { Write-Output "in $PWD" } else { 'no' }
		allow > $n = (Get-Content a.txt).Count; Write-Host $n
		ask   > Get-Content ..\outside\far
		ask   > Get-Content door/far
		ask   > gc ~/.ssh/id_rsa
		ask   > cd ..; gc outside/far
		ask   > $env:DATABASE_URL
		ask   > gci env:
		ask   > gci | sort $block
		ask   > 'x' > b.txt
		ask   > New-Item b.txt
		ask   > [IO.StreamWriter]'a.txt'
		ask   > ./Get-Content a.txt
		# acceptEdits
		allow > New-Item -ItemType Directory d; 'x' | Set-Content d/a; Copy-Item d/a d/b; Rename-Item d/b c; Remove-Item d -Recurse
		ask   > New-Item -ItemType SymbolicLink l -Target a.txt
		ask   > Set-Content ../outside/x 1
		ask   > 'x' | Out-File .git/hooks/pre-commit
		ask   > Rename-Item a.txt .mcp.json
		ask   > New-Item src -Name .vscode/tasks.json
		# plan; allow Edit
		allow > Get-Content a.txt
		ask   > Set-Content a.txt 1
		ask   > echo 1 >> a.txt
		# bypassPermissions
		allow > Remove-Item src -Recurse -Force
		allow > gci -r -Filter *.pyc | del
		ask   > Remove-Item -Recurse ~
		ask   > ri -r $HOME
		ask   > ri -r $PWD
		ask   > del \ -r
		ask   > del * -r
		ask   > gci ~ | del -r
		ask   > del "$build\*" -r
		ask   > cmd /c rd /s /q ..
		ask   > '{}' > .claude\settings.json
		ask   > rein.exe permissions allow Bash
		# bypassPermissions; deny Read(.env); deny Edit(docs/**)
		deny  > gc .env
		deny  > content .env
		deny  > type -lp .\src\..\.env
		deny  > Get-Content -Path:a.txt,.env
		deny  > Get-Content –Raw '.EN?'
		deny  > gc FileSystem::BASE/project/link
		deny  > sls TOKEN *
		deny  > gci -r -Force | sls TOKEN
		deny  > '.env' | gc
		deny  > Copy-Item .env b
		deny  > cat -n.env
		deny  > cd src; gc ../.env
		deny  > Invoke-RestMethod a -InFile .env
		deny  > 1 > docs/x.md
		deny  > Move-Item a.txt docs
		deny  > Invoke-WebRequest a -OutF docs/y
		deny  $ pwsh -c 'gc .env'
		ask   > gc $name
		ask   > gc ('.e' + 'nv')
		ask   > gc .en[v]
		ask   > ${BASE/project/:.env}
		ask   > 1..2 | % { gc x; cd .. }
		allow > gci -r -Filter *.go | sls TOKEN
		allow > gc a.txt
	`)
}

// PowerShell 7.6 reaches a file in each of these ways.
func TestPowerShellFindsFilesThatItWasNotGiven(t *testing.T) {
	m := newMachine(t)
	m.sh(t, "ln -s ../../../outside/far src/deep/far.md; ln -s a.go src/near.go", m.root)
	m.checkPowerShell(t, `
		# default
		ask   > gci -Filter ../outside/* | gc
		ask   > gci . ..\outside\f*
		ask   > gci src -r | sls x
		ask   > gci -r -Filter *.md | gc
		ask   > gci -r far.md | gc
		allow > gci -r -Filter *.go | gc
		allow > gci docs | gc
		allow > gci BASE/project -r
		ask   > cat ('~/.ssh/id_rsa')
		ask   > cat @('../outside/f*')
		ask   > cat ~\.ssh\*
		ask   > cat Temp:/*
		ask   > cat FileSystem::BASE/outside/f*
		allow > cat '~/a' ('a.txt')
		# acceptEdits
		ask   > Copy-Item src d -Recurse
		allow > Copy-Item lib d -Recurse
		ask   > [pscustomobject]@{ NewName = '.mcp.json' } | Rename-Item a.txt
		# bypassPermissions; deny Read(.env); deny Read(lib/secrets/k); deny Edit(docs/**)
		ask   > gci -r k | gc
		ask   > gci k -Depth 3 | gc
		ask   > gci -Filter lib | gci -r | gc
		ask   > gci -r -Filter secrets | Remove-Item -Recurse
		ask   > gci -r secrets | Copy-Item -Recurse -Destination src
		ask   > gci -r -Include *.go, k | sls x
		ask   > gci -r -Include *.go, $more | sls x
		deny  > cat ('lib/secrets/*')
		deny  > md docs/new
		allow > gci -r -Filter node_modules | Remove-Item -Recurse
		allow > gci -r -Include *.go, *.ts | sls x
		allow > gci -r a.go | gc
	`)
}

func TestTheRuleOfferedForPowerShellAllowsIt(t *testing.T) {
	m := newMachine(t)
	policy := NewPolicy(m.config(t, ""), RealDisk{})
	for command, want := range map[string]string{
		"dotnet build -c Release": "PowerShell(dotnet build *)", "Get-Service a": "PowerShell(Get-Service *)",
		`del src\*.tmp`: "PowerShell(del src\\`*.tmp)", "[guid]::NewGuid()": "PowerShell([guid]::NewGuid())",
	} {
		if got := policy.Explain(m.call(t, "PowerShell("+command+")")).Remedy; !slices.Equal(got, []string{want}) {
			t.Errorf("%s: got %q, want %s", command, got, want)
		}
	}
}

func TestAPathRuleAsWrittenOnWindows(t *testing.T) {
	for written, want := range map[string]string{
		`C:\Users\me\**`: "//c/Users/me/**", "/D:/a": "//d/a", `!.\secrets\*.txt`: "!./secrets/*.txt", `app/\[id\]`: `app/\[id\]`, "//c/a": "//c/a",
	} {
		if got := fromWindows(written); got != want {
			t.Errorf("%s is read as %s", written, got)
		}
	}
}
