package briefing

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rein/rein/internal/fspath"
	"github.com/rein/rein/internal/message"
	"github.com/rein/rein/internal/plain"
	"github.com/rein/rein/internal/state/memory"
)

// These are for one prompt. The attachment that passes the limit on tokens is the last.
const (
	maxAttachments    = 20
	maxAttachedTokens = 60_000
	maxListed         = 500
)

// Attach returns the files and folders that a text mentions.
func (b *Briefing) Attach(ctx context.Context, prompt string) []message.Block {
	var blocks []message.Block
	var done []mention
	for _, word := range mentionWords(prompt) {
		m, ok := find(word, b.config.Dir(), b.config.Home)
		// Without its slash, a word such as @/lib is more likely an import alias.
		if !ok || m.folder && !m.slash && !b.inProject(m.path) {
			continue
		}
		if m.slash = false; slices.Contains(done, m) {
			continue
		}
		if len(done) == maxAttachments || message.EstimateTokens(blocks) > maxAttachedTokens {
			b.config.Notice(plain.Text(fmt.Sprintf("@%s and the mentions after it are not attached: a prompt takes %d files or %d tokens.", word, maxAttachments, maxAttachedTokens)))
			break
		}
		done = append(done, m)
		attached, err := b.attachment(ctx, m)
		if ctx.Err() != nil {
			break
		}
		if err != nil {
			b.config.Notice(plain.Text(fmt.Sprintf("%s is not attached: %s.", m.path, strings.TrimRight(err.Error(), ".\n"))))
		}
		blocks = append(blocks, attached...)
	}
	return blocks
}

func (b *Briefing) attachment(ctx context.Context, m mention) ([]message.Block, error) {
	if m.folder {
		return b.listing(m.path)
	}
	if b.config.Read == nil {
		return nil, errors.New("the Read tool is off")
	}
	content, err := b.config.Read(ctx, m.path, m.offset, m.limit)
	if err != nil {
		return nil, err
	}
	b.Touched(m.path)
	blocks := []message.Block{reminderf("The user mentioned %q, so it has been read for you:\n\n%s", m.path, message.TextOf(content))}
	for _, block := range content {
		if block.Kind != message.KindText {
			blocks = append(blocks, block)
		}
	}
	return blocks, nil
}

// listing passes no gate, so it keeps to the project and leaves out what is hidden.
func (b *Briefing) listing(folder string) ([]message.Block, error) {
	if b.config.Hides(folder) {
		return nil, errors.New("a Read rule covers the folder")
	}
	if !b.inProject(folder) {
		return nil, errors.New("only the project's own folders are listed")
	}
	names, err := memory.List(folder, maxListed+1)
	if err != nil {
		return nil, err
	}
	var lines []string
	for _, name := range names[:min(len(names), maxListed)] {
		path := filepath.Join(folder, name)
		if b.config.Hides(path) {
			continue
		}
		if fspath.IsDir(path) {
			name += "/"
		}
		lines = append(lines, strings.ReplaceAll(plain.Text(name), "\n", `\n`))
	}
	if len(names) > maxListed {
		lines = append(lines, fmt.Sprintf("[Only %d of its entries are shown.]", maxListed))
	} else if len(lines) == 0 {
		lines = []string{"[Nothing to show.]"}
	}
	return []message.Block{reminderf("The user mentioned the folder %q, which holds:\n\n%s", folder, strings.Join(lines, "\n"))}, nil
}

func (b *Briefing) inProject(path string) bool {
	path = fspath.Real(path)
	return slices.ContainsFunc(append([]string{b.config.Root, b.config.TrustKey}, b.config.AddedDirs...), func(folder string) bool {
		_, ok := fspath.Below(fspath.Real(folder), path)
		return ok
	})
}
