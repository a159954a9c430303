package regex

import (
	"math"
	"math/bits"
	"slices"
)

const (
	// meshBytes of each needle are compared.
	meshBytes = 5
	// ownBuckets hold the needles. The eighth holds the third cases of k and s.
	ownBuckets = 7
)

// A mesh looks for a short piece of each of many needles in one pass, at a speed
// that depends on neither their number nor how common their bytes are.
//
// It is the shift-or algorithm with a byte, or lane, for each position in a piece,
// and in each lane a bit for each bucket of pieces. A bit is clear in mesh[c] if c
// may stand at that position. The three lanes past the last position are always
// clear, so a find stays in sight while three more bytes are taken.
type mesh [256]uint64

func newMesh(needles []needle) *mesh {
	m := new(mesh)
	for c := range m {
		m[c] = 1<<(8*meshBytes) - 1
	}
	// A short piece makes its whole bucket less choosy, so those of a length go together.
	needles = slices.SortedStableFunc(slices.Values(needles), func(a, b needle) int { return len(a.text) - len(b.text) })
	needles = slices.CompactFunc(needles, func(a, b needle) bool { return a.text == b.text && a.fold == b.fold })
	for i, n := range needles {
		m.add(i*ownBuckets/len(needles), n.piece(), n.fold)
		if n.fold {
			m.add(ownBuckets, "\u017F", false)
			m.add(ownBuckets, "\u212A", false)
		}
	}
	return m
}

// add lets a piece through. A short one follows any bytes.
func (m *mesh) add(bucket int, piece string, fold bool) {
	short := meshBytes - len(piece)
	for position := range meshBytes {
		bit := uint64(1) << (8*position + bucket)
		if position < short {
			for c := range m {
				m[c] &^= bit
			}
			continue
		}
		c := piece[position-short]
		if m[c] &^= bit; fold && 'a' <= c && c <= 'z' {
			m[c-'a'+'A'] &^= bit
		}
	}
}

// find returns the first position at or after from at which a piece may end, or len(text).
func (m *mesh) find(text []byte, from int) int {
	state := m[0]<<24 | m[0]<<16 | m[0]<<8 | m[0] // What lies before from counts as NULs.
	rest := text[from:]
	for ; len(rest) >= 4; rest = rest[4:] {
		state = state<<32 | (m[rest[0]]<<24 | m[rest[1]]<<16 | m[rest[2]]<<8 | m[rest[3]])
		if state>>32 != math.MaxUint32 {
			return len(text) - len(rest) + bits.LeadingZeros64(^state)/8
		}
	}
	for i, c := range rest {
		if state = state<<8 | m[c]; uint8(state>>32) != math.MaxUint8 {
			return len(text) - len(rest) + i
		}
	}
	return len(text)
}
