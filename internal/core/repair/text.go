package repair

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/rein/rein/internal/message"
)

// A reply may have so many calls in its text.
const maxTextCalls = 32

// openers start a call in the templates of Hermes and Qwen, of Qwen's coders, of Llama and of Mistral.
func openers() []string {
	return []string{"<tool_call>", "<function_call>", "<function=", "<|python_tag|>", "[TOOL_CALLS]"}
}

// A textCall is a call as the model wrote it, in source.
type textCall struct {
	name, source string
	input        json.RawMessage
}

// findings are the calls that end a text, from start on, or why it is unclear whether any do.
type findings struct {
	calls []textCall
	start int
	// tagged is false if the text is nothing but JSON.
	tagged  bool
	unclear string
}

// plainUpTo returns how much of a growing text is surely no part of a call, given that so much was before.
func plainUpTo(text string, from int) int {
	if from == 0 && mayBeBareCall(text) {
		return 0
	}
	for i := from; i < len(text); i++ {
		if text[i] != '<' && text[i] != '[' {
			continue
		}
		if answer, ok := strings.CutPrefix(text[i:], thoughtEnd); ok && mayBeBareCall(answer) || strings.HasPrefix(thoughtEnd, text[i:]) {
			return i
		}
		if slices.ContainsFunc(openers(), func(o string) bool { return strings.HasPrefix(text[i:], o) || strings.HasPrefix(o, text[i:]) }) {
			return i
		}
	}
	return len(text)
}

// mayBeBareCall reports whether a growing text could become JSON or a code fence.
func mayBeBareCall(text string) bool {
	text = strings.TrimSpace(text)
	return strings.Trim(text, "`") == "" || strings.HasPrefix(text, "```") || text[0] == '{' || text[0] == '['
}

func findCalls(text string) findings {
	thought, answer := cutThought(text)
	if strings.TrimSpace(answer) == "" && firstOpener(thought) >= 0 {
		return findings{unclear: "it is inside your thinking"}
	}
	found := findInAnswer(answer)
	found.start += len(thought)
	return found
}

func findInAnswer(text string) findings {
	whole := unfence(text)
	if calls := jsonCalls(whole); calls != nil {
		return findings{calls: calls}
	}
	if start := firstOpener(whole); start == 0 && whole != strings.TrimSpace(text) { // The fence is all there is, so it quotes nothing.
		return findings{calls: findInAnswer(whole).calls, tagged: true}
	}
	start := firstOpener(text)
	if start < 0 {
		return findings{}
	}
	prose, rest := text[:start], text[start:]
	found := findings{start: start, tagged: true}
	for rest != "" && len(found.calls) < maxTextCalls {
		calls, after := nextCalls(rest)
		if calls == nil {
			break
		}
		found.calls, rest = append(found.calls, calls...), strings.TrimSpace(after)
	}
	startsLine := strings.TrimSpace(prose[strings.LastIndexByte(prose, '\n')+1:]) == ""
	switch lead := leadOf(prose); {
	case lead == quotes, rest != "" && !startsLine:
		return findings{}
	case found.calls == nil:
		return findings{unclear: "it is not complete, or not well formed"}
	case rest != "":
		return findings{unclear: "more text follows it"}
	case lead == mayQuote:
		return findings{unclear: "the words before it may present it as an example"}
	}
	return found
}

// firstOpener returns the place of the first that is not quoted as code or in a block quote, or -1.
func firstOpener(text string) int {
	inFence, offset := false, 0
	for line := range strings.Lines(text) {
		trimmed, first := strings.TrimSpace(line), len(line)
		for _, opener := range openers() {
			if i := strings.Index(line, opener); i >= 0 {
				first = min(first, i)
			}
		}
		if strings.HasPrefix(trimmed, "```") || strings.HasPrefix(trimmed, "~~~") {
			inFence = !inFence
		} else if first < len(line) && !inFence && !strings.HasPrefix(trimmed, ">") && strings.Count(line[:first], "`")%2 == 0 {
			return offset + first
		}
		offset += len(line)
	}
	return -1
}

// nextCalls reads what one opener starts.
func nextCalls(text string) (calls []textCall, rest string) {
	i := slices.IndexFunc(openers(), func(o string) bool { return strings.HasPrefix(text, o) })
	if i < 0 {
		return nil, text
	}
	opener := openers()[i]
	body := text[len(opener):]
	switch opener {
	case "<function=":
		body, rest, _ = strings.Cut(text, "</function>")
		if calls = functionCall(body); len(body) == len(text) {
			calls = nil
		}
		rest = strings.TrimPrefix(strings.TrimSpace(rest), "</tool_call>") // Some leave out only the opening one.
	case "[TOOL_CALLS]", "<|python_tag|>":
		if end := strings.Index(body, opener); end >= 0 {
			body, rest = body[:end], body[end:]
		}
		if name, input, ok := strings.Cut(body, "[ARGS]"); ok && isClosed(input) {
			calls = namedCall(name, input, body)
		} else if isClosed(body) {
			calls = jsonCalls(body)
		}
	default:
		var closed bool
		body, rest, closed = strings.Cut(body, "</"+opener[1:])
		if body = strings.TrimSpace(body); strings.HasPrefix(body, "<function=") && strings.HasSuffix(body, "</function>") {
			calls = functionCall(strings.TrimSuffix(body, "</function>"))
		} else if closed && strings.HasSuffix(body, "</arg_value>") {
			calls = pairsCall(body, "<arg_key>", "</arg_key>", "</arg_value>")
		} else if closed || isClosed(body) {
			calls = jsonCalls(unfence(body))
		}
	}
	return calls, rest
}

// isClosed reports whether JSON that no tag ends has at least ended by itself.
func isClosed(text string) bool {
	_, rest, ok := looseValue(text + "\x00")
	return ok && strings.TrimSpace(rest) == "\x00"
}

// jsonCalls reads a text that is nothing but calls: objects with a name and arguments, or lists of them.
func jsonCalls(text string) (calls []textCall) {
	for rest := strings.TrimSpace(text); rest != ""; rest = strings.TrimLeft(rest, ",; \t\r\n") {
		value, after, ok := looseValue(rest)
		if !ok || len(calls) >= maxTextCalls {
			return nil
		}
		for _, item := range gjson.ParseBytes(value).Array() {
			if inner := item.Get("function"); inner.IsObject() {
				item = inner
			}
			name, input := cmp.Or(item.Get("name").Str, item.Get("tool").Str), cmp.Or(item.Get("arguments").Raw, item.Get("parameters").Raw, item.Get("input").Raw)
			call := namedCall(name, input, rest[:len(rest)-len(after)])
			if call == nil || item.Get("description").Exists() { // That would be a tool's definition.
				return nil
			}
			calls = append(calls, call...)
		}
		rest = after
	}
	return calls
}

func namedCall(name, input, source string) []textCall {
	mended, ok := mendInput(input)
	if name = strings.TrimSpace(name); !ok || name == "" {
		return nil
	}
	return []textCall{{name, source, mended}}
}

// functionCall reads <function=NAME> and then JSON, or <parameter=KEY>VALUE</parameter> pairs.
func functionCall(source string) []textCall {
	name, body, _ := strings.Cut(strings.TrimPrefix(source, "<function="), ">")
	if strings.HasPrefix(strings.TrimSpace(body), "{") {
		return namedCall(name, body, source)
	}
	calls := pairsCall(name+body, "<parameter=", ">", "</parameter>")
	if calls != nil {
		calls[0].source = source
	}
	return calls
}

// pairsCall reads a name, and then keys and values between marks. The values stay
// text: validation reads a number or a list out of one where the schema wants that.
func pairsCall(source, beforeKey, afterKey, afterValue string) []textCall {
	parts, fields := strings.Split(source, beforeKey), map[string]string{}
	for _, part := range parts[1:] {
		key, value, _ := strings.Cut(part, afterKey)
		value, closed := strings.CutSuffix(strings.TrimRight(value, " \t\r\n"), afterValue)
		if !closed {
			return nil
		}
		if before, inner, tagged := strings.Cut(value, "<arg_value>"); tagged && afterValue == "</arg_value>" && strings.TrimSpace(before) == "" {
			value = inner
		} else {
			value = strings.TrimSuffix(strings.TrimPrefix(value, "\n"), "\n")
		}
		fields[strings.TrimSpace(key)] = value
	}
	input, _ := message.Marshal(fields) // It holds only text.
	return namedCall(parts[0], string(input), source)
}
