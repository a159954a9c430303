package setup

import (
	"cmp"
	"fmt"
	"net"
	"net/url"
	"slices"
	"strings"

	"github.com/rein/rein/internal/environ"
	"github.com/rein/rein/internal/provider"
	"github.com/rein/rein/internal/provider/anthropic"
	"github.com/rein/rein/internal/provider/openai"
)

// A protocol is how a server is spoken to. The values are those of the settings.
type protocol string

const (
	messages  protocol = "messages"
	chat      protocol = "chat"
	responses protocol = "responses"
)

// A vendor is the first part of provider/id: a server, and how to reach it.
type vendor struct {
	name, title string
	protocol    protocol
	quirks      openai.Quirks
	baseURL     string
	// baseURLVar and keyVar name variables. The key is sent only if it is set.
	baseURLVar, keyVar string
	// otherKeyVar is tried after keyVar, and twin is the vendor whose stored key will do too.
	otherKeyVar, twin string
	// local is true of a server that users run themselves. It needs no key, and knows its window.
	local bool
	// family starts the ids of its models in the catalogue.
	family string
	// listsPrices is true if its list of models stands in for the catalogue.
	listsPrices bool
	// own is set if the settings define it.
	own *ownProvider
}

const (
	anthropicName = "anthropic"
	bedrockName   = "bedrock"
	vertexName    = "vertex"
)

// vendors lists those that are built in, in the order in which a first run tries them.
func vendors() []vendor {
	return []vendor{
		{name: anthropicName, title: "Anthropic", protocol: messages, family: "claude-",
			baseURL: anthropic.DefaultBaseURL, baseURLVar: "ANTHROPIC_BASE_URL", keyVar: "ANTHROPIC_API_KEY"},
		{name: "openai-chat", title: "A server with OpenAI's Chat Completions", protocol: chat, twin: "openai",
			baseURL: openai.DefaultBaseURL, baseURLVar: "OPENAI_BASE_URL", keyVar: "OPENAI_API_KEY"},
		{name: "openai", title: "OpenAI", protocol: responses, family: "gpt-", twin: "openai-chat",
			baseURL: openai.DefaultBaseURL, baseURLVar: "OPENAI_BASE_URL", keyVar: "OPENAI_API_KEY"},
		{name: "gemini", title: "Gemini", protocol: chat, family: "gemini-", quirks: openai.SignEveryCall | openai.AlwaysThinks | openai.ThreeEfforts,
			baseURL: "https://generativelanguage.googleapis.com/v1beta/openai", baseURLVar: "GEMINI_BASE_URL", keyVar: "GEMINI_API_KEY", otherKeyVar: "GOOGLE_API_KEY"},
		{name: "openrouter", title: "OpenRouter", protocol: chat, listsPrices: true, quirks: openai.ReasoningObject | openai.ClaudeCache,
			baseURL: "https://openrouter.ai/api/v1", baseURLVar: "OPENROUTER_BASE_URL", keyVar: "OPENROUTER_API_KEY"},
		{name: "deepseek", title: "DeepSeek", protocol: chat, family: "deepseek-", quirks: openai.AlwaysReasoning | openai.ThinkingSwitch,
			baseURL: "https://api.deepseek.com", baseURLVar: "DEEPSEEK_BASE_URL", keyVar: "DEEPSEEK_API_KEY"},
		{name: "ollama", title: "Ollama", protocol: chat, local: true, quirks: openai.ThreeEfforts,
			baseURL: "http://127.0.0.1:11434/v1", baseURLVar: "OLLAMA_HOST", keyVar: "OLLAMA_API_KEY"},
		{name: "llamacpp", title: "llama.cpp", protocol: chat, local: true, quirks: openai.TemplateSwitch,
			baseURL: "http://127.0.0.1:8080/v1", baseURLVar: "LLAMACPP_BASE_URL", keyVar: "LLAMA_API_KEY"},
		{name: "lmstudio", title: "LM Studio", protocol: chat, local: true, quirks: openai.ThreeEfforts,
			baseURL: "http://127.0.0.1:1234/v1", baseURLVar: "LMSTUDIO_BASE_URL", keyVar: "LM_API_TOKEN"},
		{name: "vllm", title: "vLLM", protocol: chat, local: true, quirks: openai.TemplateSwitch | openai.ThreeEfforts,
			baseURL: "http://127.0.0.1:8000/v1", baseURLVar: "VLLM_BASE_URL", keyVar: "VLLM_API_KEY"},
		{name: bedrockName, title: "Amazon Bedrock", protocol: messages, family: "claude-", keyVar: "AWS_BEARER_TOKEN_BEDROCK"},
		{name: vertexName, title: "Google Vertex AI", protocol: messages, family: "claude-"},
	}
}

// IsCloud reports whether a provider is one that signs in with a cloud's credentials.
func IsCloud(name string) bool { return name == bedrockName || name == vertexName }

func (v vendor) isCloud() bool { return IsCloud(v.name) }

// servesClaude reports whether Anthropic's aliases mean something after the vendor's name.
func (v vendor) servesClaude() bool { return v.name == anthropicName || v.isCloud() }

func findVendor(all []vendor, name string) (vendor, bool) {
	if i := slices.IndexFunc(all, func(v vendor) bool { return v.name == name }); i >= 0 {
		return all[i], true
	}
	return vendor{}, false
}

func vendorNames(all []vendor) string {
	names := make([]string, len(all))
	for i, v := range all {
		names[i] = v.name
	}
	return strings.Join(names, ", ")
}

// A Provider is a vendor that takes a key.
type Provider struct {
	// Name is the first part of provider/id, and Title what to call it in a list.
	Name, Title string
	// KeyVar is the variable that holds its key, and BaseURL its usual server.
	KeyVar, BaseURL string
}

func (v vendor) provider() Provider { return Provider{v.name, v.title, v.keyVar, v.baseURL} }

// Providers lists the built-in ones that need a key and nothing else.
func Providers() (providers []Provider) {
	for _, v := range vendors() {
		if !v.local && !v.isCloud() {
			providers = append(providers, v.provider())
		}
	}
	return providers
}

// ProviderNames lists every provider, those of the settings included.
func (s *Setup) ProviderNames() (names []string) {
	all, _ := s.vendors() // With an error, there are still those that are built in.
	for _, v := range all {
		names = append(names, v.name)
	}
	return names
}

// keyHolder returns a vendor for which a key can be stored. Broken settings
// stand in the way only of one that they might define.
func (w *Workspace) keyHolder(name string) (vendor, error) {
	all := vendors()
	s, err := w.Load()
	if err == nil {
		all, err = s.vendors()
	}
	switch v, found := findVendor(all, name); {
	case name == vertexName:
		return v, fmt.Errorf("%s takes no key: run `gcloud auth application-default login`", name)
	case found:
		return v, nil
	case err != nil:
		return v, err
	}
	// The name is not repeated, since it may be a key in the wrong place.
	return vendor{}, fmt.Errorf("that is not a provider: choose one of %s", vendorNames(all))
}

// CheckKeyHolder says why no key can be stored under a name, if that is so.
func (w *Workspace) CheckKeyHolder(name string) error {
	_, err := w.keyHolder(name)
	return err
}

// keyVariables lists the variables that hold keys to models, whether or not rein
// reads them. Those of a whole cloud account are not among them: the user's own
// aws and gcloud commands need those.
func (s *Setup) keyVariables() []string {
	names := []string{"ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_CUSTOM_HEADERS", "ANTHROPIC_FOUNDRY_API_KEY", "CLAUDE_CODE_OAUTH_TOKEN",
		"AWS_BEARER_TOKEN_BEDROCK", "OPENAI_API_KEY", "AZURE_OPENAI_API_KEY", "GEMINI_API_KEY", "GOOGLE_API_KEY", "OPENROUTER_API_KEY",
		"DEEPSEEK_API_KEY", "GROQ_API_KEY", "MISTRAL_API_KEY", "XAI_API_KEY", "OLLAMA_API_KEY", "LLAMA_API_KEY", "LM_API_TOKEN", "VLLM_API_KEY"}
	return append(names, s.ownKeyVariables()...)
}

func (v vendor) url(env environ.Env) string {
	value := strings.TrimSpace(env.Get(v.baseURLVar))
	if v.baseURLVar != "OLLAMA_HOST" || value == "" {
		return cmp.Or(value, v.baseURL)
	}
	// Ollama's own variable may be as little as a host or a port.
	if !strings.Contains(value, "://") {
		host, port, err := net.SplitHostPort(value)
		if err != nil {
			host, port = value, "11434"
		}
		value = (&url.URL{Scheme: "http", Host: net.JoinHostPort(cmp.Or(host, "127.0.0.1"), port)}).String()
	}
	return provider.JoinURL(provider.TrimURL(value, "/v1"), "/v1")
}
