package setup

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/rein/rein/internal/provider"
	"github.com/rein/rein/internal/provider/llama"
	"github.com/rein/rein/internal/safety/permission"
	"github.com/rein/rein/internal/state/settings"
)

// ErrNoModel is the error of a first run. Its three lines are the ways forward.
var ErrNoModel = errors.New(`no API key is set and no local model server is running. Try "rein demo", or get a model:
  Anthropic:  export ANTHROPIC_API_KEY=<key from console.anthropic.com>, or run rein auth login
  Others:     export OPENAI_API_KEY=<key> and pass --model openai/<id>, or openai-chat/<id> with OPENAI_BASE_URL=<url>
  Local:      start Ollama, llama-server or LM Studio with a model that can call tools, or pass --model local`)

// ErrNoKey is wrapped by the error for a model whose provider needs a key and has none.
var ErrNoKey = errors.New("no key")

var errNoProvider = errors.New("not a provider")

// Models connects to models by name, and keeps notes for the user on the way.
type Models struct {
	setup     *Setup
	catalogue *provider.Catalogue
	vendors   []vendor
	// Betas are sent to Anthropic's API in the anthropic-beta header.
	Betas   []string
	Notices []string
	// Earlier is the model of a session that is resumed. It is used again if it
	// can be, unless the caller or the environment names another.
	Earlier string
	// Launched holds the servers of local/ models, and Progress, unless nil, is told how their start goes.
	Launched *llama.Servers
	Progress func(string)
}

// CatalogueFile returns the path of the user's additions to the catalogue.
func (w *Workspace) CatalogueFile() string { return w.Home.Own("models.json") }

// Models reads the catalogue and the providers of the settings.
func (s *Setup) Models() (*Models, error) {
	catalogue, err := provider.LoadCatalogue(s.CatalogueFile())
	if err != nil {
		return nil, fmt.Errorf("the catalogue of models cannot be used: %w", err)
	}
	all, err := s.vendors()
	if err != nil {
		return nil, err
	}
	for _, v := range all {
		if v.own == nil {
			continue
		}
		for id, entry := range v.own.Models {
			if err := catalogue.Add(v.name+"/"+id, entry); err != nil {
				return nil, fmt.Errorf("%s: the model %w", v.own.where, err)
			}
		}
	}
	return &Models{setup: s, catalogue: catalogue, vendors: all}, nil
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
			_, err := m.connection(v, id)
			usable[v.name] = err == nil
		}
		if full := m.name(v, id); usable[v.name] && !listed[full] {
			info, _ := m.lookup(v, id)
			offered, listed[full] = append(offered, Offered{name, full, info}), name != "default"
		}
	}
	return offered
}

// lookup is [provider.Catalogue.Lookup], but a maker's price does not hold on a server that the user runs.
func (m *Models) lookup(v vendor, id string) (info provider.Info, known bool) {
	if info, known = m.catalogue.Lookup(v.name, id); v.local {
		info.Price = m.catalogue.UsersPrice(v.name, id)
	}
	return info, known
}

// name is how the user spells one of a vendor's models.
func (m *Models) name(v vendor, id string) string {
	if v.name == anthropicName && m.setup.DefaultProvider() == anthropicName && !strings.Contains(id, "/") {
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
	if prefix, _, _ := strings.Cut(chosen, "/"); (errors.Is(err, errNoProvider) || errors.Is(err, ErrNoKey) && m.isGatewayID(prefix)) && name == "" && s.Env.Get("ANTHROPIC_BASE_URL") != "" {
		// A gateway that was set up for Claude Code may have ids like maker/model.
		first, err = m.Connect(ctx, s.DefaultProvider()+"/"+chosen)
	}
	if errors.Is(err, ErrNoKey) && name == "" && !errors.Is(err, errNoCloudKey) {
		noKey := err
		// Someone who has chosen a provider, or stored a key, is past the advice for a first run.
		isSetUp := strings.Contains(chosen, "/") || errors.Is(noKey, errOtherServer)
		if first, err = m.discover(ctx); errors.Is(err, ErrNoModel) && isSetUp {
			err = noKey
		}
	}
	if err != nil {
		return nil, err
	}
	if usual, id, err := m.parse(planAlias); err == nil && chosen == m.Earlier && s.Settings.Text(settings.Model) == planAlias && m.name(usual, id) == first.Name {
		first.PlansWith, first.Alias = "opus", planAlias // A transcript may have only the model that the alias stood for.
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
	if _, err := m.connection(v, id); err != nil && !v.isLaunched() {
		return ""
	}
	return m.Earlier
}

// parse resolves aliases and splits provider/id. A bare id is Anthropic's, at the [Setup.DefaultProvider].
func (m *Models) parse(name string) (vendor, string, error) {
	name, pinned := m.resolve(name)
	prefix, id, hasPrefix := strings.Cut(name, "/")
	v, found := findVendor(m.vendors, prefix)
	switch {
	case prefix == launchedName && !found && !pinned:
		return launchedVendor(), cmp.Or(id, launchedID), nil
	case name == "" || hasPrefix && id == "":
		return vendor{}, "", fmt.Errorf("the model %q has no id: write it as provider/id", name)
	case hasPrefix && found && v.servesClaude():
		if target, _ := m.resolve(id); !strings.Contains(target, "/") || isARN(target) {
			id = target
		}
		return v, id, nil
	case hasPrefix && found && (!pinned || !m.isGatewayID(prefix)):
		return v, id, nil
	case !hasPrefix || pinned || isARN(name): // A gateway's id may be like maker/model.
		v, _ = findVendor(m.vendors, m.setup.DefaultProvider())
		return v, name, nil
	}
	return vendor{}, "", fmt.Errorf("%.80q is %w: start the model's name with one of %s, as in openai-chat/%.80s",
		prefix, errNoProvider, vendorNames(m.vendors), name)
}

// isGatewayID reports whether an id from Claude Code's variables that starts with a
// provider's name is rather a gateway's, as openai/gpt-5 is at OpenRouter.
func (m *Models) isGatewayID(prefix string) bool {
	return m.setup.Env.Get("ANTHROPIC_BASE_URL") != "" && slices.Contains([]string{"openai", "gemini", "openrouter", "deepseek", "vllm"}, prefix)
}

func isARN(id string) bool { return strings.HasPrefix(id, "arn:") }

// resolve returns what an alias stands for, and whether the environment says so.
func (m *Models) resolve(name string) (target string, pinned bool) {
	name = strings.TrimSuffix(strings.TrimSpace(name), "[1m]")
	pin := m.pinned(name)
	return m.catalogue.Resolve(cmp.Or(pin, name)), pin != ""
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
		isFamily := v.protocol == messages && strings.HasPrefix(provider.Family(id), "claude-"+e.Text()+"-")
		if other, otherID, err := m.parse(e.Text()); isFamily || err == nil && other.name == v.name && otherID == id {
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
