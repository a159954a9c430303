package streamjson

import (
	"bytes"
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/rein/rein"
	"github.com/rein/rein/internal/media"
	"github.com/rein/rein/internal/message"
)

// maxTextBytes is far more than any model's window holds.
const maxTextBytes = 10 << 20

var errUnknownType = errors.New("not user, control_request or control_response")

// parse returns what a message asks of the conversation, or nil if it asks nothing.
func (c *Conversation) parse(line []byte) (act func(), err error) {
	var head struct {
		Type      any             `json:"type"`
		RequestID json.RawMessage `json:"request_id"`
		Request   json.RawMessage `json:"request"`
		Response  json.RawMessage `json:"response"`
	}
	const mend = "write one JSON object on each line"
	if err := json.Unmarshal(line, &head); !json.Valid(line) {
		return nil, fmt.Errorf("it is not valid JSON (%w): %s", err, mend)
	} else if !bytes.HasPrefix(bytes.TrimSpace(line), []byte("{")) {
		return nil, errors.New("it is not a JSON object: " + mend)
	}
	switch head.Type {
	case nil:
		return nil, errors.New(`it has no "type": a prompt is ` + promptExample)
	case "user":
		p, err := parsePrompt(line)
		return func() { c.enqueue(p) }, err
	case "control_request":
		if head.RequestID == nil {
			return nil, errors.New(`a control_request needs a "request_id", to be answered by`)
		}
		return func() { c.serve(request{head.RequestID, head.Request}) }, nil
	case "control_response":
		var r response
		if err := decode(head.Response, &r); err != nil {
			return nil, fmt.Errorf("the control_response cannot be read: %w", err)
		}
		return func() { c.hear(r) }, nil
	case "keep_alive", "control_cancel_request": // Every request of the host's is answered anyway.
		return nil, nil
	}
	return nil, fmt.Errorf("its type %.40q is %w", fmt.Sprint(head.Type), errUnknownType)
}

// isGiven reports whether an option is there, and not turned off.
func isGiven(option gjson.Result) bool {
	return option.Type != gjson.Null && option.Type != gjson.False
}

// decode words a value of the wrong type in the terms of JSON rather than Go's.
func decode(data json.RawMessage, into any) error {
	if len(data) == 0 {
		return errors.New("it is empty")
	}
	err := json.Unmarshal(data, into)
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		if wrong.Field == "" {
			return fmt.Errorf("a JSON %s does not fit there", wrong.Value)
		}
		return fmt.Errorf("%q cannot be a JSON %s", wrong.Field, wrong.Value)
	}
	return err
}

const promptExample = `{"type":"user","message":{"role":"user","content":"hi"}}`

func parsePrompt(line []byte) (*prompt, error) {
	var m struct {
		Message struct {
			Role    string          `json:"role"`
			Content json.RawMessage `json:"content"`
		} `json:"message"`
		UUID        string            `json:"uuid"`
		Priority    string            `json:"priority"`
		ShouldQuery *bool             `json:"shouldQuery"`
		Composed    bool              `json:"client_composed"`
		Pasted      []message.Content `json:"pasted_content"`
	}
	var content message.Content
	err := decode(line, &m)
	urgency := priority(slices.Index([]string{"now", "next", "later"}, cmp.Or(m.Priority, "next")))
	switch {
	case err != nil:
	case m.Message.Role != "" && m.Message.Role != "user":
		err = fmt.Errorf(`its role is %.40q, not "user"`, m.Message.Role)
	case json.Unmarshal(m.Message.Content, &content) != nil || content == nil:
		err = errors.New(`"message.content" must be a string or a list of blocks`)
	case urgency < 0:
		err = errors.New(`"priority" must be now, next or later`)
	}
	if err != nil {
		return nil, fmt.Errorf("the user message cannot be read: %w. A prompt is %s", err, promptExample)
	}
	p := &prompt{id: m.UUID, content: m.Message.Content, priority: urgency, isQuiet: m.ShouldQuery != nil && !*m.ShouldQuery, bytes: len(line)}
	for _, paste := range m.Pasted {
		content = append(content, message.Text(message.TextOf(paste)))
	}
	p.input, p.fault = inputOf(content)
	p.input.Literal = m.Composed
	return p, nil
}

func inputOf(content []rein.Block) (in rein.Input, err error) {
	var texts []string
	for i, block := range content {
		source := gjson.GetBytes(block.Raw, "source")
		switch {
		case block.Kind == message.KindText:
			texts = append(texts, block.Text)
		case block.Kind == message.KindDocument && source.Get("type").Str == "text":
			texts = append(texts, source.Get("data").Str)
		case block.Base64 != "" && block.MediaType != "":
			in.Attachments = append(in.Attachments, fitted(block))
		default:
			return in, fmt.Errorf("block %d of the prompt, of the type %.40q, cannot be sent: give text, or an image or a document in base64 with its media_type", i+1, block.Kind)
		}
	}
	if in.Text = strings.Join(texts, "\n"); len(in.Text) > maxTextBytes {
		return rein.Input{}, fmt.Errorf("the prompt has more than %d MiB of text: save it to a file, and name that in the prompt", maxTextBytes>>20)
	} else if strings.TrimSpace(in.Text) == "" && in.Attachments == nil {
		return in, errors.New("the prompt is empty")
	}
	return in, nil
}

// fitted shrinks an image that is too large. What rein cannot read is left for the provider to judge.
func fitted(block rein.Block) rein.Block {
	if block.Kind != message.KindImage {
		return block
	}
	data, err := base64.StdEncoding.DecodeString(block.Base64)
	if err != nil {
		return block
	}
	image, err := media.FitImage(context.Background(), data)
	if err != nil {
		return block
	}
	return image.Block()
}
