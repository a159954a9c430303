package acp

import (
	"cmp"
	"slices"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/rein/rein"
	"github.com/rein/rein/internal/safety/permission"
)

// The ids of the configuration options, and the value that leaves the effort to the model.
const (
	modeOption    = "mode"
	modelOption   = "model"
	effortOption  = "effort"
	defaultEffort = "default"
)

// controls are what the user can choose. Options has it all; the rest is for older clients.
type controls struct {
	Options []sdk.SessionConfigOption `json:"configOptions"`
	Modes   sdk.SessionModeState      `json:"modes"`
	Models  struct {
		Current   string  `json:"currentModelId"`
		Available []model `json:"availableModels"`
	} `json:"models"`
}

type model struct {
	ID   string `json:"modelId"`
	Name string `json:"name"`
}

// controlsOf shows the model in use under an alias, if that stands for it.
func controlsOf(status rein.Status, choices []rein.ModelChoice, alias string) (c controls) {
	var modes, models, efforts sdk.SessionConfigSelectOptionsUngrouped
	c.Modes.CurrentModeId = sdk.SessionModeId(status.Mode)
	for _, id := range including(status.Modes, status.Mode) {
		name, description := describeMode(id)
		c.Modes.AvailableModes = append(c.Modes.AvailableModes, sdk.SessionMode{Id: sdk.SessionModeId(id), Name: name, Description: &description})
		modes = append(modes, sdk.SessionConfigSelectOption{Value: sdk.SessionConfigValueId(id), Name: name, Description: &description})
	}

	var current rein.ModelChoice
	for _, choice := range choices {
		if choice.Model == status.Model && (current.Name == "" || choice.Name == alias || choice.Name == choice.Model && current.Name != alias) {
			current = choice
		}
		name := choice.Name
		if choice.Model != name {
			name += " (" + choice.Model + ")"
		}
		c.Models.Available = append(c.Models.Available, model{choice.Name, name})
		models = append(models, sdk.SessionConfigSelectOption{Value: sdk.SessionConfigValueId(choice.Name), Name: name})
	}
	c.Models.Current = current.Name
	c.Options = []sdk.SessionConfigOption{
		selector(modeOption, "Mode", sdk.SessionConfigOptionCategoryMode, status.Mode, modes),
		selector(modelOption, "Model", sdk.SessionConfigOptionCategoryModel, current.Name, models),
	}

	if effort := cmp.Or(status.Effort, defaultEffort); len(current.Efforts) > 0 {
		for _, level := range including(append([]string{defaultEffort}, current.Efforts...), effort) {
			efforts = append(efforts, sdk.SessionConfigSelectOption{Value: sdk.SessionConfigValueId(level), Name: level})
		}
		c.Options = append(c.Options, selector(effortOption, "Effort", sdk.SessionConfigOptionCategoryThoughtLevel, effort, efforts))
	}
	return c
}

func including(values []string, value string) []string {
	if slices.Contains(values, value) {
		return values
	}
	return append(values, value)
}

func selector(id sdk.SessionConfigId, name string, category sdk.SessionConfigOptionCategory, current string, values sdk.SessionConfigSelectOptionsUngrouped) sdk.SessionConfigOption {
	return sdk.SessionConfigOption{Select: &sdk.SessionConfigOptionSelect{Id: id, Name: name, Category: &category,
		CurrentValue: sdk.SessionConfigValueId(current), Options: sdk.SessionConfigSelectOptions{Ungrouped: &values}}}
}

func describeMode(mode string) (name, description string) {
	switch permission.Mode(mode) {
	case permission.Default:
		return "Ask", "Ask before edits and commands"
	case permission.AcceptEdits:
		return "Accept edits", "Edit the project unasked, and ask before commands"
	case permission.Plan:
		return "Plan", "Change nothing until you approve a plan"
	case permission.Auto:
		return "Auto", "Have a model judge what would be asked"
	case permission.DontAsk:
		return "Don't ask", "Refuse what would be asked"
	case permission.Bypass:
		return "Bypass permissions", "Run all that is not denied"
	}
	return mode, ""
}

func (s *server) setMode(r request, p sdk.SetSessionModeRequest) (sdk.SetSessionModeResponse, error) {
	_, err := s.choose(r, p.SessionId, modeOption, string(p.ModeId))
	return sdk.SetSessionModeResponse{}, err
}

type setModelRequest struct {
	SessionID sdk.SessionId `json:"sessionId"`
	ModelID   string        `json:"modelId"`
}

func (s *server) setModel(r request, p setModelRequest) (struct{}, error) {
	_, err := s.choose(r, p.SessionID, modelOption, p.ModelID)
	return struct{}{}, err
}

func (s *server) setOption(r request, p sdk.SetSessionConfigOptionRequest) (none sdk.SetSessionConfigOptionResponse, _ error) {
	if p.ValueId == nil {
		return none, invalid("the value of an option must be a string")
	}
	session, err := s.choose(r, p.ValueId.SessionId, p.ValueId.ConfigId, string(p.ValueId.Value))
	if err != nil {
		return none, err
	}
	return sdk.SetSessionConfigOptionResponse{ConfigOptions: session.state.controls(session.core.Load()).Options}, nil
}

// choose sets an option, which also holds for a turn that is running.
func (s *server) choose(r request, id sdk.SessionId, option sdk.SessionConfigId, value string) (*session, error) {
	session, err := s.session(id)
	if err != nil {
		return nil, err
	}
	switch core := session.core.Load(); {
	case value == "":
		return nil, invalid("give a value for the %.80s", option)
	case option == modeOption:
		err = core.SetMode(value)
	case option == modelOption:
		err = core.SetModel(r, value)
	case option == effortOption && value == defaultEffort:
		err = core.SetEffort("")
	case option == effortOption:
		err = core.SetEffort(value)
	default:
		return nil, invalid("there is no option %.80q: choose %s, %s or %s", option, modeOption, modelOption, effortOption)
	}
	if err != nil {
		return nil, invalid("%v", err)
	}
	if r.letPass(); option == modelOption {
		session.state.setAlias(value)
	}
	session.refresh()
	return session, nil
}
