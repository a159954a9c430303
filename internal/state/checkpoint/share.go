package checkpoint

import (
	"maps"
	"sync"
	"weak"
)

// shared holds the blobs of each store's folder for as long as a Store refers to
// them. They mirror files that the sessions share in any case, and a copy of the
// index in each of hundreds of sessions would be most of a process's memory.
var shared struct {
	sync.Mutex
	byDir map[string]weak.Pointer[blobs]
}

func sharedBlobs(dir string) *blobs {
	shared.Lock()
	defer shared.Unlock()
	if b := shared.byDir[dir].Value(); b != nil {
		return b
	}
	if shared.byDir == nil {
		shared.byDir = map[string]weak.Pointer[blobs]{}
	}
	maps.DeleteFunc(shared.byDir, func(_ string, b weak.Pointer[blobs]) bool { return b.Value() == nil })
	b := &blobs{dir: dir}
	shared.byDir[dir] = weak.Make(b)
	return b
}

// attach keeps the files of the blobs open until the user detaches.
func (b *blobs) attach(user *Store) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.users == nil {
		b.users = map[*Store]bool{}
	}
	b.users[user] = true
}

func (b *blobs) detach(user *Store) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	if delete(b.users, user); len(b.users) > 0 {
		return nil
	}
	return b.closeFiles()
}
