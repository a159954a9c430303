// Package edit is a text buffer with readline's keys, undo and soft wrapping.
//
// The textarea of Bubbles is not used: its cursor steps through runes, so it
// splits accents and emoji; it has no placeholders that act as one character;
// and its clipboard library searches PATH as the program starts.
package edit

import "slices"

const (
	// maxBytes bounds the text, in which an atom counts as its label. An edit
	// that would pass it is not made.
	maxBytes = 256 << 10
	maxUndo  = 100
)

// A Draft is what undo brings back.
type Draft struct {
	Content Content
	// Cursor is an offset in the content's text.
	Cursor int
	// Mode means what the buffer's owner likes.
	Mode rune
}

// A Buffer is text being edited. The zero value is empty and ready. A copy is a
// checkpoint: assigning it back forgets all that has happened since.
type Buffer struct {
	draft  Draft
	undo   []Draft
	killed Content
	last   action
	// column is where a run of vertical moves began.
	column int
}

// An action is a kind of change. A run of one kind is undone as a whole.
type action int

const (
	other action = iota
	typing
	erasing
	killing
	climbing
)

// Text returns the text, with each atom as its label.
func (b *Buffer) Text() string { return b.draft.Content.text }

// SetText replaces the text, and puts the cursor at its end.
func (b *Buffer) SetText(text string) { b.Replace(0, len(b.Text()), Plain(text)) }

// Insert adds text at the cursor.
func (b *Buffer) Insert(text string) { b.Replace(b.draft.Cursor, b.draft.Cursor, Plain(text)) }

// Replace puts content between two offsets, and the cursor after it.
func (b *Buffer) Replace(from, to int, with Content) { b.change(other, from, to, with) }

// Draft returns the present state.
func (b *Buffer) Draft() Draft { return b.draft }

// SetDraft replaces the present state, as one step to undo.
func (b *Buffer) SetDraft(d Draft) { b.commit(other, d) }

// Resolve replaces the atoms for which content is returned, and keeps the cursor
// in its place. It is no step to undo, so undo may bring such an atom back.
func (b *Buffer) Resolve(content func(value any) (Content, bool)) {
	for _, atom := range slices.Backward(b.draft.Content.atoms) {
		if with, ok := content(atom.value); ok {
			b.draft.Content = b.draft.Content.splice(atom.start, atom.end, with)
			if b.draft.Cursor >= atom.end {
				b.draft.Cursor += len(with.text) - (atom.end - atom.start)
			}
			b.draft.Cursor = b.draft.Content.after(b.draft.Cursor - 1)
		}
	}
}

func (b *Buffer) change(kind action, from, to int, with Content) {
	if from < to || with.text != "" {
		b.commit(kind, Draft{b.draft.Content.splice(from, to, with), from + len(with.text), b.draft.Mode})
	}
}

func (b *Buffer) commit(kind action, d Draft) {
	if size := len(d.Content.text); size > maxBytes && size > len(b.Text()) {
		return
	}
	if kind == other || kind != b.last {
		// Clipping keeps copies of the buffer apart.
		b.undo = append(slices.Clip(b.undo[max(0, len(b.undo)-maxUndo+1):]), b.draft)
	}
	// The change may have joined the characters on both sides of the cursor.
	d.Cursor = d.Content.after(d.Cursor - 1)
	b.draft, b.last = d, kind
}

func (b *Buffer) moveTo(offset int) { b.draft.Cursor, b.last = offset, other }

// kill removes the text from the cursor to an offset, and keeps it to be yanked.
func (b *Buffer) kill(offset int) {
	from, to := min(offset, b.draft.Cursor), max(offset, b.draft.Cursor)
	switch cut := b.draft.Content.slice(from, to); {
	case from == to:
		return
	case b.last != killing:
		b.killed = cut
	case offset == from:
		b.killed = Join(cut, b.killed)
	default:
		b.killed = Join(b.killed, cut)
	}
	b.change(killing, from, to, Content{})
}

func (b *Buffer) erase(offset int) {
	b.change(erasing, min(offset, b.draft.Cursor), max(offset, b.draft.Cursor), Content{})
}

func (b *Buffer) revert() {
	if last := len(b.undo) - 1; last >= 0 {
		b.draft, b.undo, b.last = b.undo[last], b.undo[:last], other
	}
}
