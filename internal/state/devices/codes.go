package devices

import (
	"cmp"
	"crypto/rand"
	"errors"
	"slices"
	"strings"
	"time"
)

const (
	// CodeLife is how long a pairing code is good.
	CodeLife = 5 * time.Minute
	// A code has 50 bits, and is void after so many wrong guesses at any code.
	codeLength = 10
	maxMisses  = 10
	// maxCodes are open at once. A further one voids the oldest.
	maxCodes = 10
)

// ErrBadCode does not say which of the reasons holds.
var ErrBadCode = errors.New("the pairing code is wrong, used or expired: get a new one with `rein serve pair`")

type code struct {
	Hash    string    `json:"code_sha256"`
	Expires time.Time `json:"expires"`
	Misses  int       `json:"misses,omitempty"`
}

// NewCode returns a code that pairs one device.
func (s Store) NewCode() (text string, expires time.Time, err error) {
	text, expires = rand.Text()[:codeLength], time.Now().Add(CodeLife).UTC().Truncate(time.Second)
	err = s.update(func(r *record) error {
		r.Codes = append(r.Codes[max(len(r.Codes)-maxCodes+1, 0):], code{Hash: hash(text), Expires: expires})
		return nil
	})
	return text[:codeLength/2] + "-" + text[codeLength/2:], expires, err
}

// Pair spends a code on a new device.
func (s Store) Pair(text, name string) (d Device, token string, err error) {
	// Strangers cause no writing while there is nothing to guess.
	if r, err := s.read(); len(r.Codes) == 0 {
		return Device{}, "", cmp.Or(err, ErrBadCode)
	}
	// The digits 0, 1 and 8 are in no code, so they are letters that were misread.
	text = strings.NewReplacer("-", "", " ", "", "0", "O", "1", "I", "8", "B").Replace(strings.ToUpper(text))
	err = s.update(func(r *record) (err error) {
		if at := slices.IndexFunc(r.Codes, func(c code) bool { return isHashOf(text, c.Hash) }); at >= 0 {
			r.Codes = slices.Delete(r.Codes, at, at+1)
			d, token, err = r.add(name)
			return err
		}
		for i := range r.Codes {
			r.Codes[i].Misses++
		}
		return nil
	})
	if err == nil && token == "" {
		err = ErrBadCode
	}
	return d, token, err
}
