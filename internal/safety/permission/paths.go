package permission

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/rein/rein/internal/fspath"
	"github.com/rein/rein/internal/safety/bash"
)

func withinAny(path string, folders []string) bool {
	return slices.ContainsFunc(folders, func(folder string) bool { return fspath.Contains(folder, path) })
}

// isProtected reports whether a write to a path could make a program run later,
// outside rein's sight. What lies above the working folder is not held against it.
func (p *Policy) isProtected(path string) bool {
	if root := p.WorkDir(); fspath.Contains(root, path) && path != root {
		path = path[len(root):]
	} else if fspath.Contains(p.Root, path) && path != p.Root {
		path = path[len(p.Root):]
	} else if fspath.Contains(p.ConfigDir, path) {
		return true
	}
	segments := strings.Split(slashed(path, true), "/")
	for i, name := range segments {
		var next string
		if i+1 < len(segments) {
			next = segments[i+1]
		}
		switch name {
		case ".git", ".vscode", ".idea", ".husky", ".cargo", ".devcontainer", ".yarn", ".mvn":
			return true
		case ".claude":
			if next != "worktrees" {
				return true
			}
		case ".config":
			if next == "git" {
				return true
			}
		}
	}
	switch segments[len(segments)-1] {
	case ".gitconfig", ".gitmodules", ".bashrc", ".bash_profile", ".bash_login", ".bash_aliases", ".bash_logout",
		".zshrc", ".zprofile", ".zshenv", ".zlogin", ".zlogout", ".profile", ".envrc", ".npmrc", ".yarnrc", ".yarnrc.yml",
		".pnp.cjs", ".pnp.loader.mjs", ".pnpmfile.cjs", "bunfig.toml", ".bunfig.toml", ".bazelrc", ".bazelversion", ".bazeliskrc",
		".pre-commit-config.yaml", "lefthook.yml", "lefthook.yaml", ".lefthook.yml", ".lefthook.yaml", "gradle-wrapper.properties",
		"maven-wrapper.properties", ".devcontainer.json", ".ripgreprc", "pyrightconfig.json", ".mcp.json", ".lsp.json", ".claude.json",
		"profile.ps1", "microsoft.powershell_profile.ps1", "microsoft.vscode_profile.ps1":
		return true
	}
	return false
}

// isOwnSettings reports whether a change at path could alter rein's own rules.
func (p *Policy) isOwnSettings(t touch) bool {
	return slices.ContainsFunc(t.paths, func(path string) bool {
		path = strings.ToLower(path)
		isProjectSettings := filepath.Base(filepath.Dir(path)) == ".claude" &&
			(filepath.Base(path) == "settings.json" || filepath.Base(path) == "settings.local.json")
		return isProjectSettings || slices.ContainsFunc(p.ownSettings, func(own string) bool {
			// Moving or linking a folder into the place of .claude replaces the settings too.
			return fspath.Contains(own, path) || path == filepath.Dir(own) && t.part != nil && !t.onlyMakesFolder()
		})
	})
}

// isCritical reports whether a removal would take a system folder, the home or
// a working folder with it.
func (p *Policy) isCritical(t touch) bool {
	if t.Unknown {
		// "$DIR"/* is /* when the variable is empty.
		text := strings.NewReplacer(`"`, "", "'", "").Replace(t.Path)
		return strings.HasPrefix(text, "$") && (strings.HasSuffix(text, "/*") || strings.HasSuffix(text, "/"))
	}
	return slices.ContainsFunc(t.paths, func(path string) bool {
		if filepath.Base(path) == "*" { // To empty a folder is as bad as to remove it.
			if path = filepath.Dir(path); path == p.WorkDir() && !t.Recursive {
				return false
			}
		}
		parent := filepath.Dir(path)
		isTopLevel := parent == filepath.Dir(parent)
		return isTopLevel || fspath.Contains(path, p.Home) || fspath.Contains(path, p.Root) || slices.ContainsFunc(p.folders, func(folder string) bool { return fspath.Contains(path, folder) })
	})
}

// mayReadSecrets reports whether a touch reads a usual place for keys, alone or
// in a search of the whole home. A tool's read of a folder is such a search.
func (p *Policy) mayReadSecrets(t touch) bool {
	if t.Unknown || t.Access != bash.Read {
		return false
	}
	path := t.real()
	if t.Recursive || t.part == nil {
		if fspath.Contains(path, p.Home) || fspath.Contains(path, p.ConfigDir) || path == filepath.Join(p.Home, ".config") {
			return true
		}
	}
	switch filepath.Base(path) {
	case ".claude.json", ".npmrc":
		return true
	case "environ":
		return strings.HasPrefix(path, "/proc/")
	}
	return holdsSecrets(path) || withinAny(strings.ToLower(path), p.ownSettings)
}

// holdsSecrets reports whether a path is a usual place for keys and passwords.
func holdsSecrets(path string) bool {
	path = slashed(path, true)
	for _, folder := range []string{"/.ssh/", "/.gnupg/", "/.aws/", "/.kube/", "/.config/gcloud/", "/.config/gh/", "/.azure/"} {
		if strings.Contains(path+"/", folder) {
			return true
		}
	}
	name := filepath.Base(path)
	if variant, ok := strings.CutPrefix(name, ".env."); ok {
		return !slices.Contains([]string{"example", "sample", "template", "dist", "defaults"}, variant[strings.LastIndex(variant, ".")+1:])
	}
	switch name {
	case ".env", ".netrc", ".pgpass", ".pypirc", ".git-credentials", ".htpasswd", "credentials.json", ".credentials.json",
		"secrets.json", "secrets.yaml", "secrets.yml", "id_rsa", "id_ecdsa", "id_ed25519", "authorized_keys":
		return true
	}
	return slices.Contains([]string{".pem", ".key", ".p12", ".pfx"}, filepath.Ext(name)) || strings.HasSuffix(path, "/.docker/config.json")
}
