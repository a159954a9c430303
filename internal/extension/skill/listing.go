package skill

import (
	"fmt"
	"sort"
	"strings"

	"github.com/rein/rein/internal/clip"
	"github.com/rein/rein/internal/message"
)

// The model's listing is a reminder with a line to a skill. What changes comes
// as another, and a later process finds both in the history by their leads.
const (
	listingLead = "Skills for the Skill tool:"
	goneMark    = "(no longer available)"
	// minDescription is the length below which a description says too little.
	minDescription = 24
)

// Budget returns the bytes that a listing may take of a window: 1%, at four bytes a token.
func Budget(windowTokens int) int { return max(windowTokens/25, 2000) }

// An entry is a skill as it is listed.
type entry struct{ name, description string }

func (e entry) String() string {
	if e.description == "" {
		return "- " + e.name
	}
	return "- " + e.name + ": " + e.description
}

// fit lists skills within a budget. The longest descriptions are cut first, then
// all go, and at last the names of the later skills.
func fit(offered []*Skill, budget int) []entry {
	size := func(s *Skill, limit int) int {
		if s.NameOnly || limit == 0 {
			return len("- \n") + len(s.Name)
		}
		return len("- : \n") + len(s.Name) + min(len(s.Description), limit)
	}
	limit := sort.Search(4*maxDescriptionChars+1, func(limit int) bool {
		total := 0
		for _, s := range offered {
			total += size(s, limit)
		}
		return total > budget
	}) - 1
	if limit < minDescription {
		limit = 0
	}
	var entries []entry
	for _, s := range offered {
		if budget -= size(s, limit); budget < 0 {
			break
		}
		e := entry{name: s.Name}
		if !s.NameOnly && limit > 0 {
			e.description = clip.Short(s.Description, limit)
		}
		entries = append(entries, e)
	}
	return entries
}

// A listing is what the model has been told: descriptions by name.
type listing map[string]string

// update returns the reminder that brings the listing up to date, if it is not.
// A description that has only been cut at another place is no news.
func (told listing) update(offered []*Skill, budget int) []message.Block {
	var lines []string
	entries := fit(offered, budget)
	for i, e := range entries {
		old, known := told[e.name]
		stem, isCut := strings.CutSuffix(old, "…")
		if now := message.Defuse(offered[i].Description); known && (old == now || old == message.Defuse(e.description) || isCut && strings.HasPrefix(now, stem)) {
			continue
		}
		told[e.name], lines = message.Defuse(e.description), append(lines, e.String())
	}
	if left := len(offered) - len(entries); left > 0 && lines != nil {
		lines = append(lines, fmt.Sprintf("%d more are not listed. To search them all, call Skill with a keyword as the name.", left))
	}
	lines = append(lines, told.withdraw(offered)...)
	if lines == nil {
		return nil
	}
	return []message.Block{message.Reminder(listingLead + "\n" + strings.Join(lines, "\n"))}
}

func (told listing) withdraw(offered []*Skill) (lines []string) {
	still := make(map[string]bool, len(offered))
	for _, s := range offered {
		still[s.Name] = true
	}
	for name := range told {
		if !still[name] {
			delete(told, name)
			lines = append(lines, entry{name, goneMark}.String())
		}
	}
	sort.Strings(lines)
	return lines
}

// read takes in a block of the history, if it is a listing.
func (told listing) read(block message.Block) {
	if _, text, _ := strings.Cut(block.Text, "\n"); !message.IsReminder(block) || !strings.HasPrefix(text, listingLead) {
		return
	}
	for line := range strings.SplitSeq(block.Text, "\n") {
		if line, ok := strings.CutPrefix(line, "- "); ok {
			name, description, _ := strings.Cut(line, ": ")
			if told[name] = description; description == goneMark {
				delete(told, name)
			}
		}
	}
}
