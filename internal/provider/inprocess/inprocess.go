// Package inprocess makes a model of a function in the same program.
package inprocess

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"strings"

	"github.com/rein/rein/internal/message"
	"github.com/rein/rein/internal/provider"
)

// A Client answers a request. It may stream the first pieces of its reply.
type Client func(ctx context.Context, request *provider.Request, stream func(message.Block)) (Reply, error)

// A Reply holds what was not streamed. Its stop reason and usage may be zero.
type Reply struct {
	Blocks     []message.Block
	StopReason string
	Usage      message.Usage
}

// Stream implements [provider.Client]. A function that outstays ctx is not waited for.
func (c Client) Stream(ctx context.Context, request *provider.Request) iter.Seq2[provider.Chunk, error] {
	return provider.Chunks(func(emit func(...provider.Chunk) bool) error {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		var reply Reply
		pieces, ended := make(chan message.Block), make(chan error, 1)
		go func() {
			var err error
			reply, err = c(ctx, request, func(piece message.Block) {
				select {
				case pieces <- piece:
				case <-ctx.Done():
				}
			})
			ended <- err
		}()
		w := &writer{emit: emit}
		for {
			select {
			case piece := <-pieces:
				if err := w.add(piece); err != nil || w.unwanted {
					return err
				}
			case err := <-ended:
				if err != nil {
					return err
				}
				return w.end(request, reply)
			case <-ctx.Done():
				return ctx.Err()
			}
		}
	})
}

// A writer turns pieces into chunks.
type writer struct {
	emit              func(...provider.Chunk) bool
	started, unwanted bool
	// open is the kind of the block whose text is growing, or empty.
	open   message.Kind
	text   strings.Builder
	blocks []message.Block
}

func (w *writer) send(chunks ...provider.Chunk) {
	if !w.started {
		w.started = true
		w.emit(provider.Chunk{Kind: provider.Start})
	}
	for _, chunk := range chunks {
		if chunk.Kind == provider.BlockEnd {
			w.blocks = append(w.blocks, chunk.Block)
		}
	}
	w.unwanted = !w.emit(chunks...)
}

func (w *writer) add(piece message.Block) error {
	if piece.Kind != w.open {
		w.closeBlock("")
	}
	switch piece.Kind {
	case message.KindText, message.KindThinking:
		w.grow(piece)
	case message.KindCall:
		w.send(provider.WholeBlock(provider.EndCall(piece.CallID, piece.Tool, piece.Input))...)
	case message.KindRedactedThinking:
		w.send(provider.WholeBlock(provider.Chunk{Kind: provider.BlockEnd, Block: message.Block{Kind: piece.Kind, Signature: piece.Signature}})...)
	default:
		return &provider.Error{Class: provider.Invalid, Message: fmt.Sprintf("the model's reply has a block of the kind %.80q", piece.Kind),
			Advice: "A reply holds text, thinking and calls."}
	}
	return nil
}

func (w *writer) grow(piece message.Block) {
	if piece.Text == "" && piece.Signature == "" {
		w.send(provider.Chunk{Kind: provider.Progress})
		return
	}
	if w.open == "" {
		w.open = piece.Kind
		w.send(provider.Chunk{Kind: provider.BlockStart, Block: message.Block{Kind: piece.Kind}})
	}
	w.text.WriteString(piece.Text)
	w.send(provider.Chunk{Kind: provider.Delta, Text: piece.Text})
	if piece.Signature != "" {
		w.closeBlock(piece.Signature)
	}
}

func (w *writer) closeBlock(signature string) {
	if w.open == "" {
		return
	}
	block := message.Block{Kind: w.open, Text: strings.ToValidUTF8(w.text.String(), "\uFFFD"), Signature: signature}
	w.open = ""
	w.text.Reset()
	w.send(provider.Chunk{Kind: provider.BlockEnd, Block: block})
}

func (w *writer) end(request *provider.Request, reply Reply) error {
	for _, block := range reply.Blocks {
		if err := w.add(block); err != nil {
			return err
		}
	}
	w.closeBlock("")
	for _, block := range w.blocks {
		if block.Kind == message.KindCall {
			reply.StopReason = cmp.Or(reply.StopReason, provider.StopToolUse)
		}
	}
	if reply.Usage == (message.Usage{}) { // Or a budget would never be reached.
		reply.Usage = message.Usage{Input: request.EstimateTokens(), Output: message.EstimateTokens(w.blocks)}
	}
	w.send(provider.Chunk{Kind: provider.End, StopReason: cmp.Or(reply.StopReason, provider.StopEndTurn), Usage: reply.Usage})
	return nil
}
