package shell

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
)

// checkDir refuses a command whose folder has gone. One that only reads may run
// in the folder that stands in for it, but `rm -r *` may not.
func (s *Shell) checkDir(req request) error {
	if isDir(req.dir) && (req.lostDir == "" || req.readOnly) {
		return nil
	}
	lost := cmp.Or(req.lostDir, req.dir)
	if s.w.Dir() == lost {
		s.w.SetDir(s.fallbackDir(lost))
	}
	return fmt.Errorf("the folder %s no longer exists. Shell cwd was reset to %s; send the command again if it is right for that folder", lost, s.w.Dir())
}

// followDir moves the session to the folder in which a command ended, which is
// "" if it is unknown. It returns a note if the session is somewhere else.
func (s *Shell) followDir(req request, final string) string {
	if req.readOnly || req.isCheck {
		if req.lostDir != "" {
			return fmt.Sprintf("The folder %s no longer exists, so the command ran in %s", req.lostDir, req.dir)
		}
		return ""
	}
	final = cmp.Or(final, req.dir)
	switch {
	case !isDir(final):
		s.w.SetDir(s.fallbackDir(final))
		return fmt.Sprintf("The folder %s no longer exists. Shell cwd was reset to %s", final, s.w.Dir())
	case final == req.dir:
		return ""
	case !s.w.Contains(final):
		s.w.SetDir(nearestDir(s.w.Top()))
		return "Shell cwd was reset to " + s.w.Dir()
	}
	s.w.SetDir(final)
	return ""
}

// fallbackDir returns the folder that stands in for one that has gone.
func (s *Shell) fallbackDir(lost string) string {
	if dir := nearestDir(lost); s.w.Contains(dir) {
		return dir
	}
	return nearestDir(s.w.Top())
}

// nearestDir returns path, or the closest of its parents that is a folder.
func nearestDir(path string) string {
	for !isDir(path) && filepath.Dir(path) != path {
		path = filepath.Dir(path)
	}
	return path
}

// isDir reports whether path is a folder that can be entered.
func isDir(path string) bool {
	info, err := os.Stat(path + string(filepath.Separator) + ".")
	return err == nil && info.IsDir()
}
