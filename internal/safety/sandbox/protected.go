package sandbox

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"syscall"
	"time"

	"github.com/gofrs/flock"

	"github.com/rein/rein/internal/fspath"
	"github.com/rein/rein/internal/git"
)

// maxModuleDepth is how many folders deep the git folders of submodules are looked for.
const maxModuleDepth = 8

// protectUsual guards the files that would make a program run later, outside the sandbox.
func (l *layout) protectUsual(folders []string, repos []git.Repo, home string) {
	for _, folder := range folders {
		for _, name := range []string{".claude", ".mcp.json", ".lsp.json", ".vscode", ".idea"} {
			l.protect(filepath.Join(folder, name), holdFolder)
		}
		// Each of these may be a link that leads out of .claude.
		for _, name := range []string{"skills", "agents", "commands", "hooks"} {
			l.protect(filepath.Join(folder, ".claude", name), skip)
		}
		l.protectStartupFiles(folder)
		// With a HEAD, git may take the folder itself for a repository. A placeholder
		// would make `git diff HEAD` ambiguous.
		if head := filepath.Join(folder, "HEAD"); !isDir(head) {
			l.protect(head, watch)
			if fspath.Exists(head) {
				l.protectGitDir(folder, 0)
				l.protect(filepath.Join(folder, "objects"), holdFolder)
				l.protect(filepath.Join(folder, "refs"), holdFolder)
			}
		}
		switch dotGit := filepath.Join(folder, ".git"); {
		case isDir(dotGit):
			l.protectGitDir(dotGit, 0)
		case !fspath.Exists(dotGit) && l.accessAt(folder) == writable:
			l.newRepos = append(l.newRepos, folder)
		default:
			l.protect(dotGit, skip)
		}
	}
	for _, repo := range repos {
		l.protectGitDir(repo.CommonDir, 0)
	}
	if home != "" {
		l.protectStartupFiles(home)
		l.protect(filepath.Join(home, ".ssh"), watch)
		l.protect(filepath.Join(home, ".config", "git"), holdFolder)
		l.protect(filepath.Join(home, ".config", "fish"), holdFolder)
	}
}

// protectStartupFiles uses no placeholders, which shells and git would try to read.
func (l *layout) protectStartupFiles(folder string) {
	for _, name := range []string{".bashrc", ".bash_profile", ".bash_login", ".bash_aliases", ".bash_logout", ".profile",
		".zshrc", ".zprofile", ".zshenv", ".zlogin", ".zlogout", ".gitconfig"} {
		l.protect(filepath.Join(folder, name), watch)
	}
}

// protectGitDir guards all that tells git what to run, or where to find that out.
func (l *layout) protectGitDir(dir string, depth int) {
	l.protect(filepath.Join(dir, "config"), holdFile)
	l.protect(filepath.Join(dir, "hooks"), holdFolder)
	l.protect(filepath.Join(dir, "config.worktree"), holdFile)
	if depth == 0 {
		l.protect(filepath.Join(dir, "commondir"), holdDot)
	} else { // With a commondir, git ignores the core.worktree that a submodule needs.
		l.protect(filepath.Join(dir, "commondir"), watch)
	}
	for _, worktree := range subfolders(filepath.Join(dir, "worktrees")) {
		l.protect(filepath.Join(worktree, "commondir"), skip)
		l.protect(filepath.Join(worktree, "gitdir"), skip)
		l.protect(filepath.Join(worktree, "config.worktree"), holdFile)
	}
	l.protectModules(filepath.Join(dir, "modules"), depth+1)
}

func (l *layout) protectModules(folder string, depth int) {
	if depth > maxModuleDepth {
		return
	}
	for _, module := range subfolders(folder) {
		if fspath.Exists(filepath.Join(module, "config")) {
			l.protectGitDir(module, depth)
		} else { // A module's name may hold slashes.
			l.protectModules(module, depth+1)
		}
	}
}

func subfolders(folder string) (paths []string) {
	entries, _ := os.ReadDir(folder) // Most repositories have none.
	for _, entry := range entries {
		if entry.IsDir() {
			paths = append(paths, filepath.Join(folder, entry.Name()))
		}
	}
	return paths
}

// repositories returns those that the working folders belong to. A .git file
// can name any repository, so one counts only if the claim can be confirmed.
func repositories(folders []string) (repos []git.Repo) {
	for _, folder := range folders {
		repo, ok := git.Find(folder)
		if ok && (isPlain(repo) || isLinked(repo) || isSubmodule(repo)) && !slices.Contains(repos, repo) {
			repos = append(repos, repo)
		}
	}
	return repos
}

// holdWorktrees keeps every rein from adding or removing a worktree of the folders' repositories, until release is
// called. A layout names the files of each, and a sandbox cannot be built if one goes meanwhile.
func holdWorktrees(folders []string) (release func()) {
	ctx, cancel := context.WithTimeout(context.Background(), ledgerWait)
	defer cancel()
	var locks []*flock.Flock
	for _, repo := range repositories(folders) {
		lock := flock.New(repo.WorktreesLock(), flock.SetFlag(os.O_RDONLY|syscall.O_NONBLOCK))
		_, _ = lock.TryRLockContext(ctx, 5*time.Millisecond) // Most have none. Without it, the command at worst fails to start.
		locks = append(locks, lock)
	}
	return sync.OnceFunc(func() {
		for _, lock := range locks {
			lock.Close()
		}
	})
}

func isPlain(repo git.Repo) bool {
	return repo.Dir == filepath.Join(repo.Root, ".git") && repo.CommonDir == repo.Dir && isDir(repo.Dir)
}

func isLinked(repo git.Repo) bool {
	return filepath.Dir(repo.Dir) == filepath.Join(repo.CommonDir, "worktrees") && linksBack(repo)
}

func linksBack(repo git.Repo) bool {
	target := readSmall(filepath.Join(repo.Dir, "gitdir"))
	if !filepath.IsAbs(target) {
		target = filepath.Join(repo.Dir, target)
	}
	return target == filepath.Join(repo.Root, ".git")
}

func isSubmodule(repo git.Repo) bool {
	outer, ok := git.Find(filepath.Dir(repo.Root))
	return ok && repo.CommonDir == repo.Dir && (isPlain(outer) || isLinked(outer) || outer.Root != repo.Root && isSubmodule(outer)) &&
		fspath.Contains(filepath.Join(outer.Dir, "modules"), repo.Dir)
}

// gitFolders returns what git must write in order to commit.
func gitFolders(repos []git.Repo) (paths []string) {
	for _, repo := range repos {
		paths = append(paths, repo.CommonDir)
	}
	return paths
}
