package fspath

import (
	"os"
	"path/filepath"
	"testing"
)

func TestAPathIsInAFolderOnlyByWholeNames(t *testing.T) {
	for _, c := range []struct{ folder, path, rest string }{
		{"/a/b", "/a/b", "."}, {"/a/b", "/a/b/c/d", "c/d"}, {"/", "/a", "a"}, {"/a", "/a/..b", "..b"},
		{"/a/b", "/a/bc", ""}, {"/a/b", "/a", ""}, {"/a", "a", ""}, {"", "/a", ""},
	} {
		folder, path, want := filepath.FromSlash(c.folder), filepath.FromSlash(c.path), c.rest != ""
		if rest, ok := Below(folder, path); ok != want || ok && filepath.ToSlash(rest) != c.rest || Contains(folder, path) != want {
			t.Errorf("%q in %q: Below gives %q, %v, and Contains %v", path, folder, rest, ok, Contains(folder, path))
		}
	}
}

func TestANameLeadsNowhereElse(t *testing.T) {
	for text, want := range map[string]bool{"a": true, "..a": true, "": false, ".": false, "..": false, "a/b": false, "/a": false, "a/": false} {
		if IsName(text) != want {
			t.Errorf("IsName(%q) is %v", text, !want)
		}
	}
}

func TestLinks(t *testing.T) {
	dir := Real(t.TempDir())
	link, dangling := filepath.Join(dir, "link"), filepath.Join(dir, "dangling")
	if os.Symlink(dir, link) != nil || os.Symlink("missing", dangling) != nil {
		t.Skip("no links can be made")
	}
	if Real(link) != dir || !IsDir(link) {
		t.Error("a link to a folder is not followed")
	}
	if Real(dangling) != dangling || IsDir(dangling) || !Exists(dangling) {
		t.Error("a link that leads nowhere is not taken for itself")
	}
}

func TestATildeStandsForHomeBothWays(t *testing.T) {
	home := t.TempDir()
	base := home + "-work"
	for written, want := range map[string]string{"~": "~", "~/a/../b": "~/b", home + "/a/": "~/a", "~a": base + "/~a", "a": base + "/a"} {
		if got := Tilde(Abs(written, base, home), home); got != filepath.FromSlash(want) {
			t.Errorf("%s becomes %s, want %s", written, got, want)
		}
	}
	if got := Abs("~/a", base, ""); got != filepath.Join(base, "~", "a") {
		t.Errorf("with no home: %s", got)
	}
}
