// Package cron reads expressions of five fields, and finds their times in a
// zone whose clocks may be put forward and back.
package cron

import (
	"errors"
	"fmt"
	"math/bits"
	"slices"
	"strconv"
	"strings"
	"time"
)

const maxBytes = 200

// An Expr is an expression that matches some time.
type Expr struct {
	// Each has a bit for every value that matches.
	minutes, hours, days, months, weekdays uint64
	// eitherDay is true if both fields of days are restricted, so that one need match.
	eitherDay bool
}

type field struct {
	name      string
	low, high int
	// words name the values, from low.
	words string
}

// Parse reads "minute hour day month weekday". A field is a list of *, values and
// ranges, each with an optional /step. Months and weekdays may go by their first three letters.
func Parse(text string) (Expr, error) {
	if len(text) > maxBytes {
		return Expr{}, fmt.Errorf("a cron expression may have %d bytes", maxBytes)
	}
	parts := strings.Fields(text)
	if len(parts) != 5 {
		return Expr{}, fmt.Errorf(`%q has %d fields: give the 5 of "minute hour day month weekday", as in "30 9 * * 1-5"`, text, len(parts))
	}
	var sets [5]uint64
	for i, f := range []field{{"minute", 0, 59, ""}, {"hour", 0, 23, ""}, {"day", 1, 31, ""},
		{"month", 1, 12, "jan feb mar apr may jun jul aug sep oct nov dec"}, {"weekday", 0, 7, "sun mon tue wed thu fri sat"}} {
		for item := range strings.SplitSeq(parts[i], ",") {
			set, err := f.parse(item)
			if err != nil {
				return Expr{}, fmt.Errorf("the %s of %q: %w", f.name, text, err)
			}
			sets[i] |= set
		}
	}
	const week = 1<<7 - 1 // 7 is Sunday too.
	e := Expr{sets[0], sets[1], sets[2], sets[3], (sets[4] | sets[4]>>7) & week, parts[2][0] != '*' && parts[4][0] != '*'}
	if e.firstFrom(time.Unix(0, 0).UTC()).IsZero() {
		return Expr{}, fmt.Errorf("%q never comes: none of its months has that day", text)
	}
	return e, nil
}

func (f field) parse(item string) (set uint64, err error) {
	span, stepText, hasStep := strings.Cut(item, "/")
	first, last, step := f.low, f.high, 1
	if hasStep {
		if step, err = strconv.Atoi(stepText); err != nil || step < 1 || step > f.high+1 {
			return 0, fmt.Errorf("the step %q is not a number from 1 to %d", stepText, f.high+1)
		}
	}
	if span != "*" {
		from, to, isRange := strings.Cut(span, "-")
		if first, err = f.value(from); isRange && err == nil {
			last, err = f.value(to)
		} else if !hasStep {
			last = first
		}
	}
	if f.name == "weekday" && last == 0 && first > 0 { // As in fri-sun.
		last = 7
	}
	if err == nil && first > last {
		err = errors.New("a range must go upwards")
	}
	for n := first; n <= last && err == nil; n += step {
		set |= 1 << n
	}
	return set, err
}

func (f field) value(text string) (int, error) {
	if i := slices.Index(strings.Fields(f.words), strings.ToLower(text)); i >= 0 {
		return f.low + i, nil
	}
	n, err := strconv.Atoi(text)
	if err != nil || n < f.low || n > f.high {
		return 0, fmt.Errorf("%q is not a number from %d to %d", text, f.low, f.high)
	}
	return n, nil
}

// Next returns the first match after a time, in that time's zone. When the clocks change, an
// expression for every hour keeps its pace. Any other matches once: at the change if
// its time is skipped, and the first time round if that is repeated.
func (e Expr) Next(after time.Time) time.Time {
	t := after.Truncate(time.Minute).Add(time.Minute)
	// unseen is the first reading that the clock has yet to show.
	unseen := reading(t.Add(-time.Minute)).Add(time.Minute)
	if start, _ := after.ZoneBounds(); !start.IsZero() {
		unseen = later(unseen, reading(start.Add(-time.Minute)).Add(time.Minute))
	}
	for {
		from := unseen
		if isFull(e.hours, 24) {
			from = reading(t)
		}
		match := later(t, t.Add(e.firstFrom(from).Sub(reading(t))))
		_, end := t.ZoneBounds()
		if !end.IsZero() && !end.After(t) { // The time package says so on the last day of some leap years.
			end = t.Add(24 * time.Hour)
		}
		if end.IsZero() || match.Before(end) {
			return match
		}
		t, unseen = end, later(unseen, reading(end.Add(-time.Minute)).Add(time.Minute))
	}
}

// reading returns what a clock in t's zone shows, as a time in UTC.
func reading(t time.Time) time.Time {
	_, offset := t.Zone()
	return t.UTC().Add(time.Duration(offset) * time.Second)
}

func later(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}

// firstFrom returns the first reading that matches, or zero.
func (e Expr) firstFrom(t time.Time) time.Time {
	const longestGap = 41 // Years between two of 29 February on one weekday.
	for end := t.AddDate(longestGap, 0, 0); t.Before(end); {
		switch {
		case !has(e.months, int(t.Month())):
			t = time.Date(t.Year(), t.Month()+1, 1, 0, 0, 0, 0, time.UTC)
		case !e.matchesDay(t):
			t = time.Date(t.Year(), t.Month(), t.Day()+1, 0, 0, 0, 0, time.UTC)
		case !has(e.hours, t.Hour()):
			t = t.Truncate(time.Hour).Add(time.Hour)
		case !has(e.minutes, t.Minute()):
			t = t.Add(time.Minute)
		default:
			return t
		}
	}
	return time.Time{}
}

func (e Expr) matchesDay(t time.Time) bool {
	day, weekday := has(e.days, t.Day()), has(e.weekdays, int(t.Weekday()))
	return day && weekday || e.eitherDay && (day || weekday)
}

func has(set uint64, n int) bool { return set>>n&1 == 1 }

func isFull(set uint64, size int) bool { return bits.OnesCount64(set) == size }
