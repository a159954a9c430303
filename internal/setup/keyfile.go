package setup

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rein/rein/internal/provider"
	"github.com/rein/rein/internal/safety/permission"
	"github.com/rein/rein/internal/state/jsonfile"
)

// keyFormat is the version of keys.json.
const keyFormat = 1

type keyFile struct {
	Version int `json:"version"`
	// Keys holds one key for each provider.
	Keys map[string]storedKey `json:"keys"`
}

type storedKey struct {
	Key string `json:"key"`
	// BaseURL is the only server that is sent the key. Empty means the provider's own.
	BaseURL string `json:"baseURL,omitempty"`
}

// KeyFile returns the path of the stored keys.
func (w *Workspace) KeyFile() string { return w.Home.Own("keys.json") }

// StoreKey saves a provider's key in place of any earlier one, in a file that
// only the user can read. An empty baseURL means the provider's own server.
func (w *Workspace) StoreKey(name, key, baseURL string) (path string, err error) {
	stored := storedKey{strings.TrimSpace(key), provider.TrimURL(baseURL, "")}
	v, err := w.keyHolder(name)
	switch {
	case err != nil:
		return "", err
	case v.own != nil && stored.BaseURL == "":
		stored.BaseURL = v.baseURL
	}
	if err := stored.check(); err != nil {
		return "", err
	}
	return w.KeyFile(), w.updateKeys(func(keys map[string]storedKey) { keys[name] = stored })
}

// StoredKeys lists the providers that have one.
func (w *Workspace) StoredKeys() ([]string, error) {
	file, err := w.readKeys()
	return slices.Sorted(maps.Keys(file.Keys)), err
}

// RemoveKey forgets a provider's key, and reports whether there was one.
func (w *Workspace) RemoveKey(name string) (found bool, err error) {
	if _, err := os.Lstat(w.KeyFile()); errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	err = w.updateKeys(func(keys map[string]storedKey) {
		_, found = keys[name]
		delete(keys, name)
	})
	return found, err
}

// check never repeats the key, since errors are printed.
func (k storedKey) check() error {
	switch err := checkSavedURL(k.BaseURL); {
	case k.Key == "":
		return errors.New("the key is empty")
	case len(k.Key) > maxKeyBytes:
		return fmt.Errorf("the key is longer than %d bytes: give the key alone", maxKeyBytes)
	case strings.ContainsFunc(k.Key, func(r rune) bool { return r <= ' ' || r > '~' }):
		return errors.New("the key holds a space, a line break or a character outside ASCII: give the key alone")
	case k.BaseURL != "" && err != nil:
		return fmt.Errorf("the base URL %w", err)
	}
	return nil
}

// checkSavedURL is [provider.ParseBaseURL] for one that is kept in a file, and shown as it is.
func checkSavedURL(baseURL string) error {
	address, err := provider.ParseBaseURL(baseURL)
	if err == nil && (address.User != nil || hasSecretQuery(address)) {
		return errors.New("holds a user name or a key, which would be shown: remove that")
	}
	return err
}

func hasSecretQuery(address *url.URL) bool {
	return slices.ContainsFunc(slices.Collect(maps.Keys(address.Query())), looksSecret)
}

func (w *Workspace) keyStore() jsonfile.File {
	return jsonfile.File{Path: w.KeyFile(), LockDir: w.Home.Own("locks"), Version: keyFormat, Secrets: "the stored keys", Renew: "run `rein auth login`"}
}

func (w *Workspace) updateKeys(change func(map[string]storedKey)) error {
	return w.keyStore().Update(func() (any, error) {
		file, err := w.readKeys()
		if err == nil {
			change(file.Keys)
		}
		return file, err
	})
}

func (w *Workspace) readKeys() (keyFile, error) {
	var file keyFile
	if err := w.keyStore().Read(&file, &file.Version); err != nil {
		return file, err
	}
	for name, stored := range file.Keys {
		if err := stored.check(); err != nil {
			return file, fmt.Errorf("%s is damaged at %.40q: %w. Mend it, or delete it and run `rein auth login`", w.KeyFile(), name, err)
		}
	}
	if file.Keys == nil {
		file.Keys = map[string]storedKey{}
	}
	return file, nil
}

// keyRules returns the rule that hides the key file. A path rule makes searches
// look at each file, so it exists only while there may be a key to guard.
func (w *Workspace) keyRules() []permission.Rule {
	if file, err := w.readKeys(); err == nil && len(file.Keys) == 0 {
		return nil
	}
	return []permission.Rule{hide(w.KeyFile())}
}

// hide returns the rule that keeps the model's tools from a file of secrets.
func hide(file string) permission.Rule {
	// The folder is the anchor, so that its name is not read as a pattern.
	folder, name := filepath.Split(file)
	rule, _ := permission.ParseRule("Read(/"+name+")", permission.Deny, permission.Source{Name: permission.BuiltIn, Anchor: filepath.Clean(folder)}) // It is well formed.
	rule.Text = "Read(/" + filepath.ToSlash(file) + ")"
	return rule
}

// redacted returns an address without its password or key, and any other text as it is.
func redacted(address string) string {
	parsed, err := url.Parse(address)
	if err != nil || parsed.Host == "" || parsed.User == nil && !hasSecretQuery(parsed) {
		return address
	}
	if hasSecretQuery(parsed) {
		parsed.RawQuery = "xxxxx"
	}
	return parsed.Redacted()
}
