package cron

import (
	"math/rand/v2"
	"strings"
	"testing"
	"time"
)

func zone(t testing.TB, name string) *time.Location {
	t.Helper()
	z, err := time.LoadLocation(name)
	if err != nil {
		t.Skipf("this machine has no zone data: %v", err)
	}
	return z
}

func TestNext(t *testing.T) {
	const layout = "2006-01-02 15:04 -07"
	for _, c := range []struct{ zone, expr, after, want string }{
		{"UTC", "*/20 * * * *", "2026-01-01 10:40 +00", "2026-01-01 11:00 +00, 2026-01-01 11:20 +00"},
		{"UTC", "30 9 * * MON-fri", "2026-01-02 09:30 +00", "2026-01-05 09:30 +00"},
		{"UTC", "0 0 * * 7", "2026-01-01 00:00 +00", "2026-01-04 00:00 +00"},
		{"UTC", "0 0 * * sat-sun", "2026-01-01 00:00 +00", "2026-01-03 00:00 +00, 2026-01-04 00:00 +00, 2026-01-10 00:00 +00"},
		{"UTC", "0 0 13 * 5", "2026-01-08 00:00 +00", "2026-01-09 00:00 +00, 2026-01-13 00:00 +00"},
		{"UTC", "0 0 */2 * 5", "2026-01-01 00:00 +00", "2026-01-09 00:00 +00, 2026-01-23 00:00 +00"},
		{"UTC", "5/25 1,3 1 feb *", "2026-02-01 01:31 +00", "2026-02-01 01:55 +00, 2026-02-01 03:05 +00"},
		{"UTC", "0 0 29 2 *", "2096-03-01 00:00 +00", "2104-02-29 00:00 +00"},
		// A skipped time comes at the change, and a repeated one once.
		{"America/New_York", "15,30 2 * * *", "2026-03-07 12:00 -05", "2026-03-08 03:00 -04, 2026-03-09 02:15 -04"},
		{"America/New_York", "30 1 * * *", "2026-10-31 12:00 -04", "2026-11-01 01:30 -04, 2026-11-02 01:30 -05"},
		{"America/New_York", "30 1 * * *", "2026-11-01 01:10 -05", "2026-11-02 01:30 -05"},
		{"America/Santiago", "0 0 * * *", "2026-09-05 12:00 -04", "2026-09-06 01:00 -03, 2026-09-07 00:00 -03"},
		// Every hour keeps its pace.
		{"America/New_York", "30 * * * *", "2026-11-01 01:00 -04", "2026-11-01 01:30 -04, 2026-11-01 01:30 -05, 2026-11-01 02:30 -05"},
		{"America/New_York", "30 * * * *", "2026-03-08 01:30 -05", "2026-03-08 03:30 -04"},
		{"America/New_York", "0 9 2 1 *", "2040-12-30 12:00 -05", "2041-01-02 09:00 -05"},
	} {
		expr, err := Parse(c.expr)
		if err != nil {
			t.Fatal(err)
		}
		at, _ := time.Parse(layout, c.after)
		at = at.In(zone(t, c.zone))
		for want := range strings.SplitSeq(c.want, ", ") {
			if at = expr.Next(at); at.Format(layout) != want {
				t.Errorf("%q after %s gives %s, want %s", c.expr, c.after, at.Format(layout), want)
			}
		}
	}
}

func TestADailyTimeComesOnceOnEveryDayOfAYear(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, name := range []string{"Europe/London", "America/Havana", "Australia/Lord_Howe", "Africa/Casablanca", "Asia/Kathmandu"} {
		for hour := range 5 {
			expr, _ := Parse("0 0 * * *")
			expr.hours, expr.minutes = 1<<hour, 1<<random.IntN(60)
			at := time.Date(2025, 12, 31, 12, 0, 0, 0, zone(t, name))
			for day := 1; day <= 365; day++ {
				if at = expr.Next(at); at.YearDay() != day {
					t.Fatalf("%s in %s: run %d is at %s", expr.Describe(), name, day, at)
				}
			}
		}
	}
}

func TestFaultsAreNamed(t *testing.T) {
	for text, want := range map[string]string{
		"": "0 fields", "* * * * * *": "6 fields", "@daily": "1 fields", "60 * * * *": "minute", "* 24 * * *": "hour", "* * 0 * *": "day",
		"* * * 13 *": "month", "* * * * 8": "weekday", "*/0 * * * *": "step", "*/90 * * * *": "step", "9-3 * * * *": "upwards", "1,,2 * * * *": "minute",
		"* * L * *": `"L"`, "-1 * * * *": "minute", "0 0 30 2 *": "never", strings.Repeat("1,", 200) + "1 * * * *": "200 bytes",
	} {
		if _, err := Parse(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.30q: %v, want %s", text, err, want)
		}
	}
}

func TestDescribe(t *testing.T) {
	for text, want := range map[string]string{
		"* * * * *": "every minute", "*/5 * * * *": "every 5 minutes", "*/7 * * * *": "", "7 * * * *": "every hour at :07", "0 */6 * * *": "every 6 hours at :00",
		"0 0 * * *": "every day at 00:00", "30 9 * * 1-5": "weekdays at 09:30", "0 8 * * 1,7": "on Sunday, Monday at 08:00", "0 8 4 7 *": "on 4 July at 08:00",
		"0 8 4 * 1": "", "*/5 9 * * *": "",
	} {
		if expr, _ := Parse(text); expr.Describe() != want {
			t.Errorf("%q is %q, want %q", text, expr.Describe(), want)
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, seed := range []string{"*/5 * * * *", "0 9 1-7 jan,jul mon", "0 0 29 2 */7", "1-30/2 2 * * 5-0"} {
		f.Add(seed, uint32(1772951400))
	}
	york := zone(f, "America/New_York")
	f.Fuzz(func(t *testing.T, text string, seconds uint32) {
		expr, err := Parse(text)
		if err != nil {
			return
		}
		expr.Describe()
		after := time.Unix(int64(seconds), 0).UTC()
		next := expr.Next(after)
		if !next.After(after) || !expr.firstFrom(next).Equal(next) || !expr.Next(after.In(york)).After(after) {
			t.Fatalf("%q after %s gives %s", text, after, next)
		}
	})
}
