package phrase

import "testing"

func TestAmounts(t *testing.T) {
	for got, want := range map[string]string{Count(0, "file"): "0 files", Count(1, "file"): "1 file",
		Size(1023): "1023 bytes", Size(256 << 10): "256 KB", Size(3 << 19): "1.5 MB", Size(1 << 40): "1024.0 GB"} {
		if got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
