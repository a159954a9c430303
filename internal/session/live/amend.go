package live

import (
	"errors"
	"fmt"
	"slices"

	"github.com/rein/rein/internal/event"
	"github.com/rein/rein/internal/safety/permission"
	"github.com/rein/rein/internal/setup"
	"github.com/rein/rein/internal/state/settings"
)

// Amend carries out an update that comes from a PermissionRequest hook, or with the user's answer.
func (l *Setup) Amend(u event.PermissionUpdate) error {
	switch u.Type {
	case "addRules", "replaceRules", "removeRules":
		if !slices.Contains([]permission.Behavior{permission.Allow, permission.Ask, permission.Deny}, permission.Behavior(u.Behavior)) {
			return errors.New(`its "behavior" must be allow, ask or deny`)
		}
	case "setMode", "addDirectories", "removeDirectories":
	default:
		return errors.New("there is no such type")
	}
	scope, inFile := map[string]settings.Scope{"localSettings": settings.Local, "projectSettings": settings.Project, "userSettings": settings.User}[u.Destination]
	if !inFile && u.Destination != "session" && u.Destination != "cliArg" {
		return fmt.Errorf("there is no destination %.40q", u.Destination)
	}
	if u.Type == "setMode" {
		mode, err := permission.ParseMode(u.Mode)
		if err != nil {
			return err
		}
		if err := l.gate.SetMode(mode); err != nil || !inFile {
			return err
		}
	}
	ofFolders := u.Type == "addDirectories" || u.Type == "removeDirectories"
	if inFile {
		loaded := l.Now()
		_, err := loaded.EditSettings(scope, func(file *settings.Editor) error { return amendFile(file, u) })
		// What a file may grant only once its folder is trusted holds for the session meanwhile.
		grants := ofFolders || u.Type != "setMode" && permission.Behavior(u.Behavior) == permission.Allow
		if err != nil || !grants || !scope.OfProject() || loaded.Trusted() {
			return err
		}
	}
	if ofFolders {
		return l.amendFolders(u)
	}
	err := l.gate.AmendRules(permission.Behavior(u.Behavior), func(rules []string) []string {
		if u.Type == "replaceRules" {
			return event.RuleTexts(u)
		}
		return amendList(rules, event.RuleTexts(u), u.Type == "addRules")
	})
	if err != nil || inFile || u.Type != "removeRules" {
		return err
	}
	return l.checkRemoved(permission.Behavior(u.Behavior), event.RuleTexts(u))
}

// checkRemoved returns an error for a rule that still holds, because it is not the session's own.
func (l *Setup) checkRemoved(behavior permission.Behavior, texts []string) error {
	policy := l.gate.Policy()
	rules := map[permission.Behavior][]permission.Rule{permission.Allow: policy.Allow, permission.Ask: policy.Ask, permission.Deny: policy.Deny}
	for _, rule := range rules[behavior] {
		if slices.Contains(texts, rule.Text) {
			return fmt.Errorf("the rule %.200q comes from %s, which the session cannot take back", rule.Text, rule.Source.Name)
		}
	}
	return nil
}

func amendFile(file *settings.Editor, u event.PermissionUpdate) error {
	key, items := settings.Key("permissions."+u.Behavior), event.RuleTexts(u)
	switch u.Type {
	case "setMode":
		return file.Set(settings.DefaultMode, u.Mode)
	case "addDirectories":
		return file.Add(settings.AdditionalDirs, u.Directories...)
	case "replaceRules":
		file.Unset(key)
		return setup.AddRules(file, permission.Behavior(u.Behavior), items...)
	case "addRules":
		return setup.AddRules(file, permission.Behavior(u.Behavior), items...)
	case "removeDirectories":
		key, items = settings.AdditionalDirs, u.Directories
	}
	for _, item := range items {
		file.Remove(key, item)
	}
	return nil
}

func (l *Setup) amendFolders(u event.PermissionUpdate) error {
	var dirs []string
	for _, name := range u.Directories {
		dir, err := l.Now().Folder(name, "the folder")
		if err != nil {
			return err
		}
		dirs = append(dirs, dir)
	}
	policy, amended, adds := l.gate.Policy(), *l.amended.Load(), u.Type == "addDirectories"
	for _, dir := range dirs {
		if !adds && (dir == policy.WorkDir() || slices.Contains(policy.Added, dir)) && !slices.Contains(amended.folders, dir) {
			return fmt.Errorf("%s is a working folder by a flag or a settings file, which the session cannot take back", dir)
		}
	}
	amended.folders = amendList(amended.folders, dirs, adds)
	l.amended.Store(&amended)
	return nil
}

// amendList returns a copy of list with the items, or without them.
func amendList(list, items []string, add bool) []string {
	list = slices.DeleteFunc(slices.Clone(list), func(item string) bool { return slices.Contains(items, item) })
	if add {
		return append(list, items...)
	}
	if len(list) == 0 {
		return nil
	}
	return list
}
