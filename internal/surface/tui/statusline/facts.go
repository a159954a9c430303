package statusline

import (
	"cmp"
	"encoding/json"
	"time"

	"github.com/rein/rein/internal/message"
	"github.com/rein/rein/internal/version"
)

// Facts are what the command is told about the session.
type Facts struct {
	// Dir is the current folder, and Root the project's.
	SessionID, Transcript, Dir, Root string
	AddedDirs                        []string
	Model, Mode, OutputStyle         string
	CostUSD                          float64
	Duration, APIDuration            time.Duration
	LinesAdded, LinesRemoved         int
	// Total is the usage of the session, and Last that of the latest request.
	Total, Last message.Usage
	// ContextTokens of the model's Window are in use. Columns and Lines are the terminal's size.
	ContextTokens, Window, Columns, Lines int
}

// encode returns the line of JSON that Claude Code gives its command. What is not known yet is null.
func (f Facts) encode() ([]byte, error) {
	type object = map[string]any
	var used, remaining, current any
	if f.Window > 0 {
		percent := min((100*f.ContextTokens+f.Window/2)/f.Window, 100)
		used, remaining = percent, 100-percent
	}
	if f.Last != (message.Usage{}) {
		current = f.Last
	}
	data, err := json.Marshal(object{
		"session_id":      f.SessionID,
		"transcript_path": f.Transcript,
		"cwd":             f.Dir,
		"version":         version.String(),
		"permission_mode": f.Mode,
		"model":           object{"id": f.Model, "display_name": f.Model},
		"workspace":       object{"current_dir": f.Dir, "project_dir": f.Root, "added_dirs": append([]string{}, f.AddedDirs...)},
		"output_style":    object{"name": cmp.Or(f.OutputStyle, "default")},
		"cost": object{
			"total_cost_usd":        f.CostUSD,
			"total_duration_ms":     f.Duration.Milliseconds(),
			"total_api_duration_ms": f.APIDuration.Milliseconds(),
			"total_lines_added":     f.LinesAdded,
			"total_lines_removed":   f.LinesRemoved,
		},
		"context_window": object{
			"total_input_tokens":   f.Total.Prompt(),
			"total_output_tokens":  f.Total.Output,
			"context_window_size":  f.Window,
			"used_percentage":      used,
			"remaining_percentage": remaining,
			"current_usage":        current,
		},
		"exceeds_200k_tokens": f.ContextTokens > 200_000,
	})
	return append(data, '\n'), err
}
