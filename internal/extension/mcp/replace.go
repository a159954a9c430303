package mcp

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/rein/rein/internal/extension"
	"github.com/rein/rein/internal/extension/mcp/config"
)

// Replace makes these the hub's servers. One that is as it was keeps its connection,
// those that are gone have ended when it returns, and the new ones are connecting. The
// host counts only until the hub has had a server. With an error, nothing has changed.
func (h *Hub) Replace(host Host, entries []config.Server, inProcess map[string]*sdk.Server) error {
	h.replacing.Lock()
	defer h.replacing.Unlock()
	before := h.servers()
	after, err := h.arrange(entries, inProcess)
	if err != nil {
		return err
	}
	var ending sync.WaitGroup
	for _, s := range before {
		if !slices.Contains(after, s) {
			ending.Go(func() { s.turnOff(true) })
		}
	}
	ending.Wait()
	h.update(func() {
		if h.IsEmpty() && len(before) == 0 {
			host.Limits = host.Limits.orDefaults()
			h.host, h.folders = host, append([]string{host.Dir}, host.AddedDirs...)
		}
		for _, s := range after {
			if s.mayStart() {
				h.inUse.Store(true)
			}
			switch {
			case slices.Contains(before, s):
			case s.entry.Blocked != "" || s.entry.NeedsApproval:
				s.err = errors.New(cmp.Or(s.entry.Blocked, "it has not been approved"))
			default:
				s.start()
			}
		}
		h.all.Store(&after)
	})
	return nil
}

// arrange returns a server for each name: the hub's own if it has the same definition, or else a new one.
func (h *Hub) arrange(entries []config.Server, inProcess map[string]*sdk.Server) (servers []*server, err error) {
	byName := map[string]config.Server{}
	for _, entry := range entries {
		byName[entry.Name] = entry
	}
	for name := range inProcess {
		byName[name] = config.Server{Name: name, Type: config.SDK, Origin: extension.Origin{Scope: "flag", Path: "the program"}}
	}
	names := slices.Sorted(maps.Keys(byName))
	prefixes, owners := serverPrefixes(names), map[string]string{}
	for _, name := range names {
		entry := byName[name]
		s, err := h.named(name)
		if err != nil || s.inProcess != inProcess[name] || !bytes.Equal(s.entry.Entry, entry.Entry) || s.entry.Origin != entry.Origin || s.entry.Blocked != entry.Blocked {
			s = &server{hub: h, entry: entry, inProcess: inProcess[name], names: newNamer(name, prefixes[name], names), state: Disabled}
		}
		if other, taken := owners[s.names.prefix]; taken {
			return nil, fmt.Errorf("the tools of %.80q and %.80q would have the same names: name the new server otherwise", other, name)
		}
		servers, owners[s.names.prefix] = append(servers, s), name
	}
	return servers, nil
}
