// Package devices keeps the record of who may use rein serve. It holds only the
// hashes of tokens and pairing codes, and any process of the user's may change it.
package devices

import (
	"cmp"
	"crypto/rand"
	"crypto/sha256"
	"crypto/subtle"
	"encoding/hex"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/rein/rein/internal/plain"
	"github.com/rein/rein/internal/state/home"
	"github.com/rein/rein/internal/state/jsonfile"
)

const (
	format     = 1
	maxDevices = 100
	nameCells  = 60
)

// The errors for which a caller is to blame.
var (
	ErrUnknown = errors.New("no such device")
	ErrFull    = fmt.Errorf("%d devices are paired, which is the limit: revoke one", maxDevices)
)

// A Device is a browser or a program that has a token.
type Device struct {
	ID     string    `json:"id"`
	Name   string    `json:"name"`
	Paired time.Time `json:"paired"`
	// Hash is the SHA-256 of its token, which is random and too long to guess.
	Hash string `json:"token_sha256"`
}

// Has reports, in constant time, whether a token is the device's.
func (d Device) Has(token string) bool { return isHashOf(token, d.Hash) }

// A Store is the record in one home.
type Store struct{ Home home.Dir }

type record struct {
	Format  int      `json:"version"`
	Devices []Device `json:"devices"`
	Codes   []code   `json:"codes,omitempty"`
}

// Path returns the file's path.
func (s Store) Path() string { return s.Home.Serve("devices.json") }

// Create makes the file if there is none, and checks it otherwise.
func (s Store) Create() error { return s.update(func(*record) error { return nil }) }

// List returns the devices, oldest first.
func (s Store) List() ([]Device, error) {
	r, err := s.read()
	return r.Devices, err
}

// Add makes a device. Its token cannot be had again.
func (s Store) Add(name string) (d Device, token string, err error) {
	err = s.update(func(r *record) (err error) {
		d, token, err = r.add(name)
		return err
	})
	return d, token, err
}

// Revoke removes the device with an id. It voids the open pairing codes too, since the device may have made one.
func (s Store) Revoke(id string) (d Device, err error) {
	err = s.update(func(r *record) error {
		at := slices.IndexFunc(r.Devices, func(d Device) bool { return d.ID == id })
		if at < 0 {
			return fmt.Errorf("%w: %.80q", ErrUnknown, id)
		}
		d = r.Devices[at]
		r.Devices, r.Codes = slices.Delete(r.Devices, at, at+1), nil
		return nil
	})
	return d, err
}

func (r *record) add(name string) (Device, string, error) {
	if len(r.Devices) >= maxDevices {
		return Device{}, "", ErrFull
	}
	token, name := "rein_"+rand.Text(), plain.Line(fmt.Sprintf("%.200s", name), nameCells)
	d := Device{ID: strings.ToLower(rand.Text()[:8]), Name: cmp.Or(name, "unnamed"), Paired: time.Now().UTC().Truncate(time.Second), Hash: hash(token)}
	r.Devices = append(r.Devices, d)
	return d, token, nil
}

func (s Store) file() jsonfile.File {
	return jsonfile.File{Path: s.Path(), LockDir: s.Home.Serve(), Version: format, Secrets: "the paired devices", Renew: "run `rein serve pair`"}
}

func (s Store) read() (r record, err error) {
	if err := s.file().Read(&r, &r.Format); err != nil {
		return record{}, err
	}
	r.Codes = slices.DeleteFunc(r.Codes, func(c code) bool { return c.Misses >= maxMisses || time.Now().After(c.Expires) })
	return r, nil
}

// update stores nothing if change fails.
func (s Store) update(change func(*record) error) error {
	if err := os.MkdirAll(s.Home.Serve(), 0o700); err != nil {
		return err
	}
	return s.file().Update(func() (any, error) {
		r, err := s.read()
		if err == nil {
			err = change(&r)
		}
		r.Format, r.Devices = format, append([]Device{}, r.Devices...)
		return r, err
	})
}

func hash(secret string) string {
	sum := sha256.Sum256([]byte(secret))
	return hex.EncodeToString(sum[:])
}

func isHashOf(secret, stored string) bool {
	return subtle.ConstantTimeCompare([]byte(hash(secret)), []byte(stored)) == 1
}
