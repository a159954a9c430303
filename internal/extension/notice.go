package extension

import (
	"fmt"
	"slices"

	"github.com/rein/rein/internal/plain"
)

// NoticeNew tells the user of the files that have come to be broken.
func NoticeNew(notice func(string), old, now []Problem) {
	const maxShown = 3
	told := map[string]bool{}
	for _, problem := range old {
		told[problem.Path] = true
	}
	now = slices.DeleteFunc(slices.Clone(now), func(p Problem) bool { return told[p.Path] })
	for _, problem := range now[:min(len(now), maxShown)] {
		notice(plain.Text(fmt.Sprintf("%s is not used: %v.", problem.Path, problem.Err)))
	}
	if len(now) > maxShown {
		notice(fmt.Sprintf("%d more files are not used: see rein doctor.", len(now)-maxShown))
	}
}
