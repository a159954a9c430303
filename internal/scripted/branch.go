package scripted

import (
	"slices"
	"strings"
)

// A Branch is the script of a conversation beside the main one, such as a subagent's.
type Branch struct {
	model    *Model
	marker   string
	script   []Reply
	requests []*Request
}

// Branch serves replies in order to the requests in which a user's text starts with marker.
// Of several that fit, the one that was added last does.
func (m *Model) Branch(marker string, script ...Reply) *Branch {
	m.mu.Lock()
	defer m.mu.Unlock()
	b := &Branch{model: m, marker: marker, script: script}
	m.branches = append(m.branches, b)
	return b
}

// Requests returns the branch's requests so far, which are not among the model's.
func (b *Branch) Requests() []*Request {
	b.model.mu.Lock()
	defer b.model.mu.Unlock()
	return slices.Clone(b.requests)
}

// scriptFor is called with mu held.
func (m *Model) scriptFor(request *Request) (script *[]Reply, requests *[]*Request) {
	for _, b := range slices.Backward(m.branches) {
		for _, message := range request.Messages {
			if message.Role == "user" && slices.ContainsFunc(message.Content, func(block Block) bool { return strings.HasPrefix(block.Text, b.marker) }) {
				return &b.script, &b.requests
			}
		}
	}
	return &m.script, &m.requests
}
