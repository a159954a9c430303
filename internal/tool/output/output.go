// Package output is the StructuredOutput tool, with which the model gives its
// answer in the shape that the caller's JSON Schema asks for.
package output

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/rein/rein/internal/safety/effect"
	"github.com/rein/rein/internal/tool"
)

// Name is the tool's.
const Name = "StructuredOutput"

// New returns the tool for a schema, and notices about what it cannot check.
// A call that fits has the answer as the [tool.Result.Output].
func New(raw json.RawMessage) (t tool.Tool, notices []string, err error) {
	s, err := compile(raw)
	if err != nil {
		return t, nil, err
	}
	for _, pattern := range s.unchecked {
		notices = append(notices, fmt.Sprintf("The model is shown the schema's pattern %.100q, but rein cannot check an answer against it.", pattern))
	}
	return tool.Tool{Name: Name, Schema: s.shown, Verbatim: true,
		Description: "Give your final answer. The caller reads only this, so call it once, when the work is done. It ends your turn.",
		Prepare: func(input json.RawMessage) (tool.Call, error) {
			answer, err := s.read(input)
			if err != nil {
				return tool.Call{}, err
			}
			return tool.Call{Effect: effect.Effect{Kind: effect.Session}, Run: func(context.Context, string) tool.Result {
				result := tool.Text("The answer is taken.", nil)
				result.Output = answer
				return result
			}}, nil
		}}, notices, nil
}

// read returns the answer in an input, with its numbers and the order of its keys as they were written.
func (s *schema) read(input json.RawMessage) (json.RawMessage, error) {
	if s.isWrapped {
		var fields map[string]json.RawMessage
		if json.Unmarshal(input, &fields) != nil || len(fields) != 1 || fields[wrapper] == nil {
			return nil, errors.New(`give the whole answer as the one parameter "` + wrapper + `"`)
		}
		input = fields[wrapper]
	}
	var value any
	err := json.Unmarshal(input, &value)
	if err == nil {
		err = s.resolved.Validate(value)
	}
	if err != nil {
		return nil, fmt.Errorf("the answer does not fit the schema, so mend it and call again: %.2000s", strings.TrimPrefix(err.Error(), "validating root: "))
	}
	var answer bytes.Buffer
	err = json.Compact(&answer, input)
	return answer.Bytes(), err
}
