package message

import (
	"encoding/json"
	"flag"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/rein/rein/internal/scripted"
)

func drawBlock(t *rapid.T) Block {
	id := rapid.SampledFrom([]string{"a", "b", "c", ""}).Draw(t, "id")
	plain := []Block{Text("words"), Text(" "), Text(""), image("AAAA"), {Kind: KindDocument, MediaType: "application/pdf", Base64: "AAAA"},
		thought("sig"), thought(""), {Kind: KindRedactedThinking, Signature: "data"}, {Kind: "novel", Raw: json.RawMessage(`{"type":"novel"}`)}, {}}
	switch rapid.IntRange(0, 2).Draw(t, "kind") {
	case 0:
		return Block{Kind: KindCall, CallID: id, Tool: rapid.SampledFrom([]string{"Read", "", "functions.Read", strings.Repeat("é", 70)}).Draw(t, "tool"),
			Input: json.RawMessage(rapid.SampledFrom([]string{`{"a":1}`, `[]`, `null`, ``}).Draw(t, "input"))}
	case 1:
		return Block{Kind: KindResult, CallID: id, IsError: rapid.Bool().Draw(t, "isError"), Content: rapid.SliceOfN(rapid.SampledFrom(plain), 0, 3).Draw(t, "content")}
	}
	return rapid.SampledFrom(plain).Draw(t, "block")
}

func drawMessage(t *rapid.T) *Message {
	blocks := rapid.SliceOfN(rapid.Custom(drawBlock), 0, 4).Draw(t, "blocks")
	switch rapid.IntRange(0, 3).Draw(t, "speaker") {
	case 0:
		return from("own", blocks...)
	case 1:
		return from("other", append(blocks, call("functions.Read:0"))[:rapid.IntRange(0, len(blocks)+1).Draw(t, "length")]...)
	}
	return user(blocks...)
}

func fixSeed() {
	if seed := flag.Lookup("rapid.seed").Value; seed.String() == "0" {
		_ = seed.Set("1")
	}
}

func TestARepairerGivesWhatAFreshOneDoes(t *testing.T) {
	fixSeed()
	rapid.Check(t, func(t *rapid.T) {
		var repairer Repairer
		var history, earlier []*Message
		target, sent := Target{Model: "own"}, encode(nil)
		for range 12 {
			switch rapid.IntRange(0, 9).Draw(t, "change") {
			case 0:
				history = history[:rapid.IntRange(0, len(history)).Draw(t, "kept")]
			case 1:
				target = Target{Model: rapid.SampledFrom([]string{"own", "other"}).Draw(t, "model"),
					UnsignedThinking: rapid.Bool().Draw(t, "unsigned"), NoImages: rapid.Bool().Draw(t, "noImages")}
			case 2:
				if len(history) > 0 {
					history[rapid.IntRange(0, len(history)-1).Draw(t, "at")] = drawMessage(t)
				}
			default:
				history = append(history, drawMessage(t))
			}
			repaired := repairer.Repair(history, target)
			if got, want := encode(repaired), encode(new(Repairer).Repair(history, target)); got != want {
				t.Fatalf("got\n%s\nwant\n%s", got, want)
			}
			if encode(earlier) != sent {
				t.Fatal("an earlier result was changed")
			}
			earlier, sent = repaired, encode(repaired)
		}
	})
}

func TestAnyHistoryIsRepaired(t *testing.T) {
	fixSeed()
	histories := rapid.SliceOfN(rapid.Custom(drawMessage), 0, 10)
	rapid.Check(t, func(t *rapid.T) {
		target := Target{Model: "own", NoImages: rapid.Bool().Draw(t, "noImages"), NoDocuments: rapid.Bool().Draw(t, "noDocuments")}
		history := append(histories.Draw(t, "history"), user(Text("Go on.")))
		stored := encode(history)
		var repairer Repairer
		repaired := repairer.Repair(history, target)
		sent := encode(repaired)
		if fault := scripted.Check([]byte(sent)); fault != "" {
			t.Fatalf("%s in %s", fault, sent)
		}
		if encode(history) != stored {
			t.Fatal("the input was changed")
		}
		if again := encode(new(Repairer).Repair(repaired, target)); again != sent {
			t.Fatalf("a second repair changed\n%s\nto\n%s", sent, again)
		}
		longer := repairer.Repair(slices.Concat(history, []*Message{from("own", Text("Yes."))}, histories.Draw(t, "more")), target)
		if prefix := encode(longer[:len(repaired)]); prefix != sent {
			t.Fatalf("a longer history changed\n%s\nto\n%s", sent, prefix)
		}
	})
}
