package mcp

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/rein/rein/internal/message"
	"github.com/rein/rein/internal/plain"
	"github.com/rein/rein/internal/safety/effect"
	"github.com/rein/rein/internal/tool"
)

// The names of the tools for resources.
const (
	listToolName = "ListMcpResourcesTool"
	ReadToolName = "ReadMcpResourceTool"
)

// A Resource names something that a server can be asked for.
type Resource struct {
	Server string `json:"server"`
	URI    string `json:"uri"`
}

// A listedResource has a URI or a template of one, or else the Error that kept its server from listing.
type listedResource struct {
	Name        string `json:"name,omitempty"`
	URI         string `json:"uri,omitempty"`
	Template    string `json:"uriTemplate,omitempty"`
	Description string `json:"description,omitempty"`
	MediaType   string `json:"mimeType,omitempty"`
	Server      string `json:"server"`
	Error       string `json:"error,omitempty"`
}

// ResourceTools returns the tools that list and read resources, if there are servers.
func (h *Hub) ResourceTools() []tool.Tool {
	if h.IsEmpty() {
		return nil
	}
	return []tool.Tool{{
		Name: listToolName, Deferred: true, MaxResult: h.maxResult(), Prepare: tool.Typed(h.prepareList),
		Description: "List the resources of MCP servers, and the templates from which more URIs can be made.",
		Schema:      `{"type": "object", "properties": {"server": {"type": "string", "description": "Leave it out for all servers"}}}`,
	}, {
		Name: ReadToolName, Deferred: true, MaxResult: h.maxResult(), Prepare: tool.Typed(h.PrepareRead),
		Description: "Read a resource of an MCP server.",
		Schema:      `{"type": "object", "required": ["server", "uri"], "properties": {"server": {"type": "string"}, "uri": {"type": "string"}}}`,
	}}
}

// prepareList needs no approval: like the listing of tools, it tells a server nothing.
func (h *Hub) prepareList(in Resource) (tool.Call, error) {
	servers := h.visible()
	if in.Server != "" {
		s, err := find(servers, in.Server)
		if err != nil {
			return tool.Call{}, err
		}
		servers = []*server{s}
	}
	run := func(ctx context.Context, callID string) tool.Result {
		lists := make([][]listedResource, len(servers))
		var listing sync.WaitGroup
		for i, s := range servers {
			if in.Server != "" || s.hasResources() {
				listing.Go(func() { lists[i] = s.resources(ctx, callID) })
			}
		}
		listing.Wait()
		return h.newRendering().asJSON(append([]listedResource{}, slices.Concat(lists...)...))
	}
	return tool.Call{Summary: plain.Line(in.Server, 200), Effect: effect.Effect{Kind: effect.Session}, Concurrent: true, Run: run}, nil
}

func (s *server) hasResources() bool {
	s.hub.mu.Lock()
	defer s.hub.mu.Unlock()
	return s.listing.hasResources
}

func (s *server) resources(ctx context.Context, callID string) (list []listedResource) {
	ctx, cancel := context.WithTimeout(ctx, s.hub.host.Limits.Start)
	defer cancel()
	name := s.entry.Name
	err := s.ask(ctx, callID, func(r *request) error {
		resources, resourcesErr := pages(func(cursor string) ([]*sdk.Resource, string, error) {
			page, err := r.session.ListResources(r.ctx, &sdk.ListResourcesParams{Cursor: cursor})
			if err != nil {
				return nil, "", err
			}
			return page.Resources, page.NextCursor, nil
		})
		templates, templatesErr := pages(func(cursor string) ([]*sdk.ResourceTemplate, string, error) {
			page, err := r.session.ListResourceTemplates(r.ctx, &sdk.ListResourceTemplatesParams{Cursor: cursor})
			if err != nil {
				return nil, "", err
			}
			return page.ResourceTemplates, page.NextCursor, nil
		})
		for _, one := range resources {
			list = append(list, listedResource{Name: one.Name, URI: one.URI, Description: excerpt(one.Description, 300), MediaType: one.MIMEType, Server: name})
		}
		for _, one := range templates {
			list = append(list, listedResource{Name: one.Name, Template: one.URITemplate, Description: excerpt(one.Description, 300), MediaType: one.MIMEType, Server: name})
		}
		return errors.Join(resourcesErr, templatesErr)
	})
	if err != nil {
		list = append(list, listedResource{Server: name, Error: err.Error()})
	}
	return list
}

// PrepareRead returns the call that reads a resource. The rules for its whole server hold for it.
func (h *Hub) PrepareRead(in Resource) (tool.Call, error) {
	s, err := find(h.visible(), in.Server)
	if err != nil {
		return tool.Call{}, err
	}
	run := func(ctx context.Context, callID string) tool.Result {
		result, err := s.read(ctx, callID, in.URI)
		if err != nil {
			return tool.Failf("%v", err)
		}
		return h.resourceResult(ctx, result.Contents)
	}
	return tool.Call{Summary: plain.Line(s.entry.Name+":"+in.URI, 200), Effect: s.readEffect(), Concurrent: true, Run: run}, nil
}

// ReadWhole reads a resource for a program, which gets it as the server has sent it. Admit may refuse that.
func (h *Hub) ReadWhole(ctx context.Context, in Resource, admit func(effect.Effect) error) (*sdk.ReadResourceResult, error) {
	s, err := find(h.servers(), in.Server)
	if err != nil {
		return nil, err
	}
	if err := admit(s.readEffect()); err != nil {
		return nil, err
	}
	return s.read(ctx, "", in.URI)
}

func (s *server) readEffect() effect.Effect {
	return effect.Effect{Kind: effect.Unknown, FullName: s.names.fullPrefix, SharesName: !s.names.isOwn}
}

func (s *server) read(ctx context.Context, callID, uri string) (result *sdk.ReadResourceResult, err error) {
	err = s.ask(ctx, callID, func(r *request) (err error) {
		result, err = r.session.ReadResource(r.ctx, &sdk.ReadResourceParams{URI: uri})
		return err
	})
	return result, err
}

func (h *Hub) resourceResult(ctx context.Context, contents []*sdk.ResourceContents) tool.Result {
	type part struct {
		URI       string `json:"uri"`
		MediaType string `json:"mimeType,omitempty"`
		Text      string `json:"text,omitempty"`
		SavedTo   string `json:"blobSavedTo,omitempty"`
	}
	r, parts := h.newRendering(), []part{}
	for _, c := range contents {
		if c == nil {
			continue
		}
		p := part{URI: c.URI, MediaType: c.MIMEType, Text: c.Text}
		if c.Blob != nil {
			var err error
			if p.SavedTo, err = r.save(extensionOf(c.MIMEType), c.Blob); err != nil {
				p.SavedTo, p.Text = "", fmt.Sprintf("[Its %d bytes could not be saved: %v]", len(c.Blob), err)
			}
			r.addImage(ctx, c.Blob)
		}
		parts = append(parts, p)
	}
	return r.asJSON(map[string]any{"contents": parts})
}

func (r *rendering) asJSON(value any) tool.Result {
	data, _ := message.Marshal(value) // It holds only strings.
	r.blocks = slices.Insert(r.blocks, 0, message.Text(string(data)))
	result := tool.Result{Content: r.finish()}
	if result.Content[0].Text == string(data) {
		result.Details = value
	}
	return result
}

// Mentions returns the resources that a prompt names as @server:uri, at most ten.
func (h *Hub) Mentions(prompt string) (found []Resource) {
	const maxMentions = 10
	if len(h.servers()) == 0 || !strings.Contains(prompt, "@") {
		return nil
	}
	servers := h.visible()
	for word := range strings.FieldsSeq(prompt) {
		word, isMention := strings.CutPrefix(strings.TrimLeft(word, `(["'`), "@")
		if !isMention {
			continue
		}
		var named Resource
		for _, s := range servers { // Of the servers a and a:b, the later is the closer match.
			if uri, ok := strings.CutPrefix(word, s.entry.Name+":"); ok {
				named = Resource{s.entry.Name, strings.TrimRight(uri, `.,;:!?)]"'`)}
			}
		}
		if named.URI != "" && len(found) < maxMentions && !slices.Contains(found, named) {
			found = append(found, named)
		}
	}
	return found
}

// Lists reports whether a server has a resource in its list.
func (h *Hub) Lists(ctx context.Context, resource Resource) bool {
	s, err := find(h.visible(), resource.Server)
	return err == nil && slices.ContainsFunc(s.resources(ctx, ""), func(r listedResource) bool { return r.URI == resource.URI })
}
