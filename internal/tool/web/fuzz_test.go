package web

import (
	"testing"
)

func FuzzParseURL(f *testing.F) {
	for _, seed := range []string{"https://Example.com./a?b#c", "http://[::ffff:1.2.3.4]:80", "http://0x7f.1", "https://bücher.example", "http://a@b"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		u, err := parseURL(text)
		if err != nil {
			return
		}
		if again, err := parseURL(u.String()); len(u.String()) <= maxURLBytes && (err != nil || again.Host != u.Host) {
			t.Errorf("%q is judged as %q, and fetched as %v: %v", text, u.Host, again, err)
		}
	})
}
