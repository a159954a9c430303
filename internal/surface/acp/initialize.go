package acp

import (
	sdk "github.com/coder/acp-go-sdk"

	"github.com/rein/rein/internal/setup"
	"github.com/rein/rein/internal/version"
)

// LoginFlag is what a client adds to the command line to have a key stored.
const LoginFlag = "login"

const (
	keyMethod   = "api-key"
	loginMethod = "login"
)

func (s *server) initialize(_ request, p sdk.InitializeRequest) (sdk.InitializeResponse, error) {
	s.mu.Lock()
	s.client = p.ClientCapabilities
	s.mu.Unlock()
	methods := []sdk.AuthMethod{{Agent: &sdk.AuthMethodAgent{Id: keyMethod, Name: "Use the key that is set",
		Description: new("Set your provider's key in rein's environment, or run `rein auth login` in a terminal.")}}}
	if p.ClientCapabilities.Auth.Terminal {
		methods = append(methods, sdk.AuthMethod{Terminal: &sdk.AuthMethodTerminalInline{Id: loginMethod, Name: "Store an Anthropic API key", Args: []string{"--" + LoginFlag}}})
	}
	return sdk.InitializeResponse{
		ProtocolVersion: sdk.ProtocolVersionNumber,
		AgentInfo:       &sdk.Implementation{Name: "rein", Version: version.String()},
		AuthMethods:     methods,
		AgentCapabilities: sdk.AgentCapabilities{
			LoadSession:        true,
			McpCapabilities:    sdk.McpCapabilities{Http: true, Sse: true},
			PromptCapabilities: sdk.PromptCapabilities{Image: true, EmbeddedContext: true},
			SessionCapabilities: sdk.SessionCapabilities{List: &sdk.SessionListCapabilities{}, Resume: &sdk.SessionResumeCapabilities{},
				Close: &sdk.SessionCloseCapabilities{}, AdditionalDirectories: &sdk.SessionAdditionalDirectoriesCapabilities{}},
		},
	}, nil
}

// authenticate looks again for a model and its key. No key passes through the protocol.
func (s *server) authenticate(r request, p sdk.AuthenticateRequest) (none sdk.AuthenticateResponse, _ error) {
	r.letPass()
	if p.MethodId != keyMethod && p.MethodId != loginMethod {
		return none, invalid("there is no method %.80q to authenticate with: use %s", p.MethodId, keyMethod)
	}
	loaded, err := setup.Load(s.flagsIn(""))
	if err != nil {
		return none, err
	}
	models, err := loaded.Models()
	if err == nil {
		_, err = models.Choose(r, s.Options.Model, s.Options.FallbackModels)
	}
	return none, err
}
