package main

import (
	"encoding/json"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"
)

// figures has a number for each column of a table, or NaN for an empty cell.
type figures []float64

// over divides each figure by the one in the same column of base.
func (f figures) over(base figures) figures {
	ratios := make(figures, len(f))
	for i := range f {
		if base[i] > 0 {
			ratios[i] = f[i] / base[i]
		}
	}
	return ratios
}

// byColumn reduces each column of the rows to one figure.
func byColumn(rows []figures, reduce func([]float64) float64) figures {
	reduced := make(figures, len(rows[0]))
	for i := range reduced {
		var column []float64
		for _, row := range rows {
			column = append(column, row[i])
		}
		reduced[i] = reduce(column)
	}
	return reduced
}

func median(values []float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}

// A table is the result of a benchmark.
type table struct {
	title   string
	columns []string
	names   []string
	rows    []figures
}

func (t *table) add(name string, row figures) figures {
	t.names, t.rows = append(t.names, name), append(t.rows, row)
	return row
}

// find returns the row of that name, or nil.
func (t *table) find(name string) figures {
	if i := slices.Index(t.names, name); i >= 0 {
		return t.rows[i]
	}
	return nil
}

func (t *table) print(w io.Writer, asJSON bool) error {
	if asJSON {
		return t.printJSON(w)
	}
	// Every cell is set to the right, so the names are padded to keep them on the left.
	width := len(t.title)
	for _, name := range t.names {
		width = max(width, len(name))
	}
	out := tabwriter.NewWriter(w, 0, 0, 0, ' ', tabwriter.AlignRight)
	fmt.Fprintf(out, "%-*s\t  %s\t\n", width, t.title, strings.Join(t.columns, "\t  "))
	for i, row := range t.rows {
		fmt.Fprintf(out, "%-*s\t", width, t.names[i])
		for _, value := range row {
			fmt.Fprintf(out, "  %s\t", rounded(value))
		}
		fmt.Fprintln(out)
	}
	return out.Flush()
}

// printJSON writes an object that maps the name of each row to its figures by column.
func (t *table) printJSON(w io.Writer) error {
	rows := map[string]map[string]json.Number{}
	for i, name := range t.names {
		rows[name] = map[string]json.Number{}
		for j, column := range t.columns {
			if text := rounded(t.rows[i][j]); text != "" {
				rows[name][column] = json.Number(text)
			}
		}
	}
	return json.NewEncoder(w).Encode(rows)
}

// rounded keeps three digits, or all that come before the point.
func rounded(value float64) string {
	if math.IsNaN(value) {
		return ""
	}
	decimals := 2 - math.Floor(math.Log10(value))
	return strconv.FormatFloat(value, 'f', int(min(max(decimals, 0), 3)), 64)
}
