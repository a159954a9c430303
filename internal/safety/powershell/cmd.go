package powershell

import (
	"slices"
	"strings"

	"github.com/rein/rein/internal/safety/bash"
)

// cmd reads the arguments of cmd.exe. Its grammar has too many turns to allow
// anything by, so the commands that are found serve only to refuse.
func (a *analyzer) cmd(args []bash.Word) {
	start := slices.IndexFunc(args, func(w bash.Word) bool {
		option := strings.ToLower(strings.TrimLeft(w.Text, "/"))
		return strings.HasPrefix(w.Text, "/") && strings.IndexAny(option, "ckr") == 0
	})
	if start >= 0 || a.windows { // Elsewhere, it may be any program of that name.
		a.hide("cmd has a syntax of its own")
	}
	if start < 0 {
		return
	}
	line := strings.TrimLeft(args[start].Text, "/")[1:]
	for _, w := range args[start+1:] {
		line += " " + w.Text
	}
	line = strings.NewReplacer("^", "", ">>", " > ", ">", " > ", "<", " < ").Replace(strings.TrimSpace(line))
	if strings.HasPrefix(line, `"`) && strings.HasSuffix(line, `"`) {
		a.cmdLine(strings.Trim(line, `"`))
	}
	a.cmdLine(line)
}

func (a *analyzer) cmdLine(line string) {
	for command := range strings.FieldsFuncSeq(line, func(r rune) bool { return strings.ContainsRune("&|()\r\n", r) }) {
		words := splitLine(strings.TrimLeft(command, "@ \t,;="))
		for len(words) > 1 && among(strings.ToLower(words[0].text), "call start do else /b /wait /min") {
			words = words[1:]
		}
		if len(words) > 0 {
			a.deeper(func() { a.step(a.cmdStep(words), stream{}) })
		}
	}
}

// cmdStep puts a command of cmd's in PowerShell's terms. Most of its names are aliases there.
func (a *analyzer) cmdStep(words []word) *step {
	s := &step{words: words[:1:1]}
	name := unalias(strings.ToLower(words[0].text), aliases, windowsAliases)
	if IsCmdlet(name) {
		s.words[0] = literal(name)
	}
	for i := 1; i < len(words); i++ {
		switch w := words[i]; {
		case w.text == ">" && i+1 < len(words):
			if i++; !strings.EqualFold(words[i].text, "nul") {
				s.outputs = append(s.outputs, words[i])
			}
		case IsCmdlet(name) && strings.EqualFold(w.text, "/s"):
			s.words = append(s.words, word{kind: parameterWord, text: "-Recurse"})
		case IsCmdlet(name) && len(w.text) == 2 && w.text[0] == '/':
		default:
			if variable, tail, ok := strings.Cut(strings.TrimPrefix(w.text, "%"), "%"); ok {
				if w.kind = unknownWord; strings.EqualFold(variable, "userprofile") {
					w.variable, w.tail = "home", tail
				}
			}
			s.words = append(s.words, w)
		}
	}
	return s
}
