package rein_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strings"

	"github.com/rein/rein"
)

// The examples run in a scratch project and home, on a model that follows a
// script. Without Env and CustomModel, a session has the user's own.
func Example() {
	ctx := context.Background()
	project, home, cleanUp := scratch()
	defer cleanUp()

	session, err := rein.Open(ctx, rein.Options{
		Dir: project, Env: []string{"HOME=" + home},
		CustomModel:  callOnce("Write", `{"file_path": "hello.txt", "content": "Hello\n"}`),
		AllowedTools: []string{"Edit"},
	})
	if err != nil {
		log.Panic(err)
	}
	defer session.Close()

	for e := range session.Send(ctx, "Write a greeting") {
		switch e := e.(type) {
		case rein.CallDecided:
			fmt.Println(e.Tool, "allowed:", e.Allowed)
		case rein.TurnEnded:
			fmt.Println(e.Stop, e.Receipt.Files)
		}
	}
	// Output:
	// Write allowed: true
	// completed [{hello.txt created 1 0}]
}

func ExampleNewTool() {
	type query struct {
		Order int  `json:"order" jsonschema:"the order's number"`
		Full  bool `json:"full,omitempty" jsonschema:"list the items too"`
	}
	type status struct {
		Order   int  `json:"order"`
		Shipped bool `json:"shipped"`
	}
	lookUp := rein.NewTool("order_status", "Says whether an order has shipped.", func(_ context.Context, in query) (status, error) {
		return status{Order: in.Order, Shipped: true}, nil
	})
	lookUp.ReadOnly = true

	fmt.Println(answer(rein.Options{CustomTools: []rein.Tool{lookUp}, CustomModel: callOnce("order_status", `{"order": 42}`)}))
	// Output: {"order":42,"shipped":true}
}

func ExampleOptions_approve() {
	approve := func(_ context.Context, q rein.Question) rein.Answer {
		fmt.Println("asked about:", q.Summary)
		return rein.Answer{Allow: q.Tool == "Bash" && q.Summary == "go test ./...", Reason: "only the tests may run"}
	}

	result := answer(rein.Options{Approve: approve, CustomModel: callOnce("Bash", `{"command": "make deploy"}`)})
	fmt.Println(strings.SplitAfter(result, ".")[0])
	// Output:
	// asked about: make deploy
	// Permission to use Bash was denied: the user refused it, saying: only the tests may run.
}

func ExampleNewHook() {
	guard := rein.NewHook("PreToolUse", "Edit|Write", func(_ context.Context, in rein.HookInput) (out rein.HookOutput, err error) {
		var edit struct {
			Path string `json:"file_path"`
		}
		if err = json.Unmarshal(in.Input, &edit); strings.HasSuffix(edit.Path, ".pb.go") {
			out.Block = "that file is generated"
		}
		return out, err // An error refuses the call too.
	})

	result := answer(rein.Options{Hooks: []rein.Hook{guard}, PermissionMode: "acceptEdits",
		CustomModel: callOnce("Write", `{"file_path": "api.pb.go", "content": ""}`)})
	fmt.Println(strings.Contains(result, "that file is generated"))
	// Output: true
}

func ExampleCustomModel() {
	ctx := context.Background()
	project, home, cleanUp := scratch()
	defer cleanUp()

	parrot := &rein.CustomModel{Name: "parrot", Window: 32_000, Price: &rein.Price{Input: 1, Output: 5}}
	parrot.Reply = func(_ context.Context, request rein.ModelRequest) (rein.ModelReply, error) {
		said := request.Messages[len(request.Messages)-1].Blocks
		for word := range strings.SplitAfterSeq(said[len(said)-1].Text, " ") {
			request.Stream(rein.TextBlock(word)) // Or return the whole text in Blocks.
		}
		return rein.ModelReply{Usage: rein.Usage{Input: 3000, Output: 200}}, nil
	}
	session, err := rein.Open(ctx, rein.Options{Dir: project, Env: []string{"HOME=" + home}, CustomModel: parrot})
	if err != nil {
		log.Panic(err)
	}
	defer session.Close()

	for e := range session.Send(ctx, "Pieces of eight") {
		switch e := e.(type) {
		case rein.Delta:
			fmt.Printf("%q\n", e.Text)
		case rein.TurnEnded:
			fmt.Printf("%s ($%.3f)\n", e.Text, e.CostUSD())
		}
	}
	// Output:
	// "Pieces "
	// "of "
	// "eight"
	// Pieces of eight ($0.004)
}

func ExampleOpen_resume() {
	ctx := context.Background()
	project, home, cleanUp := scratch()
	defer cleanUp()
	counter := &rein.CustomModel{Name: "counter", Reply: func(_ context.Context, request rein.ModelRequest) (rein.ModelReply, error) {
		return rein.ModelReply{Blocks: []rein.Block{rein.TextBlock(fmt.Sprint("messages so far: ", len(request.Messages)))}}, nil
	}}

	options := rein.Options{Dir: project, Env: []string{"HOME=" + home}, CustomModel: counter}
	for range 2 {
		session, err := rein.Open(ctx, options)
		if err != nil {
			log.Panic(err)
		}
		for e := range session.Send(ctx, "Count") {
			if e, ok := e.(rein.TurnEnded); ok {
				fmt.Println(e.Text)
			}
		}
		if err := session.Close(); err != nil {
			log.Panic(err)
		}
		options.Resume = session.ID()
	}
	// Output:
	// messages so far: 1
	// messages so far: 3
}

func ExampleSession_Rewind() {
	ctx := context.Background()
	project, home, cleanUp := scratch()
	defer cleanUp()
	session, err := rein.Open(ctx, rein.Options{Dir: project, Env: []string{"HOME=" + home}, PermissionMode: "acceptEdits",
		CustomModel: callOnce("Write", `{"file_path": "draft.txt", "content": "A first try\n"}`)})
	if err != nil {
		log.Panic(err)
	}
	defer session.Close()
	for e := range session.Send(ctx, "Write a draft") {
		if e, ok := e.(rein.TurnEnded); ok && e.Err != nil {
			log.Panic(e.Err)
		}
	}

	report, err := session.Rewind(ctx, rein.RewindRequest{})
	if err != nil {
		log.Panic(err)
	}
	_, err = os.Stat(filepath.Join(project, "draft.txt"))
	fmt.Printf("undid %q; the file is gone: %t\n", report.Prompt.Text, errors.Is(err, os.ErrNotExist))
	// Output: undid "Write a draft"; the file is gone: true
}

// scratch returns an empty project and home.
func scratch() (project, home string, cleanUp func()) {
	project, projectErr := os.MkdirTemp("", "project")
	home, homeErr := os.MkdirTemp("", "home")
	if err := errors.Join(projectErr, homeErr); err != nil {
		log.Panic(err)
	}
	return project, home, func() { os.RemoveAll(project); os.RemoveAll(home) }
}

// callOnce returns a model that makes one call, and then answers with its result.
func callOnce(tool, input string) *rein.CustomModel {
	return &rein.CustomModel{Name: "script", Reply: func(_ context.Context, request rein.ModelRequest) (rein.ModelReply, error) {
		reply := rein.Block{Kind: rein.KindCall, Tool: tool, Input: json.RawMessage(input)}
		if first := request.Messages[len(request.Messages)-1].Blocks[0]; first.Kind == rein.KindResult {
			reply = rein.TextBlock(rein.TextOf(first.Content))
		}
		return rein.ModelReply{Blocks: []rein.Block{reply}}, nil
	}}
}

// answer runs one turn in a scratch project and home, and returns the model's last words.
func answer(options rein.Options) (text string) {
	ctx := context.Background()
	project, home, cleanUp := scratch()
	defer cleanUp()
	options.Dir, options.Env = project, []string{"HOME=" + home}
	session, err := rein.Open(ctx, options)
	if err != nil {
		log.Panic(err)
	}
	defer session.Close()
	for e := range session.Send(ctx, "Go") {
		if e, ok := e.(rein.TurnEnded); ok {
			text = e.Text
		}
	}
	return text
}
