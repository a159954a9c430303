package setup

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/rein/rein/internal/message"
	"github.com/rein/rein/internal/provider"
	"github.com/rein/rein/internal/provider/anthropic"
	"github.com/rein/rein/internal/provider/openai"
	"github.com/rein/rein/internal/state/settings"
)

// planAlias is sonnet, with opus in plan mode.
const planAlias = "opusplan"

// A link is a model on its way to having a client.
type link struct {
	*provider.Model
	connection
	vendor vendor
	// id is what the server calls the model, and known is true if the catalogue has it.
	id    string
	known bool
}

// Connect returns the model with a name or alias. It makes no request, except to ask
// a local server for its window, or OpenRouter for a price that the catalogue lacks.
func (m *Models) Connect(ctx context.Context, name string) (*provider.Model, error) {
	v, id, err := m.parse(name)
	if err != nil {
		return nil, err
	}
	if err := m.checkAvailable(v, id); err != nil {
		return nil, err
	}
	l := link{Model: &provider.Model{Name: m.name(v, id)}, vendor: v, id: cmp.Or(m.setup.Settings.Member(settings.ModelOverrides, id), id)}
	if v.isLaunched() {
		l.connection, err = m.launch(ctx, id, l.Model)
	} else {
		l.connection, err = m.connection(v, l.id)
	}
	if err != nil {
		return nil, err
	}
	if l.Timeouts, err = provider.TimeoutsFrom(m.setup.Env); err != nil {
		return nil, err
	}
	if prefix, isPlan := strings.CutSuffix(strings.TrimSuffix(strings.TrimSpace(name), "[1m]"), planAlias); isPlan && (prefix == "" || prefix == v.name+"/" && v.servesClaude()) {
		l.PlansWith, l.Alias = prefix+"opus", prefix+planAlias
	}
	if l.Info, l.known = m.lookup(v, id); !l.known && v.listsPrices {
		l.describeFromList(ctx)
	}
	if !l.known && !l.IsLoopback() {
		m.notice("%s is not in the catalogue, so its cost counts as zero. Describe it in %s.", l.Name, m.setup.CatalogueFile())
	}
	l.KeySource, l.NotFoundAdvice = l.keySource, l.likelyMistake(m.vendors)
	l.Accepts = message.Target{Model: l.Name, NoImages: l.TextOnly, NoDocuments: l.TextOnly}
	if v.protocol == messages {
		m.speakMessages(ctx, &l)
	} else {
		m.speakOpenAI(ctx, &l)
	}
	return l.Model, nil
}

func (m *Models) speakMessages(ctx context.Context, l *link) {
	env := m.setup.Env
	if !l.known && l.IsLoopback() && !l.vendor.isCloud() { // Local servers speak this protocol too.
		beside := l.Endpoint
		beside.BaseURL, beside.BearerToken = provider.JoinURL(l.BaseURL, "/v1"), cmp.Or(l.BearerToken, l.APIKey)
		l.fitWindow(ctx, beside)
	}
	// Gateways and local servers cannot be relied on for what only Anthropic's own API has.
	native := func(variable string) bool {
		return env.IsSet(variable) && l.vendor.name == anthropicName || env.Get(variable) == "" && l.known && l.BaseURL == anthropic.DefaultBaseURL
	}
	l.EditsContext, l.DefersTools = native("REIN_CONTEXT_EDITING"), native("ENABLE_TOOL_SEARCH")
	l.SearchesWeb = l.vendor.name == anthropicName && (l.known || !l.IsLoopback()) || l.vendor.name == vertexName
	if l.WindowAdvice == "" {
		l.CacheLife = 5 * time.Minute
	}
	config := anthropic.Config{Endpoint: l.Endpoint, ID: l.id, Info: l.Info, DefersTools: l.DefersTools, NoCache: env.IsSet("DISABLE_PROMPT_CACHING")}
	if l.route != nil {
		l.route(&config)
	}
	l.Client = anthropic.New(config)
}

func (m *Models) speakOpenAI(ctx context.Context, l *link) {
	config := openai.Config{Endpoint: l.Endpoint, ID: l.id, Info: l.Info, Quirks: l.vendor.quirks}
	if l.Efforts != nil {
		config.Quirks &^= openai.ThreeEfforts // The catalogue knows better.
	}
	if m.setup.Env.IsSet("DISABLE_PROMPT_CACHING") {
		config.Quirks &^= openai.ClaudeCache
	}
	if l.IsLoopback() || l.vendor.local {
		l.fitWindow(ctx, l.Endpoint)
	} else {
		l.CacheLife = 30 * time.Minute
	}
	if l.WindowAdvice == "" && l.vendor.name == "ollama" { // Behind a proxy it may not tell its window, but cuts prompts all the same.
		l.WindowAdvice = openai.OllamaAdvice
	}
	if l.WindowAdvice == openai.OllamaAdvice {
		config.Sampling = openai.OllamaSampling(ctx, l.Endpoint, l.id)
	}
	l.Accepts.UnsignedThinking = true
	if l.vendor.protocol == responses {
		l.Client, l.Timeouts = openai.NewResponses(config), l.Timeouts.ForSilentThinking(m.setup.Env)
	} else {
		l.Client, l.Accepts.NoDocuments = openai.NewChat(config), true
	}
}

// likelyMistake returns the mend for the usual reasons why a server does not find a model, or "".
func (l *link) likelyMistake(vendors []vendor) string {
	switch {
	case l.vendor.name == "openai" && l.vendor.own == nil && l.BaseURL != openai.DefaultBaseURL:
		return "if the server has only Chat Completions, name the model openai-chat/" + l.id
	case l.vendor.name != anthropicName:
		return ""
	case provider.TrimURL(l.BaseURL, "/v1") != l.BaseURL:
		return "rein adds /v1 to the base URL, so remove it there"
	}
	for _, v := range vendors {
		if v.name == l.id {
			return "a provider's name needs an id after it, from `rein models " + v.name + "`"
		} else if v.family != "" && !v.servesClaude() && strings.HasPrefix(l.id, v.family) {
			return "an id without a provider goes to Anthropic, so try " + v.name + "/" + l.id
		}
	}
	return ""
}

// fitWindow gives a model the window that its server reports, and at most half of it for a reply.
func (l *link) fitWindow(ctx context.Context, endpoint provider.Endpoint) {
	if window, advice := openai.DetectWindow(ctx, endpoint, l.id); window > 0 {
		l.Window, l.WindowAdvice = window, advice
		l.MaxOutput = min(cmp.Or(l.MaxOutput, window/2), window/2)
	}
}

func (l *link) describeFromList(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, openai.ProbeTimeout)
	defer cancel()
	offers, _ := openai.ListModels(ctx, l.Endpoint, "/models") // Without the list, the model is merely unknown.
	if i := slices.IndexFunc(offers, func(o openai.Offer) bool { return o.ID == l.id }); i >= 0 {
		l.Info, l.known = offers[i].Info, offers[i].Info.Price != nil
	}
}

// Beside returns the name under which the provider of one model, own, serves another
// that a file or a call asks for. Anthropic's aliases and ids mean nothing to a
// provider without Claude, so there it returns "". A name with a provider is its own answer.
func Beside(own, name string) string {
	switch prefix, _, hasPrefix := strings.Cut(own, "/"); {
	case name == "" || strings.Contains(name, "/"):
		return name
	case !IsClaude(own), strings.HasPrefix(strings.TrimSpace(name), launchedName): // That would start a download.
		return ""
	case hasPrefix:
		return prefix + "/" + name
	}
	return name
}

// IsClaude reports whether a model's full name is that of Claude at Anthropic or a cloud.
func IsClaude(name string) bool {
	prefix, _, _ := strings.Cut(name, "/")
	return IsCloud(prefix) || strings.HasPrefix(strings.TrimPrefix(name, anthropicName+"/"), "claude-")
}

// SmallModel returns the name of the model for small jobs beside own, or "" for own itself.
func (s *Setup) SmallModel(own string) string {
	if name := cmp.Or(s.Settings.Text(settings.SmallModel), Beside(own, s.Env.Get("ANTHROPIC_SMALL_FAST_MODEL"))); name != "" {
		return name
	}
	// A cloud account has only the models that were enabled for it.
	if prefix, _, _ := strings.Cut(own, "/"); IsCloud(prefix) && s.Env.Get("ANTHROPIC_DEFAULT_HAIKU_MODEL") == "" {
		return ""
	}
	return Beside(own, "haiku")
}
