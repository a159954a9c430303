// Floor is the least that an agent can do: post the conversation, run the
// command in the reply with bash, and post again. It checks nothing, records
// nothing and recovers from nothing, so no real agent can be faster.
package main

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"log"
	"net/http"
	"os"
	"os/exec"
)

// head is a request up to its first message.
const head = `{"model":"floor","max_tokens":8000,"stream":true,"tools":[{"name":"Bash",` +
	`"input_schema":{"type":"object","properties":{"command":{"type":"string"}}}}],"messages":[`

// window is four fifths of 200,000 tokens. Past it, the steps so far are dropped.
const window = 640_000

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: floor PROMPT")
	}
	request := fmt.Appendf([]byte(head), `{"role":"user","content":%s}`, quote(os.Args[1]))
	opening := len(request)
	for {
		id, input, err := ask(append(request, "]}"...))
		if err != nil {
			log.Fatal(err)
		}
		if id == "" {
			return
		}
		var call struct{ Command string }
		if err := json.Unmarshal(input, &call); err != nil {
			log.Fatal(err)
		}
		if len(request) > window {
			request = request[:opening]
		}
		output, _ := exec.Command("bash", "-c", call.Command).CombinedOutput() // A failure shows in the output.
		request = fmt.Appendf(request, `,{"role":"assistant","content":[{"type":"tool_use","id":%q,"name":"Bash","input":%s}]}`, id, input)
		request = fmt.Appendf(request, `,{"role":"user","content":[{"type":"tool_result","tool_use_id":%q,"content":%s}]}`, id, quote(string(output)))
	}
}

// ask posts a request, and returns the id and the input of the call in the reply, if it has one.
func ask(request []byte) (id string, input []byte, err error) {
	response, err := http.Post(os.Getenv("ANTHROPIC_BASE_URL")+"/v1/messages", "application/json", bytes.NewReader(request))
	if err != nil {
		return "", nil, err
	}
	defer response.Body.Close()
	lines := bufio.NewScanner(response.Body)
	for lines.Scan() {
		data, ok := bytes.CutPrefix(lines.Bytes(), []byte("data: "))
		if !ok {
			continue
		}
		var event struct {
			Block struct{ ID string } `json:"content_block"`
			Delta struct {
				Input string `json:"partial_json"`
			}
		}
		if err := json.Unmarshal(data, &event); err != nil {
			return "", nil, err
		}
		id, input = id+event.Block.ID, append(input, event.Delta.Input...)
	}
	return id, input, lines.Err()
}

func quote(text string) []byte {
	quoted, _ := json.Marshal(text) // Any string can be encoded.
	return quoted
}
