package bash

import (
	"path"
	"slices"
	"strings"
)

// editor knows the programs that change the files that they name.
func editor(name string) (Class, handler) {
	switch name {
	case "mkdir":
		return FileEdit, writes("-m|--mode=")
	case "touch":
		return FileEdit, writes("-d|--date= -t= -r|--reference=l -A= --time=")
	case "tee":
		return ReadOnly, writes("")
	case "rm":
		return FileEdit, remove
	case "rmdir":
		return FileEdit, removeDir
	case "cp", "mv":
		return FileEdit, transfer
	case "ln", "link", "install":
		return Other, transfer
	case "rsync", "scp":
		return Other, remoteCopy
	case "unlink", "shred", "trash":
		return Other, remove
	case "truncate":
		return Other, writes("-s|--size= -r|--reference=l")
	case "mkfifo":
		return Other, writes("-m|--mode=")
	case "chmod", "chown", "chgrp":
		return Other, changeMode
	case "patch", "gpatch":
		return Other, patch
	case "dd":
		return Other, dd
	case "tar", "gtar", "bsdtar":
		return Other, tar
	case "zip":
		return Other, zip
	case "gzip", "gunzip", "bzip2", "xz", "zstd":
		return Other, compress
	}
	return Other, nil
}

func writes(options usage) handler {
	return func(c *call) {
		p := c.parse(options, optionsAnywhere)
		c.touchAll(slices.Concat(p.operands, p.strays), File{Access: Write})
	}
}

func remove(c *call) {
	p := c.parse("-r|-R|--recursive --no-preserve-root!", optionsAnywhere)
	mayRecurse := slices.ContainsFunc(c.args, func(w arg) bool { return w.mayBeOption() && w.mayBe("-r") && (w.mayBeSeveral() || len(c.args) > 1) })
	c.touchAll(p.operands, File{Access: Remove, Recursive: p.has("-r") || mayRecurse && p.dashes != 0 || c.name == "trash"})
}

func removeDir(c *call) {
	p := c.parse("-p|--parents", optionsAnywhere)
	for _, w := range p.operands {
		c.touch(w, File{Access: Remove})
		if !p.has("-p") {
			continue
		}
		if w.kind != literalWord || len(w.text) > maxPath {
			c.touch(unknown(w.text), File{Access: Remove})
			continue
		}
		for dir := path.Dir(path.Clean(w.text)); dir != "." && dir != "/"; dir = path.Dir(dir) {
			c.touch(literal(dir), File{Access: Remove})
		}
	}
}

// transfer handles cp, mv, ln and install, which share the meaning of their operands.
func transfer(c *call) {
	options := usage(`-t|--target-directory= -T|--no-target-directory -S|--suffix=! -b|--backup! -r|-R|--recursive|-a|--archive -L|--dereference
		-s|--symbolic-link|--symbolic! -l|--link! --parents! --exchange! --sparse= --no-preserve=`)
	if c.name == "install" {
		options = "-t|--target-directory= -T -S|--suffix= -m|--mode= -o|--owner= -g|--group= -d|--directory --strip --strip-program=x"
	}
	p := c.parse(options, optionsAnywhere)
	c.strict(p)
	sources, targets := p.operands, p.values("-t")
	switch {
	case c.name == "install" && p.has("-d"):
		c.touchAll(sources, File{Access: Write})
		return
	case len(targets) > 0:
	case len(sources) > 1:
		sources, targets = sources[:len(sources)-1], sources[len(sources)-1:]
	default:
		targets = orHere(several(sources))
	}
	deep := p.has("-r") || among(c.name, "mv ln")
	// What is moved or linked can be read under its new name.
	from := slices.Concat(sources, several(targets), several(p.strays))
	c.touchAll(from, File{Access: Read, Recursive: deep, FollowsLinks: deep && p.has("-L")})
	if c.name == "mv" {
		c.touchAll(from, File{Access: Remove, Recursive: true})
	}
	for _, target := range targets {
		isDir := !p.has("-T") && (p.has("-t") || len(sources) > 1 || among(path.Base(target.text), ". .."))
		c.arrive(sources, target, File{Access: Write, Recursive: deep && c.name != "ln"}, isDir)
		if c.name == "ln" && p.has("-s") {
			c.linkedFrom(sources, target)
		}
	}
}

// arrive lists where sources end up: at target, or in it if it is a folder.
func (c *call) arrive(sources []arg, target arg, how File, isDir bool) {
	c.touch(target, File{Access: Write, Recursive: how.Recursive && !isDir})
	if target.kind == unknownWord || isFree(target.text) || !c.spend(len(sources)*(1+len(target.text)/stepWork)) {
		return
	}
	for _, source := range sources {
		c.touch(within(target, baseOf(source)), how)
	}
}

// linkedFrom lists what relative symbolic links lead to, from the folder that holds them.
func (c *call) linkedFrom(sources []arg, link arg) {
	if link.kind != literalWord || path.Dir(link.text) == "." || !c.spend(len(sources)) {
		return
	}
	for _, source := range sources {
		if source.kind == literalWord && !path.IsAbs(source.text) {
			c.touch(within(literal(path.Dir(link.text)), source), File{Access: Read, Recursive: true})
		}
	}
}

func remoteCopy(c *call) {
	options := usage("-i= -P= -F= -o= -J= -l= -c= -S=x")
	if c.name == "rsync" {
		options = "-e|--rsh=x --exclude= --include= -f|--filter= --files-from=@ --exclude-from=r --include-from=r"
	}
	p := c.parse(options, optionsAnywhere)
	for i, w := range p.operands {
		if host, _, remote := strings.Cut(w.certain(), ":"); remote && !strings.Contains(host, "/") {
			continue
		}
		if i == len(p.operands)-1 && i > 0 {
			c.touch(w, File{Access: Write, Recursive: true})
		} else {
			c.touch(w, File{Access: Read, Recursive: true})
		}
	}
}

func changeMode(c *call) {
	p := c.parse("-R|--recursive --reference=l", optionsAnywhere)
	// A mode such as -x looks like an option.
	modeGiven := p.has("--reference") || c.name == "chmod" && p.has("-r -w -x -X -s -t")
	c.touchAll(searched(p, modeGiven), File{Access: Write, Recursive: p.has("-R")})
}

func dd(c *call) {
	for _, w := range c.args {
		switch text := w.certain(); {
		case strings.HasPrefix(text, "if="):
			c.touch(w.after(len("if=")), File{Access: Read})
		case strings.HasPrefix(text, "of="):
			c.touch(w.after(len("of=")), File{Access: Write})
			if strings.HasPrefix(text, "of=/dev/") && !isFree(text[len("of="):]) && !strings.HasPrefix(text, "of=/dev/shm/") {
				c.part.Danger = "it writes straight to a disk"
			}
		case w.splits || w.kind != literalWord && !strings.Contains(text, "="):
			c.touch(unknown(w.text), File{Access: Read})
			c.touch(unknown(w.text), File{Access: Write})
		}
	}
}

func tar(c *call) {
	const options = `-f|--file= -C|--directory= -T|--files-from=@ -X|--exclude-from=r --exclude= -b= -H|--format= --strip-components= --transform=
		-c|--create|-r|--append|-u|--update -x|--extract|--get -O|--to-stdout --remove-files -h|--dereference --checkpoint? --checkpoint-action=
		-I|--use-compress-program=x --to-command=x -F|--info-script|--new-volume-script=x --rsh-command=x --rmt-command=x`
	p := c.parseWords(dashTar(c.args), options, optionsAnywhere)
	if p.has("--checkpoint-action") {
		c.hide("tar --checkpoint-action can run a command")
	}
	for _, archive := range p.values("-f") {
		if !p.has("-c") {
			c.read([]arg{archive}, File{})
		} else if !archive.is("-") {
			c.touch(archive, File{Access: Write})
		}
	}
	members := func() {
		if p.has("-c") {
			c.touchAll(p.operands, File{Access: Read, Recursive: true, FollowsLinks: p.has("-h")})
		}
		if p.has("--remove-files") {
			c.touchAll(p.operands, File{Access: Remove, Recursive: true})
		}
	}
	c.subshell(func() {
		// Each -C applies to the names after it.
		if dirs := p.values("-C"); len(dirs) != 1 || len(p.operands) > 0 && indexOf(c.args, p.operands[0]) < indexOf(c.args, dirs[0]) {
			members()
		}
		for _, dir := range p.values("-C") {
			c.enter(dir)
			members()
		}
		if p.has("-x") && !p.has("-O") {
			c.touchAll(orHere(p.operands), File{Access: Write, Recursive: true, Filtered: true})
		}
	})
}

// indexOf returns the place of w among words, or their number if it is not one of them.
func indexOf(words []arg, w arg) int {
	if i := slices.IndexFunc(words, func(other arg) bool { return other.text == w.text }); i >= 0 {
		return i
	}
	return len(words)
}

// dashTar rewrites the old style, as in tar czf out dir, with dashes.
func dashTar(words []arg) []arg {
	if len(words) == 0 || words[0].kind != literalWord || strings.HasPrefix(words[0].text, "-") {
		return words
	}
	var dashed []arg
	rest := words[1:]
	for _, letter := range words[0].text {
		dashed = append(dashed, literal("-"+string(letter)))
		if strings.ContainsRune("fCTXbHIF", letter) && len(rest) > 0 {
			dashed, rest = append(dashed, rest[0]), rest[1:]
		}
	}
	return append(dashed, rest...)
}

func zip(c *call) {
	p := c.parse("-r|--recurse-paths -m|--move -P= -x|--exclude= --unzip-command=x", optionsAnywhere)
	if len(p.operands) == 0 {
		return
	}
	if !p.operands[0].is("-") {
		c.touch(p.operands[0], File{Access: Write})
	}
	c.read(p.operands[1:], File{Recursive: p.has("-r")})
	if p.has("-m") {
		c.touchAll(p.operands[1:], File{Access: Remove, Recursive: p.has("-r")})
	}
}

func compress(c *call) {
	p := c.parse("-c|--stdout|-t|--test|-l|--list|-k|--keep -r|--recursive -S|--suffix= -o=w", optionsAnywhere)
	c.read(p.operands, File{Recursive: p.has("-r")})
	if !p.has("-c") {
		c.touchAll(p.operands, File{Access: Write, Recursive: p.has("-r")})
	}
}
