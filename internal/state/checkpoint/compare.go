package checkpoint

import (
	"path/filepath"
	"slices"
	"time"
)

// A comparison gathers the differences between two scans of some roots.
type comparison struct {
	// roots are all the paths being compared. Where one lies inside another, the
	// inner one speaks for it.
	roots   []string
	changes []change
	gaps    []gap

	// since is when the earlier scan of the present root began.
	since time.Time
	// arrivals are the changes that put a file older than that at a path, and
	// departed the inodes of the stored files that left theirs.
	arrivals []arrival
	departed map[uint64]bool
}

type arrival struct {
	change int
	inode  uint64
}

// noteArrival looks at the change that was just added.
func (c *comparison) noteArrival(path string, now *entry) {
	born, known := birth(path)
	if !known {
		born = now.modified
	}
	if (stamp{changed: born}).settledAt(c.since) && !hasOtherNames(path) {
		c.arrivals = append(c.arrivals, arrival{len(c.changes) - 1, now.inode})
	}
}

// markMovedIn marks the files that came from a place that is not covered.
// Rewind cannot put them back there, and they may be the user's only copy.
func (c *comparison) markMovedIn() {
	for _, a := range c.arrivals {
		c.changes[a.change].MovedIn = !c.departed[a.inode]
	}
}

// add compares what was at a path with what is.
func (c *comparison) add(path string, old, now *entry) {
	switch {
	case old.omitted == placeholder:
		c.add(path, &entry{}, now)
	case now.omitted == placeholder:
		c.add(path, old, &entry{})
	case old.omitted == versionControl || now.omitted == versionControl:
		if old.kind != now.kind {
			c.gaps = append(c.gaps, gap{osPath(path), versionControl.String()})
		}
	case old.omitted == skipped || now.omitted == skipped:
	case old.kind == folder && now.kind == folder:
		c.addFolders(path, old, now)
	default:
		c.addStates(path, old, now)
		if old.kind != unknown && now.kind != unknown {
			c.addEntries(path, old.node.list(), now.node.list())
		}
	}
}

func (c *comparison) addStates(path string, old, now *entry) {
	if old.kind == file && old.omitted == covered && old.inode != now.inode {
		c.departed[old.inode] = true
	}
	before, after := old.state(), now.state()
	// Without both contents, only the stamps can tell.
	if before.same(after) || (before.isOpaque() || after.isOpaque()) && old.stamp == now.stamp {
		return
	}
	c.changes = append(c.changes, change{Path: osPath(path), Before: before, After: after})
	if now.kind == file && now.inode != old.inode {
		c.noteArrival(path, now)
	}
}

func (c *comparison) addFolders(path string, old, now *entry) {
	if old.mode != now.mode {
		c.changes = append(c.changes, change{
			Path: osPath(path), Before: state{Kind: folder, Mode: old.mode}, After: state{Kind: folder, Mode: now.mode},
		})
	}
	switch {
	case old.node == nil || now.node == nil:
		if old.stamp != now.stamp || old.omitted == lost {
			c.gaps = append(c.gaps, gap{osPath(path), max(old.omitted, now.omitted).String()})
		}
	case old.node != now.node:
		c.addEntries(path, old.node.entries, now.node.entries)
	}
}

func (c *comparison) addEntries(parent string, old, now []entry) {
	none := &entry{}
	for len(old) > 0 || len(now) > 0 {
		before, after := none, none
		switch {
		case len(now) == 0 || len(old) > 0 && old[0].name < now[0].name:
			before, old = &old[0], old[1:]
		case len(old) == 0 || now[0].name < old[0].name:
			after, now = &now[0], now[1:]
		default:
			before, after, old, now = &old[0], &now[0], old[1:], now[1:]
		}
		if *before == *after {
			continue
		}
		if path := filepath.Join(parent, max(before.name, after.name)); !slices.Contains(c.roots, path) {
			c.add(path, before, after)
		}
	}
}
