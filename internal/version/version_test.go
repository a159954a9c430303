package version

import (
	"runtime/debug"
	"testing"
)

func TestEachWayToBuildGivesItsVersion(t *testing.T) {
	own := func(version, modified string) *debug.BuildInfo {
		info := &debug.BuildInfo{Main: debug.Module{Path: module, Version: version}}
		if modified != "" {
			info.Settings = []debug.BuildSetting{{Key: "vcs.revision", Value: "0123456789abcdef0123"}, {Key: "vcs.modified", Value: modified}}
		}
		return info
	}
	embedded := func(rein debug.Module) *debug.BuildInfo {
		info := own("v9.9.9", "true")
		info.Main.Path, rein.Path = "example.com/program", module
		info.Deps = []*debug.Module{{Path: "example.com/other", Version: "v8.8.8"}, &rein}
		return info
	}
	for _, c := range []struct {
		name, stamp string
		info        *debug.BuildInfo
		want        string
	}{
		{"an archive", "1.2.3", own("v1.2.3", "false"), "1.2.3 from commit 0123456789ab"},
		{"a snapshot", "1.2.4-dev", own("v1.2.3", "false"), "1.2.4-dev from commit 0123456789ab"},
		{"go install of a tag", "", own("v1.2.3", ""), "1.2.3"},
		{"go install of a candidate", "", own("v1.2.3-rc.1", ""), "1.2.3-rc.1"},
		{"go install of a commit", "", own("v1.2.4-0.20260131120000-fedcba987654", ""), "1.2.4-dev from commit fedcba987654"},
		{"a commit after a candidate", "", own("v1.2.3-rc.1.0.20260131120000-fedcba987654", ""), "1.2.3-dev from commit fedcba987654"},
		{"a changed clone of a tag", "", own("v1.2.3+dirty", "true"), "1.2.3 from commit 0123456789ab, modified"},
		{"a clone without tags", "", own("v0.0.0-20260131120000-0123456789ab", "false"), "0.0.0-dev from commit 0123456789ab"},
		{"go run", "", own("(devel)", ""), "0.0.0-dev"},
		{"no information", "", &debug.BuildInfo{}, "0.0.0-dev"},
		{"another program", "", embedded(debug.Module{Version: "v1.2.3"}), "1.2.3"},
		{"another program with its own copy", "", embedded(debug.Module{Version: "v1.2.3", Replace: &debug.Module{Path: "../rein"}}), "0.0.0-dev"},
	} {
		if b := read(c.stamp, c.info); b.number+b.source() != c.want {
			t.Errorf("%s: got %q, want %q", c.name, b.number+b.source(), c.want)
		}
	}
}
