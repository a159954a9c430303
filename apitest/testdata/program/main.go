// This program is built in a module of its own, where rein's internal packages are out of reach.
package main

import (
	"context"
	"encoding/json"
	"fmt"
	"log"

	"github.com/rein/rein"
)

type sum struct {
	A int `json:"a"`
	B int `json:"b"`
}

// reply adds two numbers, and then writes down the result.
func reply(_ context.Context, request rein.ModelRequest) (rein.ModelReply, error) {
	result := rein.TextOf(request.Messages[len(request.Messages)-1].Blocks[0].Content)
	block := rein.TextBlock("Done")
	switch len(request.Messages) {
	case 1:
		block = rein.Block{Kind: rein.KindCall, Tool: "add", Input: json.RawMessage(`{"a": 19, "b": 23}`)}
	case 3:
		block = rein.Block{Kind: rein.KindCall, Tool: "Write", Input: fmt.Appendf(nil, `{"file_path": "sum.txt", "content": %q}`, result)}
	}
	return rein.ModelReply{Blocks: []rein.Block{block}}, nil
}

func main() {
	ctx := context.Background()
	session, err := rein.Open(ctx, rein.Options{
		CustomModel: &rein.CustomModel{Name: "adder", Reply: reply},
		CustomTools: []rein.Tool{rein.NewTool("add", "Adds.", func(_ context.Context, in sum) (int, error) { return in.A + in.B, nil })},
		Hooks: []rein.Hook{rein.NewHook("PreToolUse", "add", func(_ context.Context, in rein.HookInput) (rein.HookOutput, error) {
			fmt.Println("hook", in.Tool)
			return rein.HookOutput{Allow: true}, nil
		})},
		Approve: func(_ context.Context, q rein.Question) rein.Answer {
			fmt.Println("approve", q.Tool)
			return rein.Answer{Allow: true, Keep: rein.Once}
		},
	})
	if err != nil {
		log.Fatal(err)
	}
	defer session.Close()
	for e := range session.Send(ctx, "Add them up") {
		if e, ok := e.(rein.TurnEnded); ok {
			if e.Stop != rein.StopCompleted {
				log.Fatal(e.Err)
			}
			report(e.Spend[0], e.Receipt.Files[0])
		}
	}
}

func report(spend rein.Spend, file rein.FileChange) { fmt.Println(spend.Model, file.Change, file.Path) }
