package scheduler

import (
	"errors"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/rein/rein/internal/state/schedule"
)

// An interval is like "90s", "1h30m", "1.5 hours" or "2d".
const (
	intervalPart = `(\d+(?:\.\d+)?) ?(s|secs?|seconds?|m|mins?|minutes?|h|hrs?|hours?|d|days?)`
	anyInterval  = `(?P<interval>(?:` + intervalPart + `)+)`
)

var loopForms = sync.OnceValue(func() []*regexp.Regexp {
	return []*regexp.Regexp{
		regexp.MustCompile(`(?is)^(?:every\s+)?` + anyInterval + `(?:[,:]?\s+(?P<prompt>.*))?$`),
		regexp.MustCompile(`(?is)^(?P<prompt>.*?),?\s+every\s+` + anyInterval + `\.?$`),
	}
})

var intervalParts = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(intervalPart) })

// ParseLoop reads the arguments of /loop: a prompt, which an interval may precede, or follow after "every".
func ParseLoop(arguments string) (prompt string, interval time.Duration, _ error) {
	for _, form := range loopForms() {
		match := form.FindStringSubmatch(arguments)
		if match == nil {
			continue
		}
		var seconds float64
		for _, part := range intervalParts().FindAllStringSubmatch(strings.ToLower(match[form.SubexpIndex("interval")]), -1) {
			n, _ := strconv.ParseFloat(part[1], 64) // Too many digits give infinity, which is refused.
			seconds += n * map[byte]float64{'s': 1, 'm': 60, 'h': 3600, 'd': 86400}[part[2][0]]
		}
		if seconds < 1 || seconds > schedule.MaxInterval.Seconds() {
			return "", 0, schedule.ErrInterval
		}
		if prompt = strings.TrimSpace(match[form.SubexpIndex("prompt")]); prompt == "" {
			return "", 0, errors.New("say what is to be repeated, as in /loop 10m check the build")
		}
		return prompt, time.Duration(seconds) * time.Second, nil
	}
	return arguments, 0, nil
}
