package mcp

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/rein/rein/internal/media"
	"github.com/rein/rein/internal/message"
	"github.com/rein/rein/internal/tool"
)

// Of one result, so many images are shown and so many other things are saved.
const (
	maxImages = 10
	maxFiles  = 50
)

// maxResult is the size of the longest result, with the note on its cutting.
func (h *Hub) maxResult() int { return h.host.Limits.OutputTokens*bytesPerToken + 2000 }

func (h *Hub) toolResult(ctx context.Context, result *sdk.CallToolResult) tool.Result {
	r := h.newRendering()
	for _, content := range result.Content {
		r.add(ctx, content)
	}
	r.blocks = append(r.blocks, structured(result)...)
	blocks := r.finish()
	texts := slices.DeleteFunc(slices.Clone(blocks), isMedia)
	return tool.Result{Content: blocks, IsError: result.IsError, Details: texts}
}

func isMedia(b message.Block) bool { return b.Kind != message.KindText }

// structured returns a result's structured content, unless its text says the same.
func structured(result *sdk.CallToolResult) []message.Block {
	if result.StructuredContent == nil {
		return nil
	}
	for _, content := range result.Content {
		text, isText := content.(*sdk.TextContent)
		if !isText {
			continue
		}
		var value any = text.Text
		// Servers in Python wrap what is not an object.
		same := func() bool {
			return reflect.DeepEqual(result.StructuredContent, value) || reflect.DeepEqual(result.StructuredContent, map[string]any{"result": value})
		}
		if same() || json.Unmarshal([]byte(text.Text), &value) == nil && same() {
			return nil
		}
	}
	data, _ := message.Marshal(result.StructuredContent) // It was JSON.
	return []message.Block{message.Text(string(data))}
}

// A rendering turns a server's content into blocks that every provider takes.
type rendering struct {
	host          *Host
	blocks        []message.Block
	images, files int
}

func (h *Hub) newRendering() *rendering { return &rendering{host: &h.host} }

func (r *rendering) say(text string) {
	if strings.TrimSpace(text) != "" {
		r.blocks = append(r.blocks, message.Text(strings.ToValidUTF8(text, "\uFFFD")))
	}
}

func (r *rendering) add(ctx context.Context, content sdk.Content) {
	switch c := content.(type) {
	case *sdk.TextContent:
		r.say(c.Text)
	case *sdk.ImageContent:
		r.addBytes(ctx, "An image", c.MIMEType, c.Data)
	case *sdk.AudioContent:
		r.addBytes(ctx, "Audio", c.MIMEType, c.Data)
	case *sdk.ResourceLink:
		r.say(strings.TrimSpace(fmt.Sprintf("[A link to the resource %s: %s] %s", cmp.Or(c.Title, c.Name), c.URI, c.Description)))
	case *sdk.EmbeddedResource:
		r.addResource(ctx, c.Resource)
	default:
		r.say("[Content of a kind that rein cannot show]")
	}
}

func (r *rendering) addResource(ctx context.Context, resource *sdk.ResourceContents) {
	switch {
	case resource == nil:
	case resource.Blob != nil:
		r.addBytes(ctx, "The resource "+resource.URI, resource.MIMEType, resource.Blob)
	default:
		r.say(fmt.Sprintf("[The resource %s]\n%s", resource.URI, resource.Text))
	}
}

// addBytes shows data that is an image, whatever it claims to be, and saves any other.
func (r *rendering) addBytes(ctx context.Context, what, mediaType string, data []byte) {
	if r.addImage(ctx, data) {
		return
	}
	what = fmt.Sprintf("%s (%.80s, %d bytes)", what, cmp.Or(mediaType, "of no known type"), len(data))
	if path, err := r.save(extensionOf(mediaType), data); err != nil {
		r.say(fmt.Sprintf("[%s could not be saved: %v]", what, err))
	} else {
		r.say(fmt.Sprintf("[%s is saved in %s]", what, path))
	}
}

func (r *rendering) addImage(ctx context.Context, data []byte) bool {
	if r.images == maxImages || !media.IsImage(data) {
		return false
	}
	r.images++
	image, err := media.FitImage(ctx, data)
	if err != nil {
		return false
	}
	if r.blocks = append(r.blocks, image.Block()); image.Size != image.Original {
		r.say(fmt.Sprintf("[The image was scaled from %dx%d to %dx%d.]", image.Original.X, image.Original.Y, image.Size.X, image.Size.Y))
	}
	return true
}

func (r *rendering) save(extension string, data []byte) (string, error) {
	if r.files++; r.files > maxFiles {
		return "", fmt.Errorf("a result may hold %d files", maxFiles)
	}
	return r.host.save(extension, data)
}

func (h *Host) save(extension string, data []byte) (string, error) {
	if h.Save == nil {
		return "", errors.New("there is no session to keep it")
	}
	return h.Save(extension, data)
}

// extensionOf knows only harmless types, so that a server cannot make its file a program.
func extensionOf(mediaType string) string {
	mediaType, _, _ = strings.Cut(strings.ToLower(mediaType), ";")
	_, subtype, _ := strings.Cut(strings.TrimSpace(mediaType), "/")
	switch subtype = strings.TrimPrefix(subtype, "x-"); subtype {
	case "pdf", "json", "csv", "xml", "zip", "png", "jpeg", "gif", "webp", "wav", "ogg", "flac", "webm", "mp3", "mp4":
		return "." + subtype
	case "mpeg":
		return ".mp3"
	case "plain":
		return ".txt"
	}
	return ".bin"
}

// finish returns the blocks. Text that is over the limit is cut, and saved whole.
func (r *rendering) finish() []message.Block {
	if r.blocks == nil {
		return []message.Block{message.Text("(no content)")}
	}
	limit, text := r.host.Limits.OutputTokens*bytesPerToken, message.TextOf(r.blocks)
	if len(text) <= limit {
		return r.blocks
	}
	rest := "Ask for less, if the tool can filter or page."
	if path, err := r.host.save(".txt", []byte(text)); err == nil {
		rest = "The whole is saved in " + path + "."
	}
	cut := fmt.Sprintf("%s\n[Truncated: these are the first %d of %d bytes (MAX_MCP_OUTPUT_TOKENS). %s]", excerpt(text, limit), limit, len(text), rest)
	return append([]message.Block{message.Text(cut)}, slices.DeleteFunc(r.blocks, func(b message.Block) bool { return !isMedia(b) })...)
}
