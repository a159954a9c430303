package plugin

import "github.com/rein/rein/internal/state/jsonfile"

const secretsFormat = 1

type secretsFile struct {
	Version int `json:"version"`
	// Plugins holds the sensitive options of each, by id.
	Plugins map[string]Values `json:"plugins"`
}

// SecretsFile returns the path of the sensitive options.
func (s Store) SecretsFile() string { return s.Home.Own("plugin-secrets.json") }

// HasSecrets reports whether that file may hold any.
func (s Store) HasSecrets() bool {
	file, err := s.readSecrets()
	return err != nil || len(file.Plugins) > 0
}

func (s Store) secrets() jsonfile.File {
	return jsonfile.File{Path: s.SecretsFile(), LockDir: s.LockDir(), Version: secretsFormat, Secrets: "the plugins' secrets", Renew: "run `rein plugin configure`"}
}

func (s Store) readSecrets() (secretsFile, error) {
	var file secretsFile
	if err := s.secrets().Read(&file, &file.Version); err != nil {
		return file, err
	}
	if file.Plugins == nil {
		file.Plugins = map[string]Values{}
	}
	return file, nil
}

// EditSecrets changes a plugin's sensitive options, in a file that only the user can read.
func (s Store) EditSecrets(id string, change func(Values)) error {
	return s.secrets().Update(func() (any, error) {
		file, err := s.readSecrets()
		if err != nil {
			return nil, err
		}
		if file.Plugins[id] == nil {
			file.Plugins[id] = Values{}
		}
		if change(file.Plugins[id]); len(file.Plugins[id]) == 0 {
			delete(file.Plugins, id)
		}
		return file, nil
	})
}
