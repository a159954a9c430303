package proc

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"unicode"

	"github.com/rein/rein/internal/environ"
)

// Vet is the last thing done to any command before it starts; [Start] and [Run]
// do it themselves. It sees that neither the program nor any that it looks up
// comes from the current folder by chance.
//
// A bare name is refused: [environ.Env.LookPath] finds those. A path such as
// ./check.sh, which someone has spelled out, starts at cmd.Dir.
func Vet(cmd *exec.Cmd) error {
	switch {
	case cmd.Err != nil:
		return cmd.Err
	case filepath.IsAbs(cmd.Path):
	case filepath.Base(cmd.Path) == cmd.Path || !filepath.IsAbs(cmd.Dir):
		return fmt.Errorf("%.200q is not started, since the current folder could supply it: give its full path", cmd.Path)
	default:
		cmd.Path = cmd.Dir + string(filepath.Separator) + cmd.Path
	}
	cmd.Env = environ.Env(cmd.Environ()).ForChild()
	return wrapBatch(cmd)
}

// Run runs a program that is to have the terminal, such as an editor, and so is no [Tree].
func Run(cmd *exec.Cmd) error {
	if err := Vet(cmd); err != nil {
		return err
	}
	return cmd.Run()
}

// batchLine returns the command line with which cmd.exe runs a batch file. It
// reads the arguments by rules of its own, in which a&b would run b.
func batchLine(script string, args []string) (string, error) {
	var line strings.Builder
	line.WriteString(`cmd.exe /d /e:on /v:off /s /c "`)
	for i, arg := range append([]string{script}, args...) {
		if strings.ContainsAny(arg, "\r\n\x00") {
			return "", fmt.Errorf("%s is a batch file, which cannot take an argument of several lines", filepath.Base(script))
		}
		if i > 0 {
			line.WriteByte(' ')
		}
		if i > 0 && arg != "" && !strings.ContainsFunc(arg, isSpecialInBatch) {
			line.WriteString(arg)
		} else {
			line.WriteString(quoteForBatch(arg))
		}
	}
	return line.String() + `"`, nil
}

func isSpecialInBatch(r rune) bool {
	return r > unicode.MaxASCII || !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune(`-_./\:@+`, r)
}

func quoteForBatch(arg string) string {
	var b strings.Builder
	backslashes := 0
	for _, r := range arg {
		switch r {
		case '"': // Doubled, it leaves cmd within quotes.
			b.WriteString(strings.Repeat(`\`, backslashes) + `"`)
		case '%': // No quote hides it, but an empty piece of %cd% keeps it from naming a variable.
			b.WriteString("%%cd:~,")
		}
		if b.WriteRune(r); r == '\\' {
			backslashes++
		} else {
			backslashes = 0
		}
	}
	return `"` + b.String() + strings.Repeat(`\`, backslashes) + `"`
}
