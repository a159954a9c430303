package mcp

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
)

const (
	separator = "__"
	// maxNameBytes is the longest name of a tool that every provider takes.
	maxNameBytes = 64
	// maxServerBytes leaves a tool twelve characters of its own.
	maxServerBytes = maxNameBytes - len("mcp") - 2*len(separator) - 12
)

func prefixOf(server string) string { return "mcp" + separator + server + separator }

// plainName replaces each character that a provider would refuse in a name.
func plainName(name string) string {
	return strings.Map(func(r rune) rune {
		if 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' || r == '-' {
			return r
		}
		return '_'
	}, name)
}

// marked returns at most so many bytes: the start of a plain name, and a mark of the original.
func marked(plain, original string, bytes int) string {
	mark := fmt.Sprintf("-%.4x", sha256.Sum256([]byte(original)))
	return plain[:min(len(plain), bytes-len(mark))] + mark
}

// isWhole reports whether a rule would take a plain name for one server's, and
// not for another server and the start of its tool.
func isWhole(plain string) bool { return !strings.Contains("_"+plain+"_", separator) }

// yields reports whether a server must leave its plain name to another.
func yields(server string, servers []string) bool {
	name := plainName(server)
	return name != server && slices.ContainsFunc(servers, func(other string) bool { return other != server && plainName(other) == name })
}

// serverPrefixes returns what the names of each server's tools start with. No
// prefix starts with another, so a rule for one server never reaches another.
func serverPrefixes(servers []string) map[string]string {
	prefixes := map[string]string{}
	for _, server := range servers {
		name := plainName(server)
		if yields(server, servers) || !isWhole(name) || len(name) > maxServerBytes {
			words := strings.FieldsFunc(name, func(r rune) bool { return r == '_' })
			name = marked(strings.Join(words, "_"), server, maxServerBytes)
		}
		prefixes[server] = prefixOf(name)
	}
	// A server may be named after the mark of another. It then gets a mark itself.
	for _, server := range servers {
		isShared := slices.ContainsFunc(servers, func(other string) bool { return other != server && prefixes[other] == prefixes[server] })
		if name := plainName(server); isShared && prefixes[server] == prefixOf(name) {
			prefixes[server] = prefixOf(marked(name, server, maxServerBytes))
		}
	}
	return prefixes
}

// A namer names the tools of one server. A name once given is never given to
// another tool, whatever the server lists later. Only the supervisor calls name.
type namer struct {
	// fullPrefix is what prefix would be if it had neither to fit nor to differ from the others.
	prefix, fullPrefix string
	// isOwn is true if fullPrefix cannot stand for another server too.
	isOwn bool
	given map[string]string
	taken map[string]bool
}

func newNamer(server, prefix string, servers []string) *namer {
	plain := plainName(server)
	return &namer{prefix: prefix, fullPrefix: prefixOf(plain), given: map[string]string{}, taken: map[string]bool{},
		isOwn: prefix == prefixOf(plain) || isWhole(plain) && len(plain) > maxServerBytes && !yields(server, servers)}
}

// name returns the name of each tool. Those that need no change choose first,
// and the order of the list does not count.
func (n *namer) name(tools []string) map[string]string {
	tools = slices.Sorted(slices.Values(tools))
	for _, unchanged := range []bool{true, false} {
		for _, tool := range tools {
			plain := plainName(tool)
			if n.given[tool] != "" || unchanged != (plain == tool) {
				continue
			}
			name := n.prefix + plain
			for seed := tool; len(name) > maxNameBytes || n.taken[name]; seed += "+" {
				name = n.prefix + marked(plain, seed, maxNameBytes-len(n.prefix))
			}
			n.given[tool], n.taken[name] = name, true
		}
	}
	return n.given
}

// RuleFor returns the name that stands for all the tools of a server.
func RuleFor(server string) string { return "mcp" + separator + plainName(server) }
