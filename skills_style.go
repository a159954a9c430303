package rein

// OutputStyles names the styles that /output-style can choose, as the files are now.
func (s *Session) OutputStyles() (names []string) {
	styles, _ := s.skills.Style.Load() // The command lists what has failed.
	for _, style := range styles {
		names = append(names, style.Name)
	}
	return names
}
