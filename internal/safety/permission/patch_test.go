package permission

import "testing"

func TestPathDeniesReachWhatIsStagedOrPatched(t *testing.T) {
	newMachine(t).check(t, `
		# bypassPermissions; deny Read(.env)
		deny  $ git add -f .env
		deny  $ git add .env
		deny  $ git add --force .
		deny  $ git add -Af
		deny  $ git -C src stage -f ../.e*
		deny  $ git update-index --add .env
		ask   $ git add -f "$file"
		allow $ git add .
		allow $ git add -A && git add $files
		allow $ git add -f src
		# bypassPermissions; deny Edit(docs/**); deny Edit(new.lock)
		deny  $ patch docs/x.md fix.diff
		deny  $ patch -d docs x.md < fix.diff
		deny  $ patch -o new.lock a.txt fix.diff
		ask   $ patch -p1 < fix.diff
		ask   $ cd src && patch -i fix.diff
		ask   $ git apply fix.diff
		allow $ git apply --check fix.diff
		allow $ patch a.txt fix.diff
		# allow Bash(patch *); allow Bash(git apply *)
		allow $ patch -p1 < fix.diff
		allow $ git apply fix.diff
		ask   $ patch -d ../outside -p1 < fix.diff
	`)
}
