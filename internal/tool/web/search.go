package web

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/rein/rein/internal/message"
	"github.com/rein/rein/internal/provider"
	"github.com/rein/rein/internal/safety/permission"
	"github.com/rein/rein/internal/tool"
)

const (
	searchTimeout = 3 * time.Minute
	maxHits       = 15
	// searchFeeUSD is what Anthropic charges for one search, beside the tokens.
	searchFeeUSD = 0.01
)

type searchInput struct {
	Query   string   `json:"query"`
	Allowed []string `json:"allowed_domains"`
	Blocked []string `json:"blocked_domains"`
}

type hit struct {
	Title   string `json:"title"`
	URL     string `json:"url"`
	Snippet string `json:"-"`
}

// Search returns the WebSearch tool.
func (t *Tools) Search() tool.Tool {
	return tool.Tool{
		Name: "WebSearch", Deferred: true,
		Description: "Search the web, for what is newer than your training or too specific for it. Name the pages that you rely on in your answer.",
		Schema: `{"type": "object", "required": ["query"], "properties": {
			"query": {"type": "string", "minLength": 2, "maxLength": 1000},
			"allowed_domains": {"type": "array", "items": {"type": "string"}},
			"blocked_domains": {"type": "array", "items": {"type": "string"}}}}`,
		Prepare: tool.Typed(func(in searchInput) (tool.Call, error) {
			if len(in.Allowed) > 0 && len(in.Blocked) > 0 {
				return tool.Call{}, errors.New("give allowed_domains or blocked_domains, not both")
			}
			return tool.Call{Summary: in.Query, Concurrent: true, Run: func(ctx context.Context, _ string) tool.Result { return t.search(ctx, in) }}, nil
		}),
	}
}

func (t *Tools) search(ctx context.Context, in searchInput) tool.Result {
	ctx, cancel := context.WithTimeoutCause(ctx, searchTimeout, fmt.Errorf("it took more than %s", searchTimeout))
	defer cancel()
	began, engine := time.Now(), t.askProvider
	if t.SearXNG() != "" {
		engine = t.askSearXNG
	}
	hits, summary, err := engine(ctx, in)
	if err != nil {
		return tool.Failf("The search failed: %v.", strings.TrimSuffix(cmp.Or(context.Cause(ctx), err).Error(), "."))
	}
	found := len(hits)
	if hits = slices.DeleteFunc(hits, func(h hit) bool { return !t.wants(in, h.URL) }); len(hits) < found {
		summary = "" // It may repeat what those said.
	}
	hits = hits[:min(len(hits), maxHits)]
	var text strings.Builder
	for _, h := range hits {
		fmt.Fprintf(&text, "%s\n\n", strings.TrimSpace(fmt.Sprintf("%.200s\n%.1000s\n%.500s", h.Title, h.URL, h.Snippet)))
	}
	details := map[string]any{"query": in.Query, "results": []any{map[string]any{"content": hits}}, "durationSeconds": time.Since(began).Seconds()}
	if len(hits) == 0 {
		return tool.Text("Nothing was found. Try other words.", details)
	}
	return tool.Text(quoted(text.String()+summary), details)
}

// wants reports whether a result fits the call's domains, and no rule denies its own.
func (t *Tools) wants(in searchInput, link string) bool {
	u, err := url.Parse(link)
	if err != nil || t.Policy().DeniesHost(u.Hostname()) {
		return false
	}
	covers := func(domain string) bool {
		domain, _, _ = strings.Cut(domain, "/")
		return permission.MatchDomain(domain, u.Hostname()) || permission.MatchDomain("*."+domain, u.Hostname())
	}
	return !slices.ContainsFunc(in.Blocked, covers) && (len(in.Allowed) == 0 || slices.ContainsFunc(in.Allowed, covers))
}

func (t *Tools) askSearXNG(ctx context.Context, in searchInput) (hits []hit, summary string, err error) {
	const setting = "webSearch.searxngUrl"
	server, err := provider.NewEndpoint(provider.TrimURL(t.SearXNG(), "/search"), setting, t.Env())
	if err != nil {
		return nil, "", err
	}
	defer server.HTTP.CloseIdleConnections()
	query := url.Values{"format": {"json"}, "q": {in.Query}}
	if len(in.Allowed) > 0 {
		query.Set("q", in.Query+" site:"+strings.Join(in.Allowed, " OR site:"))
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, provider.JoinURL(server.BaseURL, "/search?"+query.Encode()), nil)
	if err != nil {
		return nil, "", err
	}
	request.Header, request.Close = server.Header, true
	response, err := server.HTTP.Do(request)
	if err != nil {
		return nil, "", fmt.Errorf("%w; check %s", err, setting)
	}
	defer response.Body.Close()
	body, err := io.ReadAll(io.LimitReader(response.Body, maxPageBytes))
	if err != nil {
		return nil, "", err
	}
	results := gjson.GetBytes(body, "results")
	if response.StatusCode != http.StatusOK || !results.IsArray() {
		return nil, "", fmt.Errorf("SearXNG answered %d without results; check %s, and that json is among the server's search.formats", response.StatusCode, setting)
	}
	for _, r := range results.Array() {
		hits = append(hits, hit{r.Get("title").Str, r.Get("url").Str, r.Get("content").Str})
	}
	return hits, "", nil
}

func (t *Tools) askProvider(ctx context.Context, in searchInput) (hits []hit, summary string, err error) {
	const mend = "the user can set webSearch.searxngUrl to a SearXNG server"
	model := t.Model()
	if !model.SearchesWeb {
		return nil, "", fmt.Errorf("the provider of %s has no search; %s", model.Name, mend)
	}
	blocks, usage, err := ask(ctx, model, &provider.Request{WebSearch: &provider.WebSearch{Allowed: in.Allowed, Blocked: in.Blocked},
		System: []string{"Search the web for the query, and report briefly what the results say, and which says what."}}, in.Query)
	var searches float64
	var failure string
	for _, b := range blocks {
		switch content := gjson.GetBytes(b.Raw, "content"); {
		case b.Kind == message.KindText:
			summary += b.Text // Citations cut a sentence into blocks.
		case b.Kind != "web_search_tool_result":
		case content.IsArray():
			searches++
			for _, r := range content.Array() {
				hits = append(hits, hit{Title: r.Get("title").Str, URL: r.Get("url").Str})
			}
		default:
			failure = content.Get("error_code").Str
		}
	}
	if t.Book(model, usage, searches*searchFeeUSD); err == nil && searches == 0 {
		err = fmt.Errorf("the provider did not search (%.80s); if it cannot, %s", cmp.Or(failure, "it gave no reason"), mend)
	}
	return hits, summary, err
}
