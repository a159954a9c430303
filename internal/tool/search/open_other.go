//go:build !unix

package search

import (
	"io"
	"os"
)

func openNow(path string) (io.ReadCloser, error) { return os.Open(path) }
