package skill

import "github.com/rein/rein/internal/plain"

// Guarded keeps a link from showing the model a file that a Read rule hides.
// No rule may silence the administrator. What the sources have to say goes to notice.
func Guarded(sources []Source, hides func(path string) bool, notice func(string)) []Source {
	for i := range sources {
		sources[i].Notice = func(text string) { notice(plain.Text(text)) }
		if sources[i].Scope != Managed {
			sources[i].Hides = hides
		}
	}
	return sources
}
