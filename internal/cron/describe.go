package cron

import (
	"fmt"
	"math/bits"
	"strings"
	"time"
)

// Describe returns a usual kind of expression in words, such as "weekdays at 09:30", and "" for any other.
func (e Expr) Describe() string {
	minute, hour := bits.TrailingZeros64(e.minutes), bits.TrailingZeros64(e.hours)
	days, minuteStep, hourStep := e.describeDays(), stepOf(e.minutes, 60), stepOf(e.hours, 24)
	switch {
	case days != "" && isOne(e.minutes) && isOne(e.hours):
		return fmt.Sprintf("%s at %02d:%02d", days, hour, minute)
	case days != everyDay:
		return ""
	case isOne(e.minutes) && hourStep > 0:
		return fmt.Sprintf("%s at :%02d", every(hourStep, "hour"), minute)
	case minuteStep > 0 && hourStep == 1:
		return every(minuteStep, "minute")
	}
	return ""
}

const everyDay = "every day"

func (e Expr) describeDays() string {
	const mondayToFriday = 0b0111110
	anyDate, anyWeekday := isFull(e.days, 31) && isFull(e.months, 12), isFull(e.weekdays, 7)
	switch {
	case anyDate && anyWeekday:
		return everyDay
	case e.eitherDay:
		return ""
	case anyDate && e.weekdays == mondayToFriday:
		return "weekdays"
	case anyDate:
		var names []string
		for day := range time.Saturday + 1 {
			if has(e.weekdays, int(day)) {
				names = append(names, day.String())
			}
		}
		return "on " + strings.Join(names, ", ")
	case anyWeekday && isOne(e.days) && isOne(e.months):
		return fmt.Sprintf("on %d %s", bits.TrailingZeros64(e.days), time.Month(bits.TrailingZeros64(e.months)))
	}
	return ""
}

// stepOf returns n if the set holds just the multiples of n, which divides its size, and otherwise 0.
func stepOf(set uint64, size int) int {
	step := size / bits.OnesCount64(set)
	for n := range size {
		if size%step != 0 || has(set, n) != (n%step == 0) {
			return 0
		}
	}
	return step
}

func every(n int, unit string) string {
	if n == 1 {
		return "every " + unit
	}
	return fmt.Sprintf("every %d %ss", n, unit)
}

func isOne(set uint64) bool { return bits.OnesCount64(set) == 1 }
