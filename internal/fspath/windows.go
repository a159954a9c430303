package fspath

import (
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

const onWindows = runtime.GOOS == "windows"

// onDrive gives a drive to Git Bash's /c/a, and to \a, which is on that of base.
func onDrive(path, base string) string {
	if path = fromGitBash(path); !filepath.IsAbs(path) && strings.IndexAny(path, `/\`) == 0 {
		return filepath.VolumeName(base) + path
	}
	return path
}

// fromGitBash turns /c/a into C:/a, and leaves any other path alone.
func fromGitBash(path string) string {
	if drive, rest, _ := strings.Cut(strings.TrimPrefix(path, "/"), "/"); strings.HasPrefix(path, "/") && isDrive(drive+":") {
		return strings.ToUpper(drive) + ":/" + rest
	}
	return path
}

func isDrive(text string) bool {
	return len(text) == 2 && text[1] == ':' && 'a' <= text[0]|0x20 && text[0]|0x20 <= 'z'
}

// ToPosix returns a path of Windows's as Git Bash spells it, such as /c/a for
// C:\a, but with a share below /UNC. Elsewhere it returns the path.
func ToPosix(path string) string {
	if !onWindows {
		return path
	}
	return toPosix(path)
}

func toPosix(path string) string {
	path = strings.ReplaceAll(plainVolume(path), `\`, "/")
	for _, mount := range []string{"/proc/cygdrive/", "/cygdrive/"} {
		if rest, ok := strings.CutPrefix(path, mount); ok {
			return "/" + rest
		}
	}
	if drive, rest, _ := strings.Cut(path, "/"); isDrive(drive) {
		return strings.TrimSuffix("/"+strings.ToLower(drive[:1])+"/"+rest, "/")
	} else if strings.HasPrefix(path, "//") && !strings.HasPrefix(path, "///") {
		return "/UNC" + path[1:]
	}
	return path
}

// FromPosix is the reverse of [ToPosix]. It keeps the slashes, so the path may be a pattern.
func FromPosix(path string) string {
	if !onWindows {
		return path
	}
	return fromPosix(path)
}

func fromPosix(path string) string {
	if share, ok := strings.CutPrefix(path, "/UNC/"); ok {
		return "//" + share
	}
	return fromGitBash(path)
}

// plainVolume takes \\?\ or \\.\ off a path on a drive.
func plainVolume(path string) string {
	if len(path) >= 6 && isDrive(path[4:6]) && slices.Contains([]string{"//?/", "//./", "/??/"}, strings.ReplaceAll(path[:4], `\`, "/")) {
		return path[4:]
	}
	return path
}

// IsRemote reports whether a path of Windows's is on a share or names a device.
// Even to look at one may send the user's password hash to another machine.
func IsRemote(path string) bool {
	return onWindows && len(filepath.VolumeName(plainVolume(path))) > 2
}

// Spelled returns an absolute path with the names that its files have on the disk.
// Windows also finds .env as .ENV, ".env. ", .env::$DATA, ENV~1 and below \\?\.
// Elsewhere it returns the path.
func Spelled(path string) string {
	if !onWindows {
		return path
	}
	path = plainVolume(path)
	volume := filepath.VolumeName(path)
	path = filepath.Clean(volume + withoutDecoration(path[len(volume):]))
	for known := path; ; known = filepath.Dir(known) {
		if spelled, err := filepath.EvalSymlinks(known); err == nil {
			return filepath.Join(spelled, path[len(known):])
		} else if known == filepath.Dir(known) {
			return path
		}
	}
}

// withoutDecoration takes the stream, and the last dots and spaces, off each name in a path.
func withoutDecoration(path string) string {
	names := strings.Split(strings.ReplaceAll(path, "/", `\`), `\`)
	for i, name := range names {
		if name, _, _ = strings.Cut(name, ":"); name != "." && name != ".." {
			names[i] = strings.TrimRight(name, ". ")
		}
	}
	return strings.Join(names, `\`)
}
