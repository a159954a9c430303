package rein

import "embed"

//go:embed README.md docs/*.md
var manualPages embed.FS

// AgentTypes lists the kinds of subagent. It may be called from any goroutine.
func (s *Session) AgentTypes() (types []AgentType) {
	for _, d := range s.role.Catalog.Current().Definitions {
		types = append(types, AgentType{Name: d.Name, Description: d.Description, Model: d.Model})
	}
	return types
}
