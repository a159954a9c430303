package classifier

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf16"

	"github.com/rein/rein/internal/message"
	"github.com/rein/rein/internal/safety/effect"
	"github.com/rein/rein/internal/safety/permission"
)

const (
	// minMessageBytes is how far a message is shortened before others are dropped.
	minMessageBytes = 256
	// omissionBytes is the room for the line that says what the record lacks.
	omissionBytes   = 100
	maxConcernBytes = 1 << 10
)

type object = map[string]any

// line writes one entry of the record as JSON. What others wrote stays inside
// its strings: it can start no line, open no tag and hide no character.
func line(kind string, value any) string {
	encoded, _ := message.Marshal(object{kind: value}) // It holds only strings, numbers and decoded JSON.
	var b strings.Builder
	for _, r := range string(encoded) {
		if r != '<' && unicode.IsPrint(r) {
			b.WriteRune(r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			fmt.Fprintf(&b, `\u%04x`, unit)
		}
	}
	return b.String() + "\n"
}

// input decodes a call's input, so that needless escapes disguise nothing. One
// that was shortened is no longer JSON, and stays a string.
func input(tool, text string) any {
	var fields object
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	if !json.Valid([]byte(text)) || decoder.Decode(&fields) != nil {
		return text
	}
	if effect.IsShellTool(tool) {
		delete(fields, "description") // It is the agent's own account of the command.
	}
	return fields
}

// pendingLine writes the call that is judged. Its input is never shortened.
func pendingLine(call permission.Call, concern string) string {
	fields := object{"tool": call.Tool, "input": input(call.Tool, string(call.Input))}
	if concern != "" {
		fields["concern"] = shorten(concern, maxConcernBytes)
	}
	switch e := call.Effect; {
	case e.Kind == effect.Shell:
		fields["folder"] = e.Path
	case e.Path != "":
		fields["path"] = e.Path
	}
	return line("pending_call", fields)
}

// record writes, in order, as much of the past as fits in room bytes beside a
// pending call. The user's words take their share first, so that no call can
// push a limit out of sight; ok is false if the pending one then does not fit.
func (p past) record(room, pending int) (lines []string, ok bool) {
	messages := p.fitMessages(room * 2 / 3)
	if room -= size(messages) + pending + omissionBytes; room < 0 {
		return nil, false
	}
	calls := p.fitCalls(room)
	lostCalls := p.lostCalls || len(calls) < len(p.calls)
	if lostCalls || p.lostMessages > 0 {
		lines = append(lines, line("left_out", object{"user_messages": p.lostMessages, "older_calls": lostCalls}))
	}
	all := slices.Concat(messages, calls)
	slices.SortFunc(all, func(a, b entry) int { return cmp.Compare(a.order, b.order) })
	for _, e := range all {
		lines = append(lines, e.text)
	}
	return lines, true
}

// fitMessages returns the messages as lines. Long ones, which are mostly pasted
// text, are shortened before any is dropped: a limit is often set in few words.
func (p *past) fitMessages(room int) []entry {
	var lines []entry
	for limit := 2 * maxMessageBytes; limit >= minMessageBytes; limit /= 2 {
		lines = slices.Clone(p.messages)
		for i := range lines {
			lines[i].text = line("user", shorten(lines[i].text, limit))
		}
		if size(lines) <= room {
			break
		}
	}
	for p.messages = lines; size(p.messages) > room && len(p.messages) > 2; {
		p.loseMessage()
	}
	return p.messages
}

// fitCalls returns the latest calls as lines.
func (p *past) fitCalls(room int) []entry {
	var lines []entry
	for _, call := range slices.Backward(p.calls) {
		call.text = line("earlier_call", object{"tool": call.tool, "input": input(call.tool, call.text), "status": call.status})
		if room -= len(call.text); room < 0 {
			break
		}
		lines = append(lines, call)
	}
	slices.Reverse(lines)
	if room < 0 && len(lines) > 2*callStep {
		return lines[(callStep-lines[0].number%callStep)%callStep:]
	}
	return lines
}

func size(entries []entry) (bytes int) {
	for _, e := range entries {
		bytes += len(e.text)
	}
	return bytes
}
