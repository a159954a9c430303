package acp

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"path/filepath"
	"strings"
	"unicode"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/rein/rein"
	"github.com/rein/rein/internal/media"
	"github.com/rein/rein/internal/message"
)

// readPrompt puts a prompt together. A link to a file becomes a mention, which the
// session reads under its rules. Embedded content is named in the text, and attached.
func (s *session) readPrompt(ctx context.Context, blocks []sdk.ContentBlock) (in rein.Input, err error) {
	var text strings.Builder
	for i, block := range blocks {
		var words string
		var attachment rein.Block
		switch {
		case block.Text != nil:
			words = block.Text.Text
		case block.ResourceLink != nil:
			words = mention(block.ResourceLink)
		case block.Image != nil:
			attachment, err = readMedia(ctx, block.Image.Data)
		case block.Resource != nil:
			words, attachment, err = s.readResource(ctx, block.Resource.Resource)
		default:
			err = errors.New("it is not text, an image, a link or a resource")
		}
		if err != nil {
			return rein.Input{}, invalid("block %d of the prompt cannot be used: %v", i+1, err)
		}
		if attachment.Kind != "" {
			in.Attachments = append(in.Attachments, attachment)
		}
		text.WriteString(separator(text.String(), words, block.Text != nil && i > 0 && blocks[i-1].Text != nil))
		text.WriteString(words)
	}
	in.Text = text.String()
	return in, nil
}

// separator keeps two pieces of a prompt from running into one word.
func separator(before, after string, areTexts bool) string {
	switch {
	case before == "" || after == "" || strings.TrimRightFunc(before, unicode.IsSpace) != before || strings.TrimLeftFunc(after, unicode.IsSpace) != after:
		return ""
	case areTexts:
		return "\n"
	}
	return " "
}

// filePath returns the path that a URI names on this machine, if it does, and its range of lines.
func filePath(uri string) (path, lines string) {
	u, err := url.Parse(uri)
	if err != nil || u.Scheme != "file" || u.Host != "" && u.Host != "localhost" {
		if path = strings.TrimPrefix(uri, "file://"); !filepath.IsAbs(path) { // Some clients escape nothing.
			return "", ""
		}
		return path, ""
	}
	if path = filepath.FromSlash(u.Path); !filepath.IsAbs(path) {
		path = strings.TrimPrefix(path, string(filepath.Separator)) // It comes before a drive's letter.
	}
	if strings.HasPrefix(u.Fragment, "L") {
		lines = "#" + strings.ReplaceAll(u.Fragment, ":", "-")
	}
	return path, lines
}

func mention(link *sdk.ContentBlockResourceLink) string {
	path, lines := filePath(link.Uri)
	switch {
	case path == "":
		return fmt.Sprintf("[%s](%s)", link.Name, link.Uri)
	case strings.ContainsFunc(path, unicode.IsSpace):
		return `@"` + path + `"` + lines
	}
	return "@" + path + lines
}

func (s *session) readResource(ctx context.Context, resource sdk.EmbeddedResourceResource) (name string, attachment rein.Block, err error) {
	text, blob := resource.TextResourceContents, resource.BlobResourceContents
	switch {
	case text != nil:
		name = text.Uri
	case blob != nil:
		name = blob.Uri
	default:
		return "", attachment, errors.New("the resource has neither a text nor a blob")
	}
	path, lines := filePath(name)
	name = cmp.Or(path+lines, name)
	// The client has read the file itself, and some attach whichever one is open.
	if path != "" && errors.Is(s.core.Load().CheckRead(ctx, path), fs.ErrPermission) {
		s.feed.warn(name + " is not attached: a Read rule covers it.")
		return name, attachment, nil
	}
	if blob != nil {
		attachment, err = readMedia(ctx, blob.Blob)
		return name, attachment, err
	}
	return name, rein.Block{Kind: message.KindDocument, Text: name + "\n\n" + text.Text}, nil
}

// readMedia goes by the content, whatever type the client has given it.
func readMedia(ctx context.Context, encoded string) (rein.Block, error) {
	data, err := base64.StdEncoding.DecodeString(encoded)
	switch {
	case err != nil:
		return rein.Block{}, fmt.Errorf("it is not in base64: %w", err)
	case media.IsPDF(data):
		_, err := media.CheckPDF(data)
		return rein.Block{Kind: message.KindDocument, MediaType: "application/pdf", Base64: base64.StdEncoding.EncodeToString(data)}, err
	case !media.IsImage(data):
		return rein.Block{}, errors.New("it is not a PNG, JPEG, GIF, WebP or PDF file")
	}
	image, err := media.FitImage(ctx, data)
	return image.Block(), err
}
