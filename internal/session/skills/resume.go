package skills

import "github.com/rein/rein/internal/extension/skill"

// RestoreHooks puts back the hooks of the skills that a resumed conversation has used, as their
// files have them now: the model still follows those skills, and a hook may guard what they do.
// The skills' rules lasted only for their turns, and nothing else of them runs.
func (k *Kit) RestoreHooks() {
	for _, name := range k.InUse() {
		found := k.Complete().Find(name)
		if found == nil {
			continue
		}
		opened, err := found.Open()
		ready := &Ready{Opened: opened}
		if err == nil {
			ready.hooks, err = opened.Hooks()
		}
		switch {
		case err != nil:
			k.noticef(&skill.Opened{Skill: found}, "has no hooks in force: %v", err)
		case ready.hooks != nil && !opened.Trusted():
			k.noticef(opened, "has no hooks in force, since its folder is not trusted. Pass --trust for this run, or run `rein trust` there")
		case ready.hooks != nil:
			k.enforce(ready)
		}
	}
}
