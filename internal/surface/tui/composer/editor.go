package composer

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	tea "charm.land/bubbletea/v2"

	"github.com/rein/rein/internal/environ"
	"github.com/rein/rein/internal/fspath"
	"github.com/rein/rein/internal/surface/tui/edit"
	"github.com/rein/rein/internal/textfile"
)

// edited tells that the editor has ended.
type edited struct {
	path string
	err  error
}

func (c *Composer) openEditor() {
	cmd, err := c.editorCommand()
	if err != nil {
		c.problem = "No editor: " + err.Error()
		return
	}
	path := cmd.Args[len(cmd.Args)-1]
	c.start(c.config.Lend(cmd, func(err error) tea.Msg { return edited{path, err} }))
}

// editorCommand writes the draft to a private file, which is the command's last argument.
func (c *Composer) editorCommand() (*exec.Cmd, error) {
	cmd, err := Editor(c.config.Env)
	if err != nil {
		return nil, err
	}
	pattern := "rein-prompt-*.md"
	if c.shell() {
		pattern = "rein-command-*.sh"
	}
	file, err := os.CreateTemp(c.config.Env.Get("TMPDIR"), pattern)
	if err == nil {
		_, err = file.WriteString(expand(c.buffer.Draft().Content) + "\n")
		if err = errors.Join(err, file.Close()); err != nil {
			_ = os.Remove(file.Name())
		}
	}
	if err != nil {
		return nil, fmt.Errorf("%w; set TMPDIR to a folder with room", err)
	}
	cmd.Args, cmd.Dir = append(cmd.Args, file.Name()), c.config.Dir
	return cmd, nil
}

// Editor returns the command that opens files in the user's editor.
func Editor(env environ.Env, paths ...string) (*exec.Cmd, error) {
	program, args, err := findEditor(env)
	if err != nil {
		return nil, err
	}
	cmd := exec.Command(program, append(args, paths...)...)
	cmd.Env = env
	return cmd, nil
}

func findEditor(env environ.Env) (program string, args []string, err error) {
	setting := cmp.Or(strings.TrimSpace(env.Get("VISUAL")), strings.TrimSpace(env.Get("EDITOR")))
	if setting == "" {
		for _, name := range []string{"editor", "nano", "vi", "notepad"} {
			if program, err = env.LookPath(name); err == nil {
				return program, nil, nil
			}
		}
		return "", nil, errors.New("set VISUAL or EDITOR to one")
	}
	if program, err = lookPath(env, setting); err == nil { // It may be a path with bare spaces.
		return program, nil, nil
	}
	words := splitWords(setting)
	if program, err = lookPath(env, words[0]); err != nil {
		return "", nil, fmt.Errorf("%w; check VISUAL and EDITOR", err)
	}
	return program, words[1:], nil
}

// lookPath also takes an absolute path, or one from the home folder.
func lookPath(env environ.Env, program string) (string, error) {
	if strings.HasPrefix(program, "~/") || filepath.IsAbs(program) {
		return exec.LookPath(fspath.Abs(program, "", env.Home()))
	}
	return env.LookPath(program)
}

func (c *Composer) finishEditor(msg edited) {
	text, err := readDraft(msg.path)
	if err != nil {
		c.problem = "The draft is unchanged: " + err.Error()
		return
	}
	_ = os.Remove(msg.path)
	old := c.buffer.Draft()
	content := c.refold(text, old.Content)
	draft, changed := edit.Draft{Content: content, Cursor: len(content.String()), Mode: old.Mode}, text != expand(old.Content)
	switch {
	case msg.err != nil && changed && text != "":
		c.history.add(draft)
		c.problem = fmt.Sprintf("The editor failed (%v). Up has what it saved.", msg.err)
	case msg.err != nil:
		c.problem = fmt.Sprintf("The editor failed (%v). The draft is unchanged.", msg.err)
	case changed:
		c.show(draft)
	}
}

func readDraft(path string) (string, error) {
	data, err := textfile.Head(path, maxInput+1)
	if len(data) > maxInput {
		return "", fmt.Errorf("%s is over %d MiB; name it with @", path, maxInput>>20)
	}
	data, _ = textfile.Decode(data) // The user sees what became of it.
	return strings.TrimSuffix(edit.Plain(string(data)).String(), "\n"), err
}

// refold finds the old draft's atoms in edited text: an image by its label, a
// paste by its whole text.
func (c *Composer) refold(text string, old edit.Content) edit.Content {
	type known struct {
		text string
		atom edit.Content
	}
	var candidates []known
	for label, value := range old.Pieces() {
		if value != nil {
			atom := edit.Atom(label, value)
			candidates = append(candidates, known{expand(atom), atom})
		}
	}
	var parts []edit.Content
	for text != "" {
		at, next := len(text), known{}
		for _, k := range candidates {
			if i := strings.Index(text, k.text); 0 <= i && i < at {
				at, next = i, k
			}
		}
		between := edit.Plain(text[:at])
		if at > maxUnfolded {
			between = c.fold(text[:at])
		}
		parts, text = append(parts, between, next.atom), text[at+len(next.text):]
	}
	return edit.Join(parts...)
}
