package fspath

import "testing"

func TestWindowsPathsAsGitBashSpellsThem(t *testing.T) {
	for _, c := range []struct{ written, posix, back string }{
		{`C:\Users\me`, "/c/Users/me", "C:/Users/me"}, {`d:/a/../b`, "/d/a/../b", "D:/a/../b"}, {`C:\`, "/c", "C:/"},
		{`\\?\C:\a`, "/c/a", "C:/a"}, {"//./c:/a", "/c/a", "C:/a"}, {"/cygdrive/c/a", "/c/a", "C:/a"},
		{`\\host\share\a`, "/UNC/host/share/a", "//host/share/a"}, {`..\a`, "../a", "../a"}, {"/tmp/a", "/tmp/a", "/tmp/a"},
	} {
		if posix := toPosix(c.written); posix != c.posix || fromPosix(posix) != c.back {
			t.Errorf("%s is %s, and then %s", c.written, posix, fromPosix(posix))
		}
	}
}

func TestWindowsIgnoresWhatFollowsAName(t *testing.T) {
	if got := withoutDecoration(`\a. \..\.git::$INDEX_ALLOCATION/.env.:x`); got != `\a\..\.git\.env` {
		t.Errorf("got %s", got)
	}
}
