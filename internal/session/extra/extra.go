// Package extra holds the options of a session that are no part of the Go API.
package extra

import (
	"github.com/rein/rein/internal/core/remote"
	"github.com/rein/rein/internal/extension/mcp/serve"
	"github.com/rein/rein/internal/link"
	"github.com/rein/rein/internal/provider/llama"
	"github.com/rein/rein/internal/session/hosted"
	"github.com/rein/rein/internal/setup"
)

// Options are for rein's own commands. Of Toolbox, Home and Lead, at most one may be set.
type Options struct {
	// Toolbox is filled in by a session that has no model, and is good only for closing.
	Toolbox *serve.Toolbox
	// Home makes the session the far end of a remote agent.
	Home *remote.Link
	// Lead makes it a teammate that works as its lead orders, whatever the other options say.
	Lead *link.Line
	// Local, unless nil, holds the servers of local models that sessions share.
	Local *llama.Servers
	// Loaded, unless nil, spares reading the setup again, if it still is the one that the options ask for.
	Loaded *setup.Setup
	// Hosted, unless nil, is filled in by the session as it opens.
	Hosted *hosted.Session
	// Applied is the JSON of the settings that a host has applied in an earlier session.
	Applied string
}

// A Slot holds them, embedded in rein.Options. It exports nothing, so only [Of] reaches into it.
type Slot struct{ options Options }

func (s *Slot) extra() *Options { return &s.options }

// Of returns the extra options within a *rein.Options, to read or to set.
func Of(options interface{ extra() *Options }) *Options { return options.extra() }
