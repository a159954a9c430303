package regex

import (
	"bytes"
	"math"
	"regexp/syntax"
	"slices"
	"strings"
	"unicode/utf8"
)

// Costs are in units of the automaton's time for one byte of text.
const (
	scanCost      = 0.02 // passing over a byte in the search for an anchor
	anchorCost    = 10   // stopping at an anchor
	meshCost      = 0.15 // passing a byte through a mesh
	candidateCost = 80   // running the automaton on a line
)

// maxNeedleBytes bounds the work at each anchor.
const maxNeedleBytes = 32

// A needle is a literal, found by a fast search for its rarest byte.
type needle struct {
	text string
	// The anchor is the byte to search for, and lies at text[offset].
	anchor byte
	offset int
	// fold says that text is lower-case ASCII that matches either case. Such a
	// literal has a needle for each case of its anchor.
	fold bool
}

// requiredNeedles returns needles of which every match holds one, or nil if
// looking for them would cost more than it saves.
func requiredNeedles(re *syntax.Regexp) []needle {
	if needles := needlesOf(re); cost(needles) < 1 {
		return needles
	}
	return nil
}

func needlesOf(re *syntax.Regexp) (needles []needle) {
	switch re.Op {
	case syntax.OpLiteral:
		if re.Flags&syntax.FoldCase == 0 {
			return literalNeedles(string(re.Rune), false)
		}
		for run := range strings.FieldsFuncSeq(string(re.Rune), func(r rune) bool { return r >= utf8.RuneSelf }) {
			needles = cheaper(needles, literalNeedles(strings.ToLower(run), true))
		}
	case syntax.OpRepeat:
		if re.Min > 0 {
			return needlesOf(re.Sub[0])
		}
	case syntax.OpConcat, syntax.OpCapture, syntax.OpPlus:
		for _, sub := range re.Sub {
			needles = cheaper(needles, needlesOf(sub))
		}
	case syntax.OpAlternate:
		for _, sub := range re.Sub {
			branch := needlesOf(sub)
			if branch == nil {
				return nil
			}
			needles = append(needles, branch...)
		}
	}
	return needles
}

func literalNeedles(text string, fold bool) []needle {
	text = text[:min(len(text), maxNeedleBytes)]
	n := needle{text: text, offset: -1, fold: fold}
	for i, c := range []byte(text) {
		// k and s have a third case outside ASCII: the kelvin sign and the long s.
		if fold && (c == 'k' || c == 's') {
			continue
		}
		if n.offset < 0 || frequency(c) <= frequency(n.anchor) {
			n.anchor, n.offset = c, i
		}
	}
	switch {
	case n.offset < 0:
		return nil
	case fold && 'a' <= n.anchor && n.anchor <= 'z':
		upper := n
		upper.anchor -= 'a' - 'A'
		return []needle{n, upper}
	}
	return []needle{n}
}

func cheaper(a, b []needle) []needle {
	if cost(b) < cost(a) {
		return b
	}
	return a
}

// cost estimates the time for each byte of a text that is searched by needles.
func cost(needles []needle) float64 {
	if needles == nil {
		return math.Inf(1)
	}
	return min(costByAnchors(needles), costByMesh(needles))
}

func costByAnchors(needles []needle) (total float64) {
	for _, n := range needles {
		total += scanCost + frequency(n.anchor)*anchorCost + n.chance(len(n.text))*candidateCost
	}
	return total
}

func costByMesh(needles []needle) float64 {
	// The pieces in one bucket also let their mixtures through.
	total, crowding := meshCost, max(1, float64(len(needles))/(2*ownBuckets))
	for _, n := range needles {
		total += n.chance(len(n.piece())) * crowding * candidateCost
	}
	return total
}

// chance estimates how often so many bytes around the anchor occur. Neighbouring
// bytes are far from independent, so each counts for little.
func (n *needle) chance(bytes int) float64 {
	return frequency(n.anchor) * math.Pow(0.3, float64(bytes-1))
}

// piece returns the part of the needle, around its anchor, that a mesh looks for.
func (n *needle) piece() string {
	start := max(0, min(n.offset-meshBytes/2, len(n.text)-meshBytes))
	return n.text[start:min(start+meshBytes, len(n.text))]
}

// frequency estimates the share of a byte in source code.
func frequency(c byte) float64 {
	const commonestFirst = " e\tt\nrnsaio,0lcdu)(p.fm/x1\"=_gh2vb:{}yASTERIC-OPN4L3w6M8DFk*[]U5B9V7G;<>'HW&Y+\\Xz!qKj|#%Z`Q$J?@^~"
	rank := strings.IndexByte(commonestFirst, c)
	if rank < 0 {
		rank = len(commonestFirst)
	}
	return 0.06 * math.Pow(0.94, float64(rank))
}

// find returns the position of the anchor in the next place at or after from
// that may hold the needle, or len(text).
func (n *needle) find(text []byte, from int) int {
	for at := from + n.offset; at < len(text); at++ {
		i := bytes.IndexByte(text[at:], n.anchor)
		if i < 0 {
			break
		}
		at += i
		start := at - n.offset
		if start+len(n.text) > len(text) {
			break
		}
		window := text[start : start+len(n.text)]
		if n.fold && n.foldsTo(window, -1) && n.foldsTo(window, +1) ||
			!n.fold && window[0] == n.text[0] && string(window) == n.text {
			return at
		}
	}
	return len(text)
}

// foldsTo compares outwards from the anchor in one direction. A byte outside
// ASCII may begin a third case of a letter, so the automaton must judge that.
func (n *needle) foldsTo(window []byte, direction int) bool {
	for i := n.offset + direction; 0 <= i && i < len(window); i += direction {
		c := window[i]
		if 'A' <= c && c <= 'Z' {
			c += 'a' - 'A'
		}
		if c != n.text[i] {
			return c >= utf8.RuneSelf
		}
	}
	return true
}

// A sieve finds the places in one text that may hold any of a set of needles.
type sieve struct {
	needles []needle
	// mesh is nil if it is cheaper to look for each needle by its anchor.
	mesh *mesh
	// found remembers each needle's next place, so that no text is read twice.
	found []int
}

func newSieve(needles []needle) sieve {
	if costByMesh(needles) < costByAnchors(needles) {
		return sieve{needles: needles, mesh: newMesh(needles)}
	}
	return sieve{needles: needles}
}

func (s *sieve) reset() {
	s.found = s.found[:0]
	for range s.needles {
		s.found = append(s.found, -1)
	}
}

// next returns the first such place at or after from, or len(text).
func (s *sieve) next(text []byte, from int) int {
	if s.mesh != nil {
		return s.mesh.find(text, from)
	}
	for i, at := range s.found {
		if at < from {
			s.found[i] = s.needles[i].find(text, from)
		}
	}
	return slices.Min(s.found)
}
