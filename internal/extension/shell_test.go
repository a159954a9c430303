package extension

import (
	"os/exec"
	"strings"
	"testing"
)

func TestAFilledValueIsOneWordToAShell(t *testing.T) {
	if _, err := exec.LookPath("sh"); err != nil {
		t.Skip("there is no sh")
	}
	commands := []string{`printf %s. ${X}/a`, `printf %s. $X/a`, `printf %s. "${X}/a"`, `printf %s. "$(printf %s "$X"/a)"`,
		`sh -c 'printf %s. "${X}/a"'`, `printf %s. "${UNSET:-${X}}/a"`, "cat <<END\n${X}/a.\nEND"}
	for _, value := range []string{"/plain", "/a  b", "/it's", "/$(echo no)`echo no`;echo no", "/[a]*{b,c}", "/new\nline"} {
		var script strings.Builder
		for _, command := range commands {
			script.WriteString(FillShell(command, map[string]string{"X": value}) + "\n")
		}
		sh := exec.Command("sh", "-c", script.String())
		sh.Env = []string{"X=" + value, "PATH=/usr/bin:/bin"}
		if out, _ := sh.CombinedOutput(); string(out) != strings.Repeat(value+"/a.", len(commands))+"\n" {
			t.Errorf("%q gives %q from\n%s", value, out, &script)
		}
	}
	if got := FillShell(`node '${X}/a' '$X' $XY`, map[string]string{"X": "/a b"}); got != `node '''/a b''/a' '$X' $XY` {
		t.Errorf("got %s", got)
	}
}
