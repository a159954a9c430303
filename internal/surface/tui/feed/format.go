package feed

import (
	"fmt"
	"strings"
	"time"
)

// Elapsed formats a duration to the second.
func Elapsed(d time.Duration) string { return d.Truncate(time.Second).String() }

// Dollars formats a cost, with more digits for a small one.
func Dollars(usd float64) string {
	if usd > 0 && usd < 0.1 {
		return strings.TrimSuffix(fmt.Sprintf("$%.4f", usd), "00")
	}
	return fmt.Sprintf("$%.2f", usd)
}

// Tokens formats a number of tokens shortly.
func Tokens(n int) string {
	switch {
	case n < 1000:
		return fmt.Sprint(n)
	case n < 1_000_000:
		return strings.TrimSuffix(fmt.Sprintf("%.1f", float64(n)/1e3), ".0") + "k"
	}
	return strings.TrimSuffix(fmt.Sprintf("%.1f", float64(n)/1e6), ".0") + "M"
}

func sentence(text string) string {
	if text == "" || strings.Contains(text, "\n") {
		return text
	}
	if 'a' <= text[0] && text[0] <= 'z' && !strings.HasPrefix(text, "rein ") {
		text = strings.ToUpper(text[:1]) + text[1:]
	}
	return strings.TrimSuffix(text, ".") + "."
}
