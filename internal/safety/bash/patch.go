package bash

import "slices"

// patch changes the file that it is given, or else whichever its diff names.
func patch(c *call) {
	p := c.parse(`-i|--input=r -o|--output=w -r|--reject-file=w -d|--directory= -p|--strip= -F|--fuzz= -B|--prefix= -Y|--basename-prefix=
		-z|--suffix= -V|--version-control= -D|--ifdef= -g|--get= --dry-run`, optionsAnywhere)
	c.subshell(func() {
		for _, dir := range p.values("-d") {
			c.enter(dir)
		}
		if len(p.operands) == 0 {
			c.touchUnnamed()
			return
		}
		c.touch(p.operands[0], File{Access: Write})
		c.touchAll(p.operands[1:], File{Access: Read})
	})
}

// touchUnnamed lists the files that a diff names, which lie below the current folder.
func (c *call) touchUnnamed() {
	c.touch(literal("."), File{Access: Write, Recursive: true, Filtered: true, Unnamed: true})
}

func (c *call) gitApply(args []arg) {
	p := c.parseWords(args, "--check --stat --numstat --summary --apply --unsafe-paths --directory= --exclude= --include= -p= -C=", optionsAnywhere)
	c.touchAll(slices.DeleteFunc(p.operands, func(w arg) bool { return w.is("-") }), File{Access: Read})
	switch {
	case p.has("--unsafe-paths"):
		c.touch(unknown("what the diff names"), File{Access: Write})
	case p.has("--apply") || !p.has("--check --stat --numstat --summary"):
		c.touchUnnamed()
	}
}

// gitAdd lists what is copied into the repository, from where it can be shown or
// pushed. Without force, a folder is not held to the ignored files in it.
func (c *call) gitAdd(verb string, args []arg) {
	p := c.parseWords(args, "-f|--force --pathspec-from-file=@ --chmod= --stdin", optionsAnywhere)
	if verb != "update-index" && !p.has("-f") {
		c.touchAll(slices.DeleteFunc(p.operands, func(w arg) bool { return w.kind != literalWord }), File{Access: Read})
		return
	}
	if p.has("--stdin") {
		c.touch(unknown("what comes from its input"), File{Access: Read})
	} else if len(p.operands) == 0 && verb != "update-index" {
		c.touch(literal("."), File{Access: Read, Recursive: true})
	}
	c.touchPathspecs(p.operands, File{Access: Read, Recursive: true})
}

// gitRestore lists what git restore, or git checkout, takes back from the repository.
func (c *call) gitRestore(verb string, args []arg) {
	p := c.parseWords(args, "-s|--source= -S|--staged -W|--worktree", optionsAnywhere)
	if verb == "restore" && (!p.has("-S") || p.has("-W")) {
		p.dashes = 0
	}
	if p.dashes >= 0 { // Before --, a name may be a branch.
		c.touchPathspecs(p.operands[p.dashes:], File{Access: Write, Recursive: true, Filtered: true, Tracked: true})
	}
}
