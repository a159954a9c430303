package message

import (
	"encoding/json"
	"slices"
	"strings"
)

// ToolReference returns the block with which a result loads a deferred tool.
func ToolReference(name string) Block {
	raw, _ := json.Marshal(map[string]string{"type": string(KindToolReference), "tool_name": name}) // Cannot fail.
	return Block{Kind: KindToolReference, Tool: name, Raw: raw}
}

const keptLead = "These tools stay loaded: "

// KeepLoaded returns the text with which a summary starts, so that some tools stay loaded.
func KeepLoaded(names []string) string {
	if len(names) == 0 {
		return ""
	}
	return keptLead + strings.Join(names, " ") + "\n\n"
}

// KeptTools returns the tools that a history's summary keeps loaded. No reference stands for them.
func KeptTools(history []*Message) []string {
	if len(history) == 0 || history[0].Origin != Summary || len(history[0].Blocks) == 0 {
		return nil
	}
	text, ok := strings.CutPrefix(history[0].Blocks[0].Text, keptLead)
	if !ok {
		return nil
	}
	line, _, _ := strings.Cut(text, "\n")
	return strings.Fields(line)
}

// LoadedTools returns the tools that a history has loaded, in that order, and
// the place of the message that loaded the last. They follow from the history
// alone, so a resumed session offers the same ones.
func LoadedTools(history []*Message) (names []string, lastAt int) {
	names = KeptTools(history)
	for at, m := range history {
		if !m.outline().loadsTools {
			continue
		}
		eachReference(m.Blocks, func(tool string) {
			if !slices.Contains(names, tool) {
				names, lastAt = append(names, tool), at
			}
		})
	}
	return names, lastAt
}

func eachReference(blocks []Block, visit func(tool string)) {
	for _, result := range blocks {
		for _, b := range result.Content {
			if b.Kind == KindToolReference {
				visit(b.Tool)
			}
		}
	}
}

// fitReferences turns into text the references that the target cannot follow.
// Where it follows none, loading a tool changes the prefix, which voids the thinking so far.
func fitReferences(history []*Message, target Target) []*Message {
	names, lastAt := LoadedTools(history)
	if names == nil {
		return history
	}
	history = replaceBlocks(history, func(b Block) (Block, bool) {
		if b.Kind != KindToolReference || slices.Contains(target.References, b.Tool) {
			return b, false
		}
		return Text("Loaded: " + b.Tool), true
	})
	if target.References != nil {
		return history
	}
	return append(withoutThinking(history[:lastAt]), history[lastAt:]...)
}
