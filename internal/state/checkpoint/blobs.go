package checkpoint

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"sync"
)

// maxPackBytes is the size after which a new pack is begun.
const maxPackBytes = 64 << 20

var (
	errFull = errors.New("the checkpoint store is full")
	errLost = errors.New(lost.String())
)

// blobs keeps content by its hash. Each process appends to packs of its own,
// and all append to one index. Callers hold the store's lock.
type blobs struct {
	dir string

	mu    sync.RWMutex
	where map[hash]location
	usage usage
	users map[*Store]bool
	// generation rises whenever content may have gone from the store.
	generation int

	index     *os.File
	indexInfo fs.FileInfo
	indexRead int64
	// unindexed holds the index entries that are yet to be written.
	unindexed []byte

	pack *os.File
	// end is where the next content goes.
	end location
	// unsynced lists the packs written since the last sync.
	unsynced []uint64
}

type location struct {
	pack         uint64
	offset, size uint32
}

type usage struct {
	bytes int64
	packs int
}

func (b *blobs) packPath(id uint64) string {
	return filepath.Join(b.dir, "packs", fmt.Sprintf("%016x", id))
}

func (b *blobs) currentGeneration() int {
	b.mu.RLock()
	defer b.mu.RUnlock()
	return b.generation
}

func (b *blobs) currentUsage() usage {
	b.mu.RLock()
	defer b.mu.RUnlock()
	return b.usage
}

// emptyHash names the content that needs no storing.
var emptyHash = sync.OnceValue(func() hash { return sha256.Sum256(nil) })

func (b *blobs) locate(h hash) (location, bool) {
	b.mu.RLock()
	defer b.mu.RUnlock()
	at, ok := b.where[h]
	return at, ok
}

func (b *blobs) has(h hash) bool {
	_, ok := b.locate(h)
	return ok || h == emptyHash()
}

// put stores content, unless a sound copy is there or the store would grow
// beyond limit. Other processes see it after flush.
func (b *blobs) put(data []byte, limit int64) (hash, error) {
	h := hash(sha256.Sum256(data))
	if len(data) == 0 {
		return h, nil
	}
	known, wasKnown := b.locate(h)
	if wasKnown {
		if stored, err := b.read(known); err == nil && bytes.Equal(stored, data) {
			return h, nil
		}
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	if at, ok := b.where[h]; ok && at != known {
		return h, nil // Another goroutine has just stored it.
	}
	if b.usage.bytes+int64(len(data)) > limit {
		return hash{}, errFull
	}
	if err := b.write(h, data); err != nil {
		return hash{}, err
	}
	return h, nil
}

func (b *blobs) write(h hash, data []byte) error {
	if b.pack == nil || b.end.offset >= maxPackBytes {
		if err := b.beginPack(); err != nil {
			return err
		}
	}
	if _, err := b.pack.WriteAt(data, int64(b.end.offset)); err != nil {
		_ = b.pack.Truncate(int64(b.end.offset)) // Give a full disk its room back.
		return err
	}
	at := location{b.end.pack, b.end.offset, uint32(len(data))}
	b.where[h], b.unindexed = at, appendIndexEntry(b.unindexed, h, at)
	b.end.offset += at.size
	b.usage.bytes += int64(at.size)
	if len(b.unsynced) == 0 || b.unsynced[len(b.unsynced)-1] != at.pack {
		b.unsynced = append(b.unsynced, at.pack)
	}
	return nil
}

func (b *blobs) beginPack() error {
	if err := b.endPack(); err != nil {
		return err
	}
	id := rand.Uint64()
	pack, err := os.OpenFile(b.packPath(id), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	b.pack, b.end = pack, location{pack: id}
	b.usage.packs++
	return nil
}

func (b *blobs) endPack() (err error) {
	if b.pack != nil {
		err = b.pack.Close()
	}
	b.pack = nil
	return err
}

// get returns content that matches its hash. A copy that does not is struck
// from the index, so that the content is stored again when it is next seen.
func (b *blobs) get(h hash) ([]byte, error) {
	if h == emptyHash() {
		return nil, nil
	}
	at, ok := b.locate(h)
	if !ok {
		return nil, errLost
	}
	data, err := b.read(at)
	switch {
	case err == nil && sha256.Sum256(data) == h:
		return data, nil
	case err != nil && !isGone(err):
		return nil, err
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	at.size = 0
	b.learn(h, at)
	b.unindexed = appendIndexEntry(b.unindexed, h, at)
	return nil, errLost
}

// isGone tells a pack that is missing or cut short from a failure that may pass.
func isGone(err error) bool { return errors.Is(err, io.EOF) || errors.Is(err, fs.ErrNotExist) }

func (b *blobs) read(at location) ([]byte, error) {
	pack, err := os.Open(b.packPath(at.pack))
	if err != nil {
		return nil, err
	}
	defer pack.Close()
	data := make([]byte, at.size)
	_, err = pack.ReadAt(data, int64(at.offset))
	return data, err
}

// sync puts what was stored beyond the reach of a power cut.
func (b *blobs) sync() error {
	if err := b.flush(); err != nil {
		return err
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	return errors.Join(b.syncPacks(), b.index.Sync())
}

func (b *blobs) syncPacks() error {
	for _, id := range b.unsynced {
		if err := syncFile(b.packPath(id)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	b.unsynced = nil
	return nil
}

func syncFile(path string) error {
	f, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	return errors.Join(f.Sync(), f.Close())
}

func (b *blobs) closeFiles() error {
	err := b.endPack()
	if b.index != nil {
		err = errors.Join(err, b.index.Close())
	}
	b.index = nil
	return err
}
