package composer

import (
	"context"
	"fmt"
	"io"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/rein/rein/internal/environ"
	"github.com/rein/rein/internal/fspath"
	"github.com/rein/rein/internal/media"
	"github.com/rein/rein/internal/message"
	"github.com/rein/rein/internal/surface/tui/edit"
)

const (
	// maxImages and maxImageBytes, in base64, bound the images of one input.
	maxImages     = 20
	maxImageBytes = 20 << 20
	maxImageFile  = 64 << 20
	imageTimeout  = 30 * time.Second
)

// A picture is the value of an atom that stands for an image.
type picture struct {
	number int
	block  message.Block
}

func (p *picture) atom() edit.Content { return edit.Atom(fmt.Sprintf("[Image #%d]", p.number), p) }

// Images returns the images that a line names among its words, as a terminal
// writes a dropped file. A path at which there is no file is only a word.
func Images(text, dir string, env environ.Env) (images []message.Block, err error) {
	var paths []string
	for _, word := range append(splitWords(text), strings.TrimSpace(text)) {
		if path, ok := imagePath(strings.TrimRight(word, ".,;:!?)"), dir, env); ok && isFile(path) && !slices.Contains(paths, path) {
			paths = append(paths, path)
		}
	}
	ctx, cancel := imageContext()
	defer cancel()
	return readImages(ctx, paths)
}

func imageContext() (context.Context, context.CancelFunc) {
	return context.WithTimeoutCause(context.Background(), imageTimeout, fmt.Errorf("it took over %v; try a smaller one", imageTimeout))
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}

// droppedImages returns the paths in text that is nothing but paths of images.
// It goes by their looks alone.
func droppedImages(text, dir string, env environ.Env) []string {
	if len(text) > maxUnfolded {
		return nil
	}
	var paths []string
	for line := range strings.Lines(edit.Plain(text).String()) {
		words, before := splitWords(line), len(paths)
		for _, word := range words {
			if path, ok := imagePath(word, dir, env); ok {
				paths = append(paths, path)
			}
		}
		if len(paths)-before == len(words) {
			continue
		}
		// A path that was copied rather than dropped has its spaces bare.
		path, ok := imagePath(strings.TrimSpace(line), dir, env)
		if !ok || len(paths) > before {
			return nil
		}
		paths = append(paths, path)
	}
	return paths
}

// imagePath returns the file that a word names, if it is plainly the path of an
// image. A bare name is not: "rename logo.png" is about the file, not the picture.
func imagePath(word, dir string, env environ.Env) (path string, ok bool) {
	if strings.HasPrefix(word, "file://") {
		u, err := url.Parse(word)
		if err != nil {
			return "", false
		}
		if word = u.Path; runtime.GOOS == "windows" {
			word = strings.TrimPrefix(word, "/")
		}
	}
	switch strings.ToLower(filepath.Ext(word)) {
	case ".png", ".jpg", ".jpeg", ".gif", ".webp":
		return fspath.Abs(word, dir, env.Home()), isAnchored(word)
	}
	return "", false
}

// isAnchored reports whether a path says where it starts.
func isAnchored(path string) bool {
	first, _, ok := strings.Cut(path, "/")
	return filepath.IsAbs(path) || ok && (first == "~" || first == "." || first == "..")
}

func readImages(ctx context.Context, paths []string) ([]message.Block, error) {
	var images []message.Block
	for _, path := range paths {
		image, err := readImage(ctx, path)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", filepath.Base(path), err)
		}
		images = append(images, image)
		if err := checkImages(images); err != nil {
			return nil, err
		}
	}
	return images, nil
}

func readImage(ctx context.Context, path string) (message.Block, error) {
	if !isFile(path) { // Opening a pipe would wait for ever.
		return message.Block{}, fmt.Errorf("no such file on this machine, in %s", filepath.Dir(path))
	}
	file, err := os.Open(path)
	if err != nil {
		return message.Block{}, err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, maxImageFile+1))
	if err != nil {
		return message.Block{}, err
	} else if len(data) > maxImageFile {
		return message.Block{}, fmt.Errorf("the file is over %d MiB; scale it down", maxImageFile>>20)
	}
	return fitImage(ctx, data)
}

func fitImage(ctx context.Context, data []byte) (message.Block, error) {
	image, err := media.FitImage(ctx, data)
	return image.Block(), err
}

func checkImages(images []message.Block) error {
	size := 0
	for _, image := range images {
		size += len(image.Base64)
	}
	if len(images) > maxImages || size > maxImageBytes {
		return fmt.Errorf("an input takes %d images and %d MiB of them; send fewer", maxImages, maxImageBytes>>20)
	}
	return nil
}
