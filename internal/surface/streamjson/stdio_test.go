package streamjson

import (
	"bytes"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/rein/rein/internal/textfile"
)

// The reader must agree with a plain split of the decoded text, however the input arrives.
func FuzzReadLines(f *testing.F) {
	f.Add("\uFEFF{}\r\n\n last", uint16(6))
	f.Add("\uFEFF{}", uint16(4))
	f.Add("\xff\xfe{\x00}\x00\n\x00", uint16(2))
	f.Add("1234\n12345\n1", uint16(4))
	f.Add(strings.Repeat("x", 65535)+"\ny", uint16(65535))
	f.Fuzz(func(t *testing.T, input string, limit uint16) {
		var want, got []string
		var wantErr string
		text, _ := io.ReadAll(textfile.NewReader(strings.NewReader(input))) // Neither reader can fail.
		for i, line := range strings.Split(string(text), "\n") {
			if len(line) > int(limit) {
				wantErr = fmt.Sprintf("line %d of the input: it is longer", i+1)
				break
			}
			if line = strings.TrimSpace(line); line != "" {
				want = append(want, line)
			}
		}
		var kept [][]byte
		err := readLines(iotest.DataErrReader(iotest.HalfReader(strings.NewReader(input))), int(limit), func(_ int, line []byte) error {
			kept = append(kept, line)
			return nil
		})
		for _, line := range kept {
			got = append(got, string(line))
		}
		if !slices.Equal(got, want) || (err == nil) != (wantErr == "") || err != nil && !strings.HasPrefix(err.Error(), wantErr) {
			t.Errorf("got %q and %v, want %q and %q", got, err, want, wantErr)
		}
	})
}

// A prompt that is taken can be sent, or says why not, and its echo is one line.
func FuzzParse(f *testing.F) {
	f.Add([]byte(promptExample))
	f.Add([]byte(`{"type":"user","priority":"now","pasted_content":["a",[{"type":"text"}]],"message":{"content":[{"type":"image","source":{"type":"base64","media_type":"image/gif","data":"R0lGODlh"}}]}}`))
	f.Add([]byte(`{"type":"control_request","request_id":1,"request":null}`))
	f.Add([]byte(`{"type":["control_response"],"response":{"error":{}}}`))
	f.Fuzz(func(t *testing.T, line []byte) {
		if err := New(Config{}).Receive(line); err != nil {
			return
		}
		p, err := parsePrompt(line)
		if err != nil {
			return
		}
		if p.fault == nil && strings.TrimSpace(p.input.Text) == "" && p.input.Attachments == nil {
			t.Error("an empty prompt has no fault")
		}
		if echo, err := Encode(p.content); err != nil || bytes.Count(echo, []byte("\n")) != 1 {
			t.Errorf("the echo is %q, %v", echo, err)
		}
	})
}
