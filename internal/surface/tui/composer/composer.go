// Package composer is where the user writes the next input: a text field with
// history, folded pastes, images, and menus of commands and files.
package composer

import (
	"iter"
	"os/exec"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/rein/rein/internal/environ"
	"github.com/rein/rein/internal/proc"
	"github.com/rein/rein/internal/surface/tui/edit"
)

// A Command is an entry of the menu that "/" opens.
type Command struct{ Name, Arguments, Summary string }

// Config is what a composer knows of its session. Each function may be nil.
type Config struct {
	// Dir is the working folder, as an absolute path.
	Dir string
	Env environ.Env
	// History yields earlier inputs, newest first. It is read only as far as needed.
	History  func() iter.Seq[string]
	Commands func() []Command
	// Hides keeps a path out of the menu of files. It is called from other goroutines.
	Hides func(absPath string) bool
	// OffersIgnored puts the files that git ignores in that menu.
	OffersIgnored bool
	// Lend gives the terminal to the editor. It defaults to [tea.ExecProcess].
	Lend func(*exec.Cmd, tea.ExecCallback) tea.Cmd
}

// shellMode is the mode of a draft that is a shell command.
const shellMode = '!'

// A Composer is a Bubble Tea component. While idle it has no timer and no goroutine.
type Composer struct {
	// Steers is true while an input would join a running turn.
	Steers bool

	config Config
	now    func() time.Time
	after  func(time.Duration, tea.Msg) tea.Cmd

	buffer  edit.Buffer
	stash   *edit.Draft
	history history
	search  *search
	menu    menu
	files   files
	burst   *burst
	// images counts those attached so far, so that no two in a conversation share a label.
	images int
	// sending is true while an Enter waits for an image or the clipboard.
	sending bool
	// chord is true after Ctrl+X.
	chord bool
	// problem is shown until the next key.
	problem string
	// width and top are the text's width and first row when it was last drawn.
	width, top int

	// submitted and cmds collect the results of an Update.
	submitted *Input
	cmds      []tea.Cmd
}

// New returns an empty composer. It reads nothing until it is used.
func New(config Config) *Composer {
	after := func(d time.Duration, msg tea.Msg) tea.Cmd { return tea.Tick(d, func(time.Time) tea.Msg { return msg }) }
	if config.Lend == nil {
		config.Lend = func(cmd *exec.Cmd, done tea.ExecCallback) tea.Cmd {
			cmd.Err = proc.Vet(cmd)
			return tea.ExecProcess(cmd, done)
		}
	}
	return &Composer{config: config, now: time.Now, after: after, width: 80}
}

// Update takes keys, pastes and the messages of the composer's own commands, any
// of which may submit an input. It ignores all others.
func (c *Composer) Update(msg tea.Msg) (submitted *Input, cmd tea.Cmd) {
	before := c.buffer.Text()
	switch msg := msg.(type) {
	case tea.KeyPressMsg:
		c.arrive(msg)
	case tea.PasteMsg:
		c.endBurst()
		c.problem, c.sending = "", false
		c.paste(msg.Content)
	case burstTick:
		c.checkBurst(msg)
	case loaded:
		c.finishLoad(msg)
	case edited:
		c.finishEditor(msg)
	case indexed:
		c.finishIndex(msg)
	default:
		return nil, nil
	}
	c.resolveLoads()
	if c.sending {
		c.submit()
	}
	if c.buffer.Text() != before {
		c.refreshMenu()
	} else if c.word() != c.menu.word {
		c.closeMenu() // A cursor that only passes through a word opens no menu.
	}
	if _, isKey := msg.(tea.KeyPressMsg); isKey && c.burst != nil {
		c.burst.last = c.now() // The time that a key took here is no pause in the input.
	}
	submitted, cmd = c.submitted, tea.Batch(c.cmds...)
	c.submitted, c.cmds = nil, nil
	return submitted, cmd
}

func (c *Composer) start(cmd tea.Cmd) { c.cmds = append(c.cmds, cmd) }

// Empty reports whether there is nothing to clear, not even shell mode.
func (c *Composer) Empty() bool {
	return c.buffer.Text() == "" && !c.shell() && (c.burst == nil || !c.burst.hidden)
}

// HasMenu reports whether a menu or the history search is open, and wants Esc, Ctrl+C and Up.
func (c *Composer) HasMenu() bool { return c.search != nil || c.menu.open() }

// Clear empties the composer. Undo or Up brings the text back.
func (c *Composer) Clear() {
	c.interrupt()
	if !c.Empty() {
		c.history.add(c.buffer.Draft())
		c.buffer.SetDraft(edit.Draft{})
	}
}

// Restore puts an input back, on a line of its own before what is there.
func (c *Composer) Restore(in Input) {
	c.interrupt()
	draft, typed := in.draft(), c.buffer.Draft()
	if typed.Content.String() != "" {
		if draft.Mode != typed.Mode { // Prose must not become part of a command.
			draft, typed = withoutMode(draft), withoutMode(typed)
		}
		draft.Content = edit.Join(draft.Content, edit.Plain("\n"), typed.Content)
	}
	draft.Cursor = len(draft.Content.String())
	c.show(draft)
}

// interrupt ends what is under way, before a change that no key made.
func (c *Composer) interrupt() {
	if c.burst != nil {
		c.burst.held = ""
		c.endBurst()
	}
	if c.search != nil {
		c.cancelSearch()
	}
	c.menu, c.problem, c.sending = menu{}, "", false
}

func (c *Composer) shell() bool { return c.buffer.Draft().Mode == shellMode }

// show replaces the draft, and opens no menu for it: that would catch the next Up.
func (c *Composer) show(draft edit.Draft) {
	c.buffer.SetDraft(draft)
	c.resolveLoads()
	c.closeMenu()
}

func (c *Composer) insert(content edit.Content) {
	at := c.buffer.Draft().Cursor
	c.buffer.Replace(at, at, content)
}

// enterShell takes a "!" that is typed into an empty composer, and returns the rest of the text.
func (c *Composer) enterShell(text string) string {
	rest, ok := strings.CutPrefix(text, "!")
	if !ok || c.buffer.Text() != "" || c.shell() {
		return text
	}
	c.buffer.SetDraft(edit.Draft{Mode: shellMode})
	return rest
}

// press obeys a key that is not part of a paste.
func (c *Composer) press(key tea.KeyPressMsg) {
	chord := c.chord
	c.problem, c.sending, c.chord, c.menu.tabbed = "", false, false, false
	if c.search != nil && c.searchKey(key) {
		return
	}
	if text := edit.Typed(key); len(text) > foldBytes {
		c.paste(text)
		return
	} else if text != "" {
		key.Text = c.enterShell(text)
		c.buffer.Key(key)
		return
	}
	name := key.Keystroke()
	if c.menu.open() && c.menuKey(name) {
		return
	}
	draft := c.buffer.Draft()
	switch {
	case name == "enter" && strings.HasSuffix(c.buffer.Text()[:draft.Cursor], `\`):
		c.buffer.Replace(draft.Cursor-1, draft.Cursor, edit.Plain("\n"))
	case name == "ctrl+e" && chord:
		c.openEditor()
	case c.shell() && draft.Cursor == 0 && (name == "backspace" || name == "ctrl+h" || name == "ctrl+u"):
		c.buffer.SetDraft(edit.Draft{Content: draft.Content})
	case !c.shortcut(name):
		c.buffer.Key(key)
	}
}

func (c *Composer) shortcut(name string) (handled bool) {
	switch name {
	case "enter":
		c.submit()
	case "ctrl+j", "shift+enter", "alt+enter":
		c.buffer.Insert("\n")
	case "up", "ctrl+p":
		c.climb(-1)
	case "down", "ctrl+n":
		c.climb(1)
	case "tab":
		c.menu = menu{}
		c.refreshMenu()
	case "ctrl+r":
		c.openSearch()
	case "ctrl+s":
		c.swapStash()
	case "ctrl+g":
		c.openEditor()
	case "ctrl+x":
		c.chord = true
	case "ctrl+v", "alt+v": // Windows Terminal keeps Ctrl+V for itself.
		c.pasteClipboard()
	default:
		return false
	}
	return true
}

func (c *Composer) swapStash() {
	var next edit.Draft
	if c.stash != nil {
		next, c.stash = *c.stash, nil
	}
	if !c.Empty() {
		c.stash = new(c.buffer.Draft())
	}
	c.show(next)
}
