package setup

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/rein/rein/internal/message"
	"github.com/rein/rein/internal/provider"
	"github.com/rein/rein/internal/provider/anthropic"
	"github.com/rein/rein/internal/provider/openai"
	"github.com/rein/rein/internal/safety/permission"
	"github.com/rein/rein/internal/state/settings"
)

// ErrNoModel is the error of a first run. Its three lines are the ways forward.
var ErrNoModel = errors.New(`no API key is set and no local model server is running. Try "rein demo", or get a model:
  Anthropic:  export ANTHROPIC_API_KEY=<key from console.anthropic.com>, or run rein auth login
  Others:     export OPENAI_BASE_URL=<url> OPENAI_API_KEY=<key>, then pass --model openai-chat/<id>
  Local:      start Ollama, llama-server or LM Studio with a model that can call tools`)

// ErrNoKey is wrapped by the error for a model whose provider needs a key and has none.
var ErrNoKey = errors.New("no key")

var errNoProvider = errors.New("not a provider")

// Models connects to models by name, and keeps notes for the user on the way.
type Models struct {
	setup     *Setup
	catalogue *provider.Catalogue
	// Betas are sent to Anthropic's API in the anthropic-beta header.
	Betas   []string
	Notices []string
	// Earlier is the model of a session that is resumed. It is used again if it
	// can be, unless the caller or the environment names another.
	Earlier string
}

// CatalogueFile returns the path of the user's additions to the catalogue.
func (w *Workspace) CatalogueFile() string { return w.Home.Own("models.json") }

// Models reads the catalogue.
func (s *Setup) Models() (*Models, error) {
	catalogue, err := provider.LoadCatalogue(s.CatalogueFile())
	if err != nil {
		return nil, fmt.Errorf("the catalogue of models cannot be used: %w", err)
	}
	return &Models{setup: s, catalogue: catalogue}, nil
}

// Names lists the aliases and the models that a name alone can select.
func (m *Models) Names() []string {
	return slices.DeleteFunc(m.catalogue.Names(), func(name string) bool {
		target := m.catalogue.Resolve(name)
		return !strings.HasPrefix(target, "claude-") && !strings.Contains(target, "/")
	})
}

// An Offered model is one that a user can pick by Name, which may be an alias of ID.
type Offered struct {
	Name, ID string
	provider.Info
}

// Offered lists the models that the settings allow and that have a key: "default" and the
// families, then the user's aliases, and then what is left. It asks no server.
func (m *Models) Offered() (offered []Offered) {
	names := slices.DeleteFunc(m.Names(), func(name string) bool { return name == "default" })
	aliases := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return m.catalogue.Resolve(name) == name })
	usable, listed := map[string]bool{}, map[string]bool{}
	for _, name := range slices.Concat([]string{"default", "opus", "sonnet", "haiku", "fable"}, aliases, names) {
		v, id, err := m.parse(name)
		if err != nil || m.checkAvailable(v, id) != nil {
			continue
		}
		if _, known := usable[v.name]; !known {
			_, _, err := m.endpoint(v)
			usable[v.name] = err == nil
		}
		if full := v.modelName(id); usable[v.name] && !listed[full] {
			info, _ := m.catalogue.Lookup(v.name, id)
			offered, listed[full] = append(offered, Offered{name, full, info}), name != "default"
		}
	}
	return offered
}

// modelName is how the user spells one of the vendor's models.
func (v vendor) modelName(id string) string {
	if v.name == anthropicName && !strings.Contains(id, "/") {
		return id
	}
	return v.name + "/" + id
}

// Choose returns the session's model and then its fallbacks. If the caller
// named no model and there is no key, it looks for a server on this machine.
func (m *Models) Choose(ctx context.Context, name string, fallbacks []string) ([]*provider.Model, error) {
	s := m.setup
	chosen := cmp.Or(name, s.Env.Get("ANTHROPIC_MODEL"), m.usableEarlier(), s.Settings.Text(settings.Model), "default")
	first, err := m.Connect(ctx, chosen)
	if errors.Is(err, errNoProvider) && name == "" && s.Env.Get("ANTHROPIC_BASE_URL") != "" {
		// A gateway that was set up for Claude Code may have ids like maker/model.
		first, err = m.Connect(ctx, anthropicName+"/"+chosen)
	}
	if errors.Is(err, ErrNoKey) && name == "" {
		noKey := err
		if first, err = m.discover(ctx); errors.Is(err, ErrNoModel) && errors.Is(noKey, errOtherServer) {
			err = noKey
		}
	}
	if err != nil {
		return nil, err
	}
	models := []*provider.Model{first}
	if fallbacks == nil {
		fallbacks = s.Settings.List(settings.FallbackModel)
	}
	for _, name := range permission.SplitList(fallbacks...) {
		model, err := m.Connect(ctx, name)
		if err != nil {
			return nil, fmt.Errorf("the fallback model: %w", err)
		}
		if model.Name != first.Name {
			models = append(models, model)
		}
	}
	return models, nil
}

func (m *Models) usableEarlier() string {
	v, id, err := m.parse(m.Earlier)
	if err != nil || m.checkAvailable(v, id) != nil {
		return ""
	}
	// A bare id that the catalogue lacks may be retired, or another product's.
	if _, known := m.catalogue.Lookup(v.name, id); !known && !strings.Contains(m.Earlier, "/") {
		return ""
	}
	if _, _, err := m.endpoint(v); err != nil {
		return ""
	}
	return m.Earlier
}

// Connect returns the model with a name or alias. It makes no request, except
// to ask a local server for its window.
func (m *Models) Connect(ctx context.Context, name string) (*provider.Model, error) {
	v, id, err := m.parse(name)
	if err != nil {
		return nil, err
	}
	if err := m.checkAvailable(v, id); err != nil {
		return nil, err
	}
	model := &provider.Model{Name: v.modelName(id)}
	var endpoint provider.Endpoint
	if endpoint, model.KeySource, err = m.endpoint(v); err != nil {
		return nil, err
	}
	if model.Timeouts, err = provider.TimeoutsFrom(m.setup.Env); err != nil {
		return nil, err
	}
	var known bool
	if model.Info, known = m.catalogue.Lookup(v.name, id); !known && !endpoint.IsLoopback() {
		m.notice("%s is not in the catalogue, so its cost counts as zero. Describe it in %s.", model.Name, m.setup.CatalogueFile())
	}
	model.Accepts = message.Target{Model: model.Name, NoImages: model.TextOnly, NoDocuments: model.TextOnly}
	id = cmp.Or(m.setup.Settings.Member(settings.ModelOverrides, id), id)
	if v.speaksMessages {
		if !known && endpoint.IsLoopback() { // Local servers speak this protocol too.
			beside := endpoint
			beside.BaseURL, beside.BearerToken = endpoint.BaseURL+"/v1", cmp.Or(endpoint.BearerToken, endpoint.APIKey)
			fitWindow(ctx, model, beside, id)
		}
		// Gateways and local servers cannot be relied on for what only Anthropic's own API has.
		native := func(variable string) bool {
			return m.setup.Env.IsSet(variable) || m.setup.Env.Get(variable) == "" && known && endpoint.BaseURL == anthropic.DefaultBaseURL
		}
		model.EditsContext, model.DefersTools = native("REIN_CONTEXT_EDITING"), native("ENABLE_TOOL_SEARCH")
		model.SearchesWeb = known || !endpoint.IsLoopback()
		if model.WindowAdvice == "" {
			model.CacheLife = 5 * time.Minute
		}
		model.Client = anthropic.New(anthropic.Config{Endpoint: endpoint, ID: id, Info: model.Info, DefersTools: model.DefersTools,
			NoCache: m.setup.Env.IsSet("DISABLE_PROMPT_CACHING")})
		return model, nil
	}
	model.Client = openai.NewChat(endpoint, id, model.Info)
	model.Accepts.UnsignedThinking, model.Accepts.NoDocuments = true, true
	if endpoint.IsLoopback() || v.title != "" {
		fitWindow(ctx, model, endpoint, id)
	} else {
		model.CacheLife = 30 * time.Minute
	}
	return model, nil
}

// fitWindow gives a model the window that its server reports, and at most half of it for a reply.
func fitWindow(ctx context.Context, model *provider.Model, endpoint provider.Endpoint, id string) {
	if window, advice := openai.DetectWindow(ctx, endpoint, id); window > 0 {
		model.Window, model.WindowAdvice = window, advice
		model.MaxOutput = min(cmp.Or(model.MaxOutput, window/2), window/2)
	}
}

// parse resolves aliases and splits provider/id. A bare id is Anthropic's.
func (m *Models) parse(name string) (vendor, string, error) {
	name = strings.TrimSuffix(strings.TrimSpace(name), "[1m]")
	pinned := m.pinned(name)
	name = m.catalogue.Resolve(cmp.Or(pinned, name))
	all := vendors()
	prefix, id, hasPrefix := strings.Cut(name, "/")
	i := slices.IndexFunc(all, func(v vendor) bool { return v.name == prefix })
	switch {
	case name == "" || hasPrefix && id == "":
		return vendor{}, "", fmt.Errorf("the model %q has no id: write it as provider/id", name)
	case !hasPrefix:
		return all[0], name, nil
	case i >= 0:
		return all[i], id, nil
	case pinned != "": // A gateway's id, like maker/model.
		return all[0], name, nil
	case prefix == "openai":
		return vendor{}, "", fmt.Errorf("rein does not speak OpenAI's Responses API: use openai-chat/%s", id)
	}
	var names []string
	for _, v := range all {
		names = append(names, v.name)
	}
	return vendor{}, "", fmt.Errorf("%.80q is %w: start the model's name with one of %s, as in openai-chat/%.80s",
		prefix, errNoProvider, strings.Join(names, ", "), name)
}

// pinned returns the model that the environment puts behind the alias of a
// family, or behind another alias for the same model, such as "default".
func (m *Models) pinned(name string) string {
	target := m.catalogue.Resolve(name)
	for _, family := range []string{"opus", "sonnet", "haiku", "fable"} {
		if name == family || name != target && target == m.catalogue.Resolve(family) {
			return strings.TrimSuffix(m.setup.Env.Get("ANTHROPIC_DEFAULT_"+strings.ToUpper(family)+"_MODEL"), "[1m]")
		}
	}
	return ""
}

func (m *Models) checkAvailable(v vendor, id string) error {
	available := m.setup.Settings.Entries(settings.AvailableModels)
	for _, e := range available {
		isFamily := v.speaksMessages && strings.HasPrefix(id, "claude-"+e.Text()+"-")
		if other, otherID, err := m.parse(e.Text()); isFamily || err == nil && other == v && otherID == id {
			return nil
		}
	}
	if len(available) == 0 {
		return nil
	}
	return fmt.Errorf("%s is not among the %s at %s: choose one of %s", id, settings.AvailableModels, available[0].Where(),
		strings.Join(m.setup.Settings.List(settings.AvailableModels), ", "))
}

func (m *Models) notice(format string, args ...any) {
	m.Notices = append(m.Notices, fmt.Sprintf(format, args...))
}
