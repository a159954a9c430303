package schedule

import (
	"encoding/json"
	"time"

	"github.com/rein/rein/internal/atomicfile"
)

// Usage is what unattended work has used. Turns counts the replies that had no price.
type Usage struct {
	CostUSD float64 `json:"cost_usd"`
	Turns   int     `json:"unpriced_turns"`
}

// A Meter is the file in which all of a user's sessions add up the day's usage.
type Meter struct{ Path, LockDir string }

type reading struct {
	Version int    `json:"version"`
	Day     string `json:"day"`
	Usage
}

// Add books usage, which may be none, and returns that of the local day.
func (m Meter) Add(used Usage, now time.Time) (total Usage, err error) {
	today := now.Local().Format(time.DateOnly)
	add := func() ([]byte, error) {
		var r reading
		if err := readVersioned(m.Path, &r, &r.Version); err != nil {
			return nil, err
		}
		if total = used; r.Day == today {
			total = Usage{r.CostUSD + used.CostUSD, r.Turns + used.Turns}
		}
		return json.Marshal(reading{version, today, total})
	}
	if used == (Usage{}) {
		_, err = add()
	} else {
		err = atomicfile.Update(m.Path, m.LockDir, 0o600, add)
	}
	return total, err
}
