package permission

import "testing"

func TestPathDeniesReachWhatGitRestoresOrRemoves(t *testing.T) {
	m := newMachine(t)
	m.sh(t, "git init -q; git add a.txt docs/x.md src", m.root)
	m.check(t, `
		# bypassPermissions; deny Edit(docs/**); deny Read(.env)
		deny  $ git restore docs/x.md
		ask   $ git restore .
		deny  $ git checkout main -- '*.md'
		deny  $ git rm '*.md'
		allow $ git restore --staged .
		allow $ git restore src '*.txt'
		allow $ git checkout docs/branch
		# bypassPermissions; deny Read(.env)
		allow $ git restore .
		# allow Bash(git restore *); allow Bash(git rm *)
		allow $ git restore . && git rm '*.md'
	`)
}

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
		ask   $ git am fix.mbox
		allow $ git am --abort
		# allow Bash(patch *); allow Bash(git apply *)
		allow $ patch -p1 < fix.diff
		allow $ git apply fix.diff
		ask   $ patch -d ../outside -p1 < fix.diff
	`)
}
