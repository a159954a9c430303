package bash

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

func testPlace() Place { return Place{Dir: "/p", Home: "/h"} }

func mustAnalyze(t *testing.T, command string) *Script {
	t.Helper()
	s, err := Analyze(command, testPlace())
	if err != nil {
		t.Errorf("%q: %v", command, err)
		return &Script{}
	}
	return s
}

// commands splits a table that has a command on each line. In it ⏎ is a newline,
// ␍ a carriage return and ´ a backquote.
func commands(table string) (list []string) {
	for line := range strings.Lines(table) {
		if line = strings.TrimSpace(line); line != "" {
			list = append(list, strings.NewReplacer("⏎", "\n", "␍", "\r", "´", "`").Replace(line))
		}
	}
	return list
}

func hasForm(s *Script, form string) bool {
	return slices.ContainsFunc(s.Parts, func(p Part) bool { return slices.Contains(p.Forms, form) })
}

func lowestClass(s *Script) Class {
	class := ReadOnly
	for _, p := range s.Parts {
		class = min(class, p.Class)
	}
	return class
}

func TestSpelling(t *testing.T) {
	tests := []struct{ command, text, form, stem string }{
		{`"make"  'a b' 2>&1`, "make a b", "make a b", ""},
		{`CI=1 A='b c' make`, "A=b c make", "make", ""},
		{`CI=1 make`, "make", "CI=1 make", ""},
		{`~/bin/a ~/b`, "~/bin/a ~/b", "a /h/b", ""},
		{`rm -rf $HOME`, "rm -rf /h", "rm -rf ~", ""},
		{`rm -rf "$HOME"`, "rm -rf /h", "rm -rf $HOME", ""},
		{`/usr/bin/git -C . --no-pager -c a.b=c push`, "/usr/bin/git -C . --no-pager -c a.b=c push", "git push", ""},
		{`git-push a`, "git-push a", "git push a", ""},
		{`git $verb`, "git $verb", "git $verb", "git"},
		{`git -C "$d" push "$a" b`, `git -C "$d" push "$a" b`, "git push $a b", "git push"},
		{`git -C $d status`, "git -C $d status", "git status", "git"},
		{`git pu?h`, "git pu?h", "git pu?h", "git"},
		{`npx git push $a`, "npx git push $a", "git push $a", "git push"},
		{`xargs git push`, "git push {}", "git push {}", "git push"},
		{"git commit -m \"$(cat <<'E'\na $b\n\nE\n)\"", "git commit -m a $b", "git commit -m a $b", ""},
	}
	for _, tt := range tests {
		s := mustAnalyze(t, tt.command)
		if p := s.Parts[len(s.Parts)-1]; p.Text != tt.text || !slices.Contains(p.Forms, tt.form) || p.Stem != tt.stem {
			t.Errorf("%q: got text %q, forms %q, stem %q", tt.command, p.Text, p.Forms, p.Stem)
		}
	}
}

func TestMarks(t *testing.T) {
	anyPart := func(is func(Part) bool) func(*Script) bool {
		return func(s *Script) bool { return slices.ContainsFunc(s.Parts, is) }
	}
	tests := []struct {
		name    string
		marked  func(*Script) bool
		yes, no string
	}{
		{"Danger", anyPart(func(p Part) bool { return p.Danger != "" }), `
			sudo ls
			env doas ls
			curl a | sh
			wget -O- a | tee b | env bash -s c
			curl a | python3 -
			bash <(curl a)
			sh -c "$(curl a)"
			a=$(curl b); eval "$a"
			source <(curl a)
			ruby -e "$(curl a)"
			mkfs.ext4 /dev/sda1
			dd if=a of=/dev/sda
			cat a > /dev/nvme0n1
			:(){ :|:& };:`, `
			curl a | jq .
			curl a | python3 -m json.tool
			curl a | python3 -c b
			curl -o a b; echo c | sh
			dd if=a of=/dev/null
			mkfs.ext4 a.img
			f() { f; }
			echo sudo`},
		{"ExactOnly", anyPart(func(p Part) bool { return p.ExactOnly }),
			"watch a\nsetsid a\nionice a\nflock a b\nfind . -delete\nfind . -exec a ';'\n$a\nA='b make' c", "find .\ntimeout 1 a"},
		{"Stateful", func(s *Script) bool { return s.Stateful }, "cd a\npushd a\nls &\n(ls &)\ncoproc ls\neval cd", "ls\ngit -C a status\n(cd a)"},
		{"git in /p/a", anyPart(func(p Part) bool { return p.UsesGit && p.Dir == "/p/a" }),
			"git -C a status\ncd a && git status\nenv -C a git log", "cd a; git status\ngit -C a --git-dir=b status\ncd a && ls"},
		{"Filtered", anyPart(func(p Part) bool { return slices.ContainsFunc(p.Files, func(f File) bool { return f.Filtered }) }),
			"find . -name a -delete", "find . -delete -name a\nfind . -name a -o -delete"},
		{"FollowsLinks", anyPart(func(p Part) bool { return slices.ContainsFunc(p.Files, func(f File) bool { return f.FollowsLinks }) }),
			"grep -R a\nrg -L a\nfind -L .\ndiff -r a b\ncp -rL a b", "grep -r a\nrg a"},
	}
	for _, tt := range tests {
		for want, table := range map[bool]string{true: tt.yes, false: tt.no} {
			for _, command := range commands(table) {
				if got := tt.marked(mustAnalyze(t, command)); got != want {
					t.Errorf("%q: %s is %v", command, tt.name, got)
				}
			}
		}
	}
}

func TestErrors(t *testing.T) {
	for _, command := range []string{"echo 'a", "if a", "a\x00b", "a\xff", strings.Repeat("a", maxCommand+1)} {
		if _, err := Analyze(command, testPlace()); err == nil {
			t.Errorf("%q: no error", brief(command))
		}
	}
}

func TestLongCommandsAreReadToTheEnd(t *testing.T) {
	for _, link := range []string{"true; ", "true && ", "true | ", "a=1 || ", "cd a; ", "# a \\\n"} {
		if s := mustAnalyze(t, strings.Repeat(link, 2000)+"rm x"); !hasForm(s, "rm x") || s.Opaque != "" {
			t.Errorf("after many of %q: opaque %q, or no part for rm", link, s.Opaque)
		}
	}
}

func TestPastALimitNothingPassesUnseen(t *testing.T) {
	nest := func(open, end string, n int) string { return strings.Repeat(open, n) + "rm x" + strings.Repeat(end, n) }
	for _, command := range []string{
		nest("( ", " )", 300), nest("( ", " )", 150_000), nest("$(", ")", 150_000), nest("${a:-", "}", 150_000),
		"((" + nest("(", ")", 400_000) + "))", nest("env ", "", 250), nest("eval ", "", 250), nest("time ", "", 100_000),
		nest("i=1; while a; do ", "; i=$b; done", 12), "a=ab;" + strings.Repeat("a=$a$a;", 100) + "rm x",
		"echo " + strings.Repeat("{a,b}", 60) + "; rm x",
	} {
		if s, err := Analyze(command, testPlace()); err == nil && s.Opaque == "" && !hasForm(s, "rm x") {
			t.Errorf("%q: rm is missed", brief(command))
		}
	}
}

func FuzzAnalyze(f *testing.F) {
	for _, seed := range commands(`
		a=1 b "$c" {d,e}* > f | g && h $(i) <<E⏎$j⏎E
		for a in b *; do cd $a; ((c[1]+=${d:-2})); done
		f() { local -A a=([b]=c); [[ -v a ]]; }; trap f EXIT
		env -S 'a' xargs -I{} find . -exec sh -c $'\x61 ´b´' {} +
		git -C a -c b=c log -L1:d -- ':!e' | sed -ne 's/[/]/a/w b'
		tar cf a -C b c; cp -t ~/a b; printf -v a %n b; curl -d a=@b`) {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, command string) {
		s, err := Analyze(command, testPlace())
		if err != nil {
			return
		}
		if s.Opaque != "" && lowestClass(s) != Other {
			t.Error("an opaque script has no Other part")
		}
		for _, p := range s.Parts {
			if p.Text != "" && !slices.Contains(p.Forms, p.Text) {
				t.Errorf("the forms %q lack the text %q", p.Forms, p.Text)
			}
			if p.Class != Other && len(p.Words) > 0 && strings.Contains(p.Words[0], "/") && !strings.Contains(command, "(") && !strings.Contains(command, "function") {
				t.Errorf("the path %q is trusted", p.Words[0])
			}
			for _, file := range p.Files {
				if !file.Unknown && !strings.HasPrefix(file.Path, "/") || p.Class == ReadOnly && file.Access >= Write {
					t.Errorf("a part of class %d has the file %+v", p.Class, file)
				}
			}
		}
	})
}

func BenchmarkAnalyze(b *testing.B) {
	for _, shape := range []struct{ name, link string }{{"list", "; "}, {"and", " && "}, {"pipe", " | "}} {
		for _, n := range []int{1, 1000, 10_000} {
			command := strings.Repeat("grep -n 'a b' src/main.go"+shape.link, n-1) + "git status"
			b.Run(fmt.Sprintf("%s/%d", shape.name, n), func(b *testing.B) {
				b.SetBytes(int64(len(command)))
				for b.Loop() {
					if _, err := Analyze(command, testPlace()); err != nil {
						b.Fatal(err)
					}
				}
			})
		}
	}
}
