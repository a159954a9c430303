package web

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/rein/rein"
	"github.com/rein/rein/internal/state/jsonfile"
)

const (
	// choicesFolder has a [keptChoices] for each session that differs from what the server's flags would make it.
	choicesFolder = "choices"
	choicesFormat = 1
)

type choices struct {
	model, effort, mode string
	// context and window are in tokens.
	context, window int
}

func choicesOf(status rein.Status) choices {
	return choices{status.Model, status.Effort, status.Mode, status.ContextTokens, status.Window}
}

// keptChoices outlast the server. As in [work], Mode is set only if it approves nothing.
type keptChoices struct {
	Format int    `json:"version"`
	Mode   string `json:"mode,omitempty"`
	Model  string `json:"model,omitempty"`
	Effort string `json:"effort,omitempty"`
}

// choose sets what had been chosen when the session was last loaded, by this server or an earlier one.
func (s *session) choose(session *rein.Session, earlier choices) (usual choices) {
	var kept keptChoices
	err := jsonfile.File{Path: s.server.recordPath(choicesFolder, s.id), Version: choicesFormat}.Read(&kept, &kept.Format)
	if err == nil && earlier.model == "" { // This server has not had it loaded.
		if earlier.model, earlier.effort = kept.Model, kept.Effort; approvesNothing(kept.Mode) {
			earlier.mode = cmp.Or(earlier.mode, kept.Mode)
		}
		if kept.Mode != "" || kept.Model != "" {
			s.saving.Lock()
			s.chosen = string(encode(kept))
			s.saving.Unlock()
		}
	}
	usual = choicesOf(session.Status())
	if earlier.mode != "" && earlier.mode != usual.mode {
		err = errors.Join(err, session.SetMode(earlier.mode))
	}
	if earlier.model != "" && earlier.model != usual.model {
		err = errors.Join(err, session.SetModel(s.server.life, earlier.model))
	}
	if earlier.model != "" && earlier.effort != usual.effort {
		err = errors.Join(err, session.SetEffort(earlier.effort))
	}
	if err != nil {
		s.notify(fmt.Sprintf("Not all that was chosen for this session holds any more: %v.", err))
	}
	return usual
}

// choicesRecord is called with mu held, if the session is open. It returns nil if there is nothing to keep.
func (s *session) choicesRecord() []byte {
	now, usual := choicesOf(s.live.session.Status()), s.live.usual
	kept := keptChoices{Format: choicesFormat}
	if now.mode != usual.mode && approvesNothing(now.mode) {
		kept.Mode = now.mode
	}
	if now.model != usual.model || now.effort != usual.effort {
		kept.Model, kept.Effort = now.model, now.effort
	}
	if isBlank := s.stored.Size == 0 && s.stored.FirstPrompt == ""; isBlank || kept.Mode == "" && kept.Model == "" {
		return nil // A blank session is gone after a restart.
	}
	return encode(kept)
}
