package sandbox

import (
	"cmp"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/rein/rein/internal/environ"
	"github.com/rein/rein/internal/fspath"
	"github.com/rein/rein/internal/safety/sandbox/proxy"
)

// commandEnv returns the environment of a command whose proxy listens on address.
func commandEnv(env environ.Env, rules Rules, l *layout, own scratch, address string) environ.Env {
	url := "http://" + address
	// Loopback is the sandbox's own, unless a rule opens the machine's.
	direct := slices.DeleteFunc([]string{"localhost", "127.0.0.1", "::1"}, rules.Hosts.Names)
	env = env.Without(rules.SecretVars...).Without("ALL_PROXY", "all_proxy").With("REIN_SANDBOX=1", "TMPDIR="+own.temp(), "NODE_USE_ENV_PROXY=1")
	for name, value := range map[string]string{"HTTP_PROXY": url, "HTTPS_PROXY": url, "NO_PROXY": strings.Join(direct, ",")} {
		env = append(env, name+"="+value, strings.ToLower(name)+"="+value)
	}
	// These beat a proxy in an .npmrc, which could not be reached.
	env = append(env, "npm_config_proxy="+url, "npm_config_https_proxy="+url, "npm_config_update_notifier=false")
	return slices.Concat(env, cacheEnv(env, l, own.cache), goEnv(env, l, own.cache, url))
}

// cacheEnv sends build caches to the sandbox's own folder, so that nothing a
// command leaves there is trusted outside. A cache that the rules open stays.
func cacheEnv(env environ.Env, l *layout, cache string) (entries []string) {
	userCache := cmp.Or(env.Get("XDG_CACHE_HOME"), filepath.Join(env.Home(), ".cache"))
	if runtime.GOOS == "darwin" {
		userCache = filepath.Join(env.Home(), "Library", "Caches")
	}
	for _, c := range []struct{ variable, parent, name string }{
		{"GOCACHE", userCache, "go-build"},
		{"GOLANGCI_LINT_CACHE", userCache, "golangci-lint"},
		{"STATICCHECK_CACHE", userCache, "staticcheck"},
		{"npm_config_cache", env.Home(), ".npm"},
		{"npm_config_devdir", userCache, "node-gyp"},
		{"YARN_CACHE_FOLDER", userCache, "yarn"},
		{"PIP_CACHE_DIR", userCache, "pip"},
		{"UV_CACHE_DIR", userCache, "uv"},
		{"CCACHE_DIR", userCache, "ccache"},
		{"CARGO_HOME", env.Home(), ".cargo"},
	} {
		usual := cmp.Or(env.Get(c.variable), filepath.Join(c.parent, c.name))
		// Cargo keeps its settings with its crates, and can use both read-only.
		isWarmCargo := c.variable == "CARGO_HOME" && (fspath.Exists(filepath.Join(usual, "registry")) || fspath.Exists(filepath.Join(usual, "config.toml")))
		if !l.canWrite(usual) && !isWarmCargo {
			entries = append(entries, c.variable+"="+filepath.Join(cache, c.name))
		}
	}
	return entries
}

// goEnv gives Go a module cache of its own, which the proxy fills from the
// user's before any download is tried.
func goEnv(env environ.Env, l *layout, cache, proxyURL string) []string {
	if l.canWrite(goModCache(env)) {
		return nil
	}
	return []string{
		"GOPATH=" + filepath.Join(cache, "go") + string(filepath.ListSeparator) + goPath(env),
		"GOMODCACHE=" + filepath.Join(cache, "go", "pkg", "mod"),
		"GOPROXY=" + proxyURL + proxy.ModulesPath + "," + cmp.Or(goSetting(env, "GOPROXY"), "https://proxy.golang.org,direct"),
	}
}

func goPath(env environ.Env) string {
	return cmp.Or(goSetting(env, "GOPATH"), filepath.Join(env.Home(), "go"))
}

func goModCache(env environ.Env) string {
	return cmp.Or(goSetting(env, "GOMODCACHE"), filepath.Join(filepath.SplitList(goPath(env))[0], "pkg", "mod"))
}

// goSetting returns a variable, or what `go env -w` has stored for it.
func goSetting(env environ.Env, name string) string {
	config := cmp.Or(env.Get("XDG_CONFIG_HOME"), filepath.Join(env.Home(), ".config"))
	if runtime.GOOS == "darwin" {
		config = filepath.Join(env.Home(), "Library", "Application Support")
	}
	file, _ := resolve(cmp.Or(env.Get("GOENV"), filepath.Join(config, "go", "env")))
	return cmp.Or(env.Get(name), environ.Env(strings.Split(readSmall(file), "\n")).Get(name))
}

// goDownloads returns a function that opens a file among the modules that the
// user has downloaded, if the command could have read it itself.
func goDownloads(env environ.Env, l *layout) func(name string) (*os.File, error) {
	folder, _ := resolve(filepath.Join(goModCache(env), "cache", "download"))
	return func(name string) (*os.File, error) {
		if path, links := resolve(filepath.Join(folder, name)); links != nil || l.accessAt(path) != readOnly {
			return nil, os.ErrNotExist
		}
		return os.OpenInRoot(folder, name)
	}
}

func (l *layout) canWrite(path string) bool {
	path, _ = resolve(path)
	return l.accessAt(path) == writable
}
