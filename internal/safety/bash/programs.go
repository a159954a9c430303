package bash

import "strings"

// A handler judges a call. It can lower the part's class, but never raise it.
type handler func(*call)

// lookup returns the best class that a program can have, and its handler. The
// handler is nil if nothing is known of the program.
func lookup(name string) (Class, handler) {
	for _, table := range []func(string) (Class, handler){builtin, reader, editor, wrapper, runner} {
		if class, handle := table(name); handle != nil {
			return class, handle
		}
	}
	switch name {
	case "git":
		return ReadOnly, git
	case "find", "gfind":
		return ReadOnly, find
	case "sed", "gsed":
		return ReadOnly, sed
	case "bash", "sh", "dash":
		return ReadOnly, runShell
	case "zsh", "ksh", "mksh", "ash", "rbash", "yash", "posh", "fish", "csh", "tcsh":
		return Other, runShell
	case "pwsh", "pwsh-preview", "pwsh-lts", "powershell", "cmd":
		return ReadOnly, launch
	case "curl":
		return Other, curl
	case "wget":
		return Other, wget
	case "fetch", "aria2c", "http", "https", "xh", "nc", "ncat", "socat":
		return Other, func(c *call) { c.downloads++ }
	case "go":
		return ReadOnly, onlyWith("version")
	case "java", "javac":
		return ReadOnly, onlyWith("-version --version")
	case "gcc", "g++", "cc", "clang", "make", "cmake", "pip", "pip3":
		return ReadOnly, onlyWith("--version")
	case "mke2fs", "mkswap", "wipefs", "blkdiscard":
		return Other, format
	}
	switch stem := strings.TrimRight(name, "0123456789."); {
	case among(stem, "python node nodejs perl ruby php lua"):
		return ReadOnly, interpreter
	case name == "mkfs" || strings.HasPrefix(name, "mkfs.") || strings.HasPrefix(name, "newfs"):
		return Other, format
	case strings.HasPrefix(name, "git-"):
		return Other, dashedGit
	}
	return Other, nil
}

// onlyWith is for a program that is harmless with one of these as its one argument.
func onlyWith(arguments string) handler {
	return func(c *call) {
		if len(c.args) != 1 || c.args[0].kind != literalWord || !among(c.args[0].text, arguments) {
			c.lower(Other)
		}
	}
}

func format(c *call) {
	for _, w := range c.args {
		if w.kind != literalWord || strings.Contains(w.text, "dev/") {
			c.part.Danger = "it erases a disk"
		}
	}
}

// interpreter handles a language other than the shell's, whose code is not read.
func interpreter(c *call) {
	if strings.HasPrefix(c.name, "python") {
		onlyWith("--version -V")(c)
	} else {
		onlyWith("--version -v")(c)
	}
	p := c.parse("-c|-e|-p|-r|-E|--eval|--print= -m= -W= -X= -I?", optionsFirst)
	code := append(p.values("-c"), p.values("-m")...)
	if len(code) == 0 && len(p.operands) > 0 && !p.operands[0].is("-") {
		code = p.operands[:1]
		if code[0].kind == literalWord {
			c.touch(code[0], File{Access: Read})
		}
	}
	c.runsDownload(c.stdin.download && (len(code) == 0 || isStream(code[0].text)) || len(code) > 0 && code[0].download)
	if among(c.name, "perl ruby") {
		editsInPlace(c)
	}
}

// editsInPlace lists the files of perl -pi -e, which stands in for sed -i.
func editsInPlace(c *call) {
	p := usage("-e|-E= -i? -I= -M? -m? -r= -F? -x? -d? -D? -V?").parse(c.args, optionsFirst)
	if p.has("-i") {
		c.touchAll(searched(p, p.has("-e")), File{Access: Write})
	}
}

func curl(c *call) {
	c.downloads++
	p := c.parse(`-o|--output=w -D|--dump-header=w -c|--cookie-jar=w -T|--upload-file=r -K|--config=r -H|--header= -X|--request=
		-d|--data|--data-binary|--data-ascii|--data-urlencode|--json|-F|--form= --data-raw= -u|--user= -A|--user-agent= -e|--referer=
		-b|--cookie= -w|--write-out= -m|--max-time= -x|--proxy= --head`, optionsAnywhere)
	for _, w := range append(p.values("-d"), p.values("-H")...) {
		text := w.certain()
		if i := strings.IndexAny(text, "@<"); i == 0 && text[0] == '@' || i > 0 && text[i-1] == '=' {
			c.read([]arg{w.after(i + 1)}, File{})
		}
	}
	for _, w := range p.operands {
		if strings.HasPrefix(w.certain(), "file://") {
			c.touch(w.after(len("file://")), File{Access: Read})
		}
	}
	c.dropDashes()
}

func wget(c *call) {
	c.downloads++
	c.parse(`-O|--output-document=w -o|--output-file=w -a|--append-output=w -P|--directory-prefix=w -i|--input-file=r
		--post-file=r --body-file=r --use-askpass=x -U= -T= -t= -e=`, optionsAnywhere)
	c.dropDashes()
}

// dropDashes takes back the files called "-", which stand for standard output.
func (c *call) dropDashes() {
	kept := c.part.Files[:0]
	for _, f := range c.part.Files {
		if f.Path != "-" && !strings.HasSuffix(f.Path, "/-") {
			kept = append(kept, f)
		}
	}
	c.part.Files = kept
}
