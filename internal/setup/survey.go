package setup

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/rein/rein/internal/provider"
	"github.com/rein/rein/internal/provider/anthropic"
	"github.com/rein/rein/internal/provider/openai"
)

// surveyTimeout is the wait for all servers together.
const surveyTimeout = 5 * time.Second

// A Reachable is a model that can be used. It is the JSON of rein models --json.
type Reachable struct {
	// Name is what --model takes.
	Name     string   `json:"name"`
	Provider string   `json:"provider"`
	Aliases  []string `json:"aliases,omitempty"`
	// Window and MaxOutput are in tokens. They and Price are left out if unknown.
	Window    int         `json:"window,omitempty"`
	MaxOutput int         `json:"maxOutput,omitempty"`
	Price     *ShownPrice `json:"price,omitempty"`
	// Listed is true if the server named the model, and false if only the catalogue does.
	Listed bool `json:"listed"`
}

// ShownPrice is in US dollars for a million tokens.
type ShownPrice struct {
	Input      float64 `json:"input"`
	Output     float64 `json:"output"`
	CacheRead  float64 `json:"cacheRead,omitempty"`
	CacheWrite float64 `json:"cacheWrite,omitempty"`
}

// Survey asks every provider that is set up, or only one, for its models. The
// problems are those of providers that should have answered.
func (m *Models) Survey(ctx context.Context, only string) (models []Reachable, problems []error) {
	if _, found := findVendor(m.vendors, only); only != "" && !found {
		return nil, []error{fmt.Errorf("%.40q is %w: choose one of %s", only, errNoProvider, vendorNames(m.vendors))}
	}
	ctx, cancel := context.WithTimeout(ctx, surveyTimeout)
	defer cancel()
	found, failures := make([][]Reachable, len(m.vendors)), make([]error, len(m.vendors))
	var asking sync.WaitGroup
	for i, v := range m.vendors {
		if only == "" || only == v.name {
			asking.Go(func() { found[i], failures[i] = m.survey(ctx, v, only != "") })
		}
	}
	asking.Wait()
	for i, err := range failures {
		if err != nil {
			problems = append(problems, fmt.Errorf("%s: %w", m.vendors[i].name, err))
		}
	}
	models = slices.Concat(found...)
	for _, alias := range m.catalogue.Names() {
		if v, id, err := m.parse(alias); err == nil && m.catalogue.Resolve(alias) != alias {
			if i := slices.IndexFunc(models, func(r Reachable) bool { return r.Name == m.name(v, id) }); i >= 0 {
				models[i].Aliases = append(models[i].Aliases, alias)
			}
		}
	}
	return models, problems
}

// survey lists one vendor's models. Unless the user named it, one that is not set up is no problem.
func (m *Models) survey(ctx context.Context, v vendor, named bool) ([]Reachable, error) {
	if v.isCloud() && !named && v.name != m.setup.DefaultProvider() {
		return nil, nil // Credentials for a cloud are no sign that its models are wanted.
	}
	c, err := m.connection(v, anyClaude)
	switch {
	case errors.Is(err, ErrNoKey) && !named && v.own == nil && !v.isCloud():
		return nil, nil
	case err != nil:
		return nil, err
	case v.twin != "" && !named && (v.protocol == responses) != (c.BaseURL == openai.DefaultBaseURL):
		return nil, nil // OpenAI's own models want Responses, and few other servers have it.
	case v.isCloud():
		return m.describe(v, nil), nil
	}
	offers, err := listOffers(ctx, v, c)
	refusal, _ := errors.AsType[*provider.Error](err)
	switch {
	case err == nil:
	case v.local && !named && m.setup.Env.Get(v.baseURLVar) == "" && c.keySource == noKey && (refusal == nil || refusal.Class != provider.Unauthorized):
		return nil, nil // The port is closed, or another program's.
	case refusal != nil && (refusal.Status == http.StatusNotFound || refusal.Status == http.StatusMethodNotAllowed):
		return m.describe(v, nil), nil // Many a gateway has no list.
	case ctx.Err() != nil:
		return nil, fmt.Errorf("%s did not answer in %s", redacted(c.BaseURL), surveyTimeout)
	default:
		if failed, ok := errors.AsType[*url.Error](err); ok {
			err = failed.Err
		}
		return nil, fmt.Errorf("%s gave no list (key: %s): %w", redacted(c.BaseURL), c.keySource, err)
	}
	return m.describe(v, offers), nil
}

func listOffers(ctx context.Context, v vendor, c connection) ([]openai.Offer, error) {
	if v.protocol == messages {
		return openai.ListModels(ctx, anthropic.WithHeaders(c.Endpoint), "/v1/models?limit=1000")
	}
	offers, err := openai.ListModels(ctx, c.Endpoint, "/models")
	if v.local || c.IsLoopback() && v.family == "" && !v.listsPrices {
		for i := range offers {
			offers[i].Info.Window = cmp.Or(openai.PeekWindow(ctx, c.Endpoint, offers[i].ID), offers[i].Info.Window)
		}
	}
	return offers, err
}

// describe joins a server's list to the catalogue. Without a list, the catalogue's models of the vendor's family stand in.
func (m *Models) describe(v vendor, offers []openai.Offer) (models []Reachable) {
	listed := len(offers)
	for _, name := range m.catalogue.Names() {
		id, isOwn := strings.CutPrefix(name, v.name+"/")
		isKin := listed == 0 && v.family != "" && strings.HasPrefix(name, v.family)
		if (isOwn || isKin) && !slices.ContainsFunc(offers, func(o openai.Offer) bool { return o.ID == id }) {
			offers = append(offers, openai.Offer{ID: id})
		}
	}
	for i, offer := range offers {
		if m.checkAvailable(v, offer.ID) != nil {
			continue
		}
		info, _ := m.lookup(v, offer.ID)
		r := Reachable{Name: m.name(v, offer.ID), Provider: v.name, Listed: i < listed,
			Window: cmp.Or(info.Window, offer.Info.Window), MaxOutput: cmp.Or(info.MaxOutput, offer.Info.MaxOutput)}
		if v.local {
			r.Window = offer.Info.Window // The catalogue has only what the model could do.
		}
		if p := cmp.Or(info.Price, offer.Info.Price); p != nil {
			r.Price = &ShownPrice{p.Input, p.Output, p.CacheRead, p.CacheWrite}
		}
		models = append(models, r)
	}
	slices.SortStableFunc(models, func(a, b Reachable) int { return strings.Compare(a.Name, b.Name) })
	return models
}
