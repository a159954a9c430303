package llama

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

func TestProgressIsToldInStepsAndTheLastLinesAreKept(t *testing.T) {
	var told []string
	out, screen, err := newOutput(func(line string) { told = append(told, strings.TrimPrefix(line, "Downloading the model: ")) })
	if err != nil {
		t.Fatal(err)
	}
	for _, done := range []string{"0", "3", "12.5", "19", "100"} {
		fmt.Fprintf(screen, "\r\x1b[2K[===>] %s%% (1 MB / 8 MB)", done)
	}
	fmt.Fprint(screen, "\nthe cache is 50% full\n\x1b[31mout of memory\x1b[0m\n")
	screen.Close()
	<-out.ended
	if last := out.lastWords(); !slices.Equal(told, []string{"0%", "12%", "100%"}) || !strings.HasSuffix(last, "\n  out of memory") || strings.Count(last, "\n") != keptLines {
		t.Errorf("told %q%s", told, last)
	}
}
