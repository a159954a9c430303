package bash

import (
	"slices"
	"strings"
)

const gitOptions = `-C= -c= --config-env= --git-dir=! --work-tree=! --namespace=! --super-prefix=! --attr-source=! --exec-path! --bare! -p|--paginate!
	-P|--no-pager --no-optional-locks --no-replace-objects --no-lazy-fetch --no-advice --literal-pathspecs --glob-pathspecs --noglob-pathspecs
	--icase-pathspecs! -v|--version -h|--help! --html-path --man-path --info-path`

func git(c *call) {
	c.part.UsesGit = true
	p := c.parse(gitOptions, optionsFirst)
	c.strict(p)
	c.bare = append([]arg{}, p.operands...)
	if p.shifts || p.unlisted {
		c.lower(Other)
		c.part.addForm(joinWords(append([]arg{literal("git")}, p.operands...), valueOf))
		c.bare = []arg{unknown(joinWords(c.args, valueOf))}
	}
	for _, setting := range p.values("-c") {
		c.gitSetting(setting)
	}
	for _, setting := range p.values("--config-env") {
		key, _, _ := strings.Cut(setting.certain(), "=")
		c.gitSetting(arg{text: setting.text, prefix: key + "="})
	}
	if len(p.operands) == 0 {
		return
	}
	c.subshell(func() {
		for _, dir := range p.values("-C") {
			c.enter(dir)
		}
		if c.part.Dir = c.dir(); p.has("--git-dir --work-tree") {
			c.part.Dir = ""
		}
		if verb := p.operands[0]; verb.kind == literalWord {
			c.gitVerb(verb.text, p.operands[1:])
		} else {
			c.lower(Other)
		}
	})
}

// dashedGit handles a program such as git-push, which is git push.
func dashedGit(c *call) {
	words := append([]arg{literal("git"), literal(strings.TrimPrefix(c.name, "git-"))}, c.args...)
	c.onBehalf(c.part, func() { c.spawn(words) })
}

// gitSetting judges a key=value that is given to git.
func (c *call) gitSetting(setting arg) {
	key, value, found := strings.Cut(strings.ToLower(setting.certain()), "=")
	known := setting.kind == literalWord
	switch {
	case known && (strings.HasPrefix(key, "color.") || key == "core.quotepath" || key == "core.pager" && among(value, "cat")):
		return
	case known && among(value, "true false cat : /dev/null") || known && value == "":
	case !found && !known || namesCommand(key):
		c.hide("the git setting " + brief(setting.text) + " can run a command")
	}
	c.lower(Other)
}

// namesCommand reports whether the value of a git setting is a command, or brings in more settings.
func namesCommand(key string) bool {
	section, _, _ := strings.Cut(key, ".")
	last := key[strings.LastIndexByte(key, '.')+1:]
	return among(section, "alias pager include includeif filter difftool mergetool browser man hook") ||
		among(key, "protocol.allow protocol.ext.allow") ||
		among(last, `pager editor askpass fsmonitor external textconv driver helper program uploadpack receivepack gitproxy
			difffilter packobjectshook update autocorrect`) ||
		strings.HasSuffix(last, "command") || strings.HasSuffix(last, "cmd")
}

func (c *call) gitVerb(verb string, args []arg) {
	switch verb {
	case "status", "rev-parse", "describe", "merge-base", "name-rev", "show-ref", "for-each-ref", "count-objects", "check-ignore", "ls-tree",
		"cherry", "version":
		c.gitPlain(args, "")
	case "ls-files":
		c.gitPlain(args, "-X|--exclude-from=r -x|--exclude= --exclude-per-directory=!")
	case "log", "show", "diff", "shortlog", "rev-list", "whatchanged", "diff-tree", "diff-index", "diff-files":
		c.gitHistory(verb, args)
	case "blame", "annotate":
		p := c.gitPlain(args, "-L= --contents=r -S=r --ignore-revs-file=r --ignore-rev= --output=w --ext-diff! --textconv! -O=! -M? -C?")
		c.gitPaths(p.operands, Read)
	case "cat-file":
		c.gitPaths(c.gitPlain(args, "--batch! --batch-command! --batch-check --textconv! --filters!").operands, Read)
	case "grep":
		c.gitGrep(args)
	case "branch", "tag":
		c.gitRefs(verb, args)
	case "config":
		c.gitConfig(args)
	case "remote", "stash", "worktree", "reflog", "submodule":
		c.gitGroup(verb, args)
	default:
		c.lower(Other)
		c.gitChange(verb, args)
	}
}

// gitPlain sorts the arguments of a verb that only reads.
func (c *call) gitPlain(args []arg, options usage) *parsed {
	p := c.parseWords(args, options+" --help!", optionsAnywhere)
	c.strict(p)
	// An option that is not listed may take -- for its value, and more options may follow.
	if p.dashes >= 0 && mayTakeDashes(args, options) && slices.ContainsFunc(p.operands[p.dashes:], func(w arg) bool {
		return strings.HasPrefix(w.certain(), "-") || w.mayBeOption()
	}) {
		c.lower(Other)
	}
	return p
}

// mayTakeDashes reports whether the word before the first -- may be an option that needs a value.
func mayTakeDashes(args []arg, options usage) bool {
	i := slices.IndexFunc(args, func(w arg) bool { return w.is("--") })
	if i < 1 {
		return false
	}
	text := args[i-1].text
	first, role, _ := options.find(text)
	return strings.HasPrefix(text, "-") && (first == "" || role != "") && !strings.Contains(text, "=") && !isDigits(text[1:])
}

// gitRefs handles git branch and git tag, which only read when they list.
func (c *call) gitRefs(verb string, args []arg) {
	options := usage("-l|--list --contains --no-contains --merged --no-merged --points-at= --sort= --format= --color --no-color --column --no-column -i")
	if verb == "branch" {
		options += " -a|--all -r|--remotes -v|--verbose --show-current --abbrev --no-abbrev"
	} else {
		options += " -n?"
	}
	p := c.gitPlain(args, options)
	if p.unlisted || p.shifts || len(p.operands) > 0 && !p.has("-l --contains --no-contains --merged --no-merged --points-at") {
		c.lower(Other)
	}
}

func (c *call) gitConfig(args []arg) {
	p := c.parseWords(args, `--get|--get-all|--get-regexp|--get-urlmatch -l|--list --local --global --system --worktree --show-origin --show-scope
		--name-only -z|--null --bool --int --type= --default= -f|--file=r --includes --no-includes`, optionsFirst)
	c.strict(p)
	words := p.operands
	if len(words) > 0 && words[0].kind == literalWord && among(words[0].text, "get list") && !p.unlisted {
		if slices.ContainsFunc(words[1:], func(w arg) bool { return w.mayBeOption() || strings.HasPrefix(w.text, "-") }) {
			c.lower(Other)
		}
		return
	}
	oneKey := len(words) == 1 && words[0].kind == literalWord && strings.Contains(words[0].text, ".")
	if !p.unlisted && !p.shifts && (p.has("--get -l") || oneKey) {
		return
	}
	c.lower(Other)
	c.touchAll(p.values("-f"), File{Access: Write})
	for i := 0; i+1 < len(words); i++ {
		if strings.EqualFold(words[i].text, "core.hooksPath") || strings.Contains(words[i].text, ".") && namesCommand(strings.ToLower(words[i].text)) {
			c.part.Danger = "it configures a command that git may run later"
		}
		if namesCommand(strings.ToLower(words[i].text)) || i == 0 && words[i].kind != literalWord {
			setting := joined(words[i : i+2])
			setting.text = words[i].text + "=" + words[i+1].text
			c.gitSetting(setting)
		}
	}
}

// gitGroup handles the verbs that have verbs of their own.
func (c *call) gitGroup(verb string, args []arg) {
	if verb == "remote" && len(args) > 0 && (args[0].is("-v") || args[0].is("--verbose")) ||
		verb == "submodule" && len(args) > 0 && (args[0].is("-q") || args[0].is("--quiet")) {
		args = args[1:]
	}
	action := ""
	if len(args) > 0 {
		if action = args[0].text; args[0].kind != literalWord {
			action = "?"
		}
	}
	if verb == "reflog" && strings.HasPrefix(action, "-") {
		c.gitHistory("log", args)
		return
	}
	switch verb + " " + action {
	case "remote ", "reflog ":
	case "remote get-url", "worktree list":
		c.gitPlain(args[1:], "")
	case "stash list", "stash show", "reflog show":
		c.gitHistory("log", args[1:])
	case "submodule foreach":
		c.lower(Other)
		c.subshell(func() {
			c.here = positions{{}}
			c.shellCommand(joined(usage("").parse(args[1:], optionsFirst).operands), "sh")
		})
	default:
		c.lower(Other)
	}
}

// gitChange finds the commands and the files of the verbs that are never read-only.
func (c *call) gitChange(verb string, args []arg) {
	switch verb {
	case "rebase":
		c.parseWords(args, "-x|--exec=x -s= -X= -S?", optionsAnywhere)
	case "difftool":
		c.parseWords(args, "-x|--extcmd=x", optionsAnywhere)
	case "fetch", "pull", "push", "ls-remote", "archive":
		c.parseWords(args, "--upload-pack=x --receive-pack=x --exec=x", optionsAnywhere)
	case "clone":
		for _, setting := range c.parseWords(args, "-u|--upload-pack=x -c|--config= -b= -o=", optionsAnywhere).values("-c") {
			c.gitSetting(setting)
		}
	case "bisect":
		if len(args) > 0 && args[0].is("run") {
			c.spawn(args[1:])
		}
	case "filter-branch", "for-each-repo", "merge-index":
		c.hide("git " + verb + " runs commands of its own")
	case "rm":
		if p := c.parseWords(args, "", optionsAnywhere); !p.has("--cached") {
			c.touchPathspecs(p.operands, File{Access: Remove, Recursive: p.has("-r")})
		}
	case "add", "stage", "update-index":
		c.gitAdd(verb, args)
	case "apply":
		c.gitApply(args)
	case "hash-object":
		c.touchAll(c.parseWords(args, "-t= --path=", optionsAnywhere).operands, File{Access: Read})
	case "mv":
		c.touchAll(c.parseWords(args, "", optionsAnywhere).operands, File{Access: Write})
	case "restore", "checkout":
		c.gitRestore(verb, args)
	case "am":
		if !c.parseWords(args, "--abort --quit --show-current-patch", optionsAnywhere).has("--abort --quit --show-current-patch") {
			c.touchUnnamed()
		}
	}
}
