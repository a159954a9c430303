//go:build !unix

package cli

import "os"

// hasLostReader leaves it to the next write to find out.
func hasLostReader(*os.File) bool { return false }
