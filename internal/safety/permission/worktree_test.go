package permission

import (
	"strings"
	"testing"
)

func TestRulesInACopy(t *testing.T) {
	m := newMachine(t)
	m.sh(t, "mkdir -p ../copy .claude/worktrees/w && cp -R src secrets ../copy && cp -R src secrets .claude/worktrees/w && ln -s $PWD/lib ../copy/lib", m.root)
	for _, tree := range []string{"BASE/copy", "BASE/project/.claude/worktrees/w"} {
		m.check(t, strings.ReplaceAll(`
			# tree TREE; deny Read(/secrets/k); deny Edit(/BASE/project/src/deep/**); ask Read(src/a.go); deny Edit(.claude/**); allow Edit(docs/**)
			deny  Read(TREE/secrets/k)
			deny  Read(TREE/SECRETS/K)
			deny  Read(secrets/k)
			deny  $ tar cf /dev/null TREE
			deny  Edit(TREE/src/deep/b.ts)
			deny  Edit(TREE/.claude/x)
			ask   Read(TREE/src/a.go)
			allow Read(TREE/src/deep/b.ts)
			allow Edit(TREE/docs/x.md)
			ask   Edit(TREE/a.txt)
			ask   Edit(docs/x.md)
			# tree TREE; deny Edit(src/**); deny Edit(!src/a.go); acceptEdits
			allow Edit(TREE/src/a.go)
			deny  Edit(TREE/src/b.go)
			allow $ cd TREE && mkdir d && rm -r d
			ask   Edit(TREE/.git)
			ask   Edit(TREE/.claude/agents/a.md)
			ask   Edit(a.txt)
			ask   Edit(.claude/worktrees/other/a.txt)
			# tree TREE; bypassPermissions; added BASE/project/docs; added BASE
			ask   Edit(a.txt)
			ask   Edit(BASE/copy/lib/x)
			ask   $ cd BASE/project && make
			ask   $ cd TREE && git -C BASE/project commit -am x
			allow $ cd BASE/project && git log
			allow $ cd TREE && make
			ask   $ rm -r TREE
			allow Edit(docs/x.md)
			allow Edit(BASE/outside/far)`, "TREE", tree))
	}
	m.check(t, `
		# tree none; deny Read(/secrets/k); allow Edit(docs/**)
		deny  Read(.claude/worktrees/w/secrets/k)
		deny  $ grep -r x .claude
		allow Read(.claude/worktrees/w/src/a.go)
		ask   Edit(.claude/worktrees/w/docs/x.md)
		# tree BASE/project/.claude/worktrees/w; deny Edit(.claude/worktrees/**)
		deny  Edit(.claude/worktrees/w/a.txt)`)
}
