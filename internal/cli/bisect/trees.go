package bisect

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"benchline/internal/cli/collector"
	"benchline/internal/cli/experiment"
	"benchline/internal/model"
	"benchline/internal/words"
)

// Trees is a repository's history, with each commit built in a work tree of its own.
// A tree is a clone that borrows the repository's objects. Unlike `git worktree`, it leaves no trace there.
type Trees struct {
	*Repository
	// Work holds the trees, which later searches with the same build line reuse.
	Work string
	// Build is a shell line, or empty. It and the command run at the top of the tree.
	Build   string
	Command []string
	Say     func(format string, args ...any)
}

// Digest names a file or folder after what it depends on.
func Digest(parts ...string) string {
	return fmt.Sprintf("%.6x", sha256.Sum256([]byte(strings.Join(parts, "\x00"))))
}

// Folder holds this build line's trees.
func (t *Trees) Folder() string { return filepath.Join(t.Work, "trees-"+Digest(t.Dir, t.Build)) }

// Setup builds a commit, unless an earlier call has.
func (t *Trees) Setup(ctx context.Context, commit string) (experiment.Setup, error) {
	name := words.Commit(commit)
	tree := filepath.Join(t.Folder(), commit)
	fill := experiment.Placeholders([]string{"commit", "tree"}, []string{commit, tree})
	setup := experiment.Setup{Name: name, Stated: map[string]string{"commit": commit}}
	setup.Command = collector.Command{Argv: experiment.Fill(fill, t.Command)}.In(tree)
	unlock, err := lock(ctx, tree+".lock")
	if err != nil {
		return setup, err
	}
	defer unlock()
	built := filepath.Join(tree, ".git", "benchline-built")
	if _, err := os.Stat(built); !errors.Is(err, fs.ErrNotExist) {
		return setup, err
	}
	t.Say("building %s", name)
	if err := t.checkOut(ctx, commit, tree); err != nil {
		return setup, fmt.Errorf("check %s out: %w", name, err)
	}
	if t.Build != "" {
		output, status, err := collector.Shell(ctx, collector.Command{Script: fill.Replace(t.Build)}.In(tree).Script, t.Environ)
		log := tree + ".log"
		if err = errors.Join(err, os.WriteFile(log, output, 0o600)); err != nil {
			return setup, err
		}
		if status != 0 {
			lines := strings.Split(strings.TrimSpace(string(output)), "\n")
			for _, line := range lines[max(0, len(lines)-5):] {
				t.Say("  | %.300s", line)
			}
			return setup, model.Errorf(model.ErrInvalid, "%s does not build (exit status %d); see %s", name, status, log)
		}
	}
	return setup, os.WriteFile(built, nil, 0o600)
}

// lock waits while another search builds the same tree.
func lock(ctx context.Context, path string) (unlock func(), err error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return nil, err
	}
	file, err := os.Create(path)
	if err != nil {
		return nil, err
	}
	for ctx.Err() == nil && experiment.LockedByAnother(file) {
		time.Sleep(200 * time.Millisecond)
	}
	if ctx.Err() != nil {
		return nil, errors.Join(ctx.Err(), file.Close())
	}
	return func() { _ = file.Close() }, nil
}

// checkOut starts afresh, since a build that broke off may have left anything.
func (t *Trees) checkOut(ctx context.Context, commit, tree string) error {
	if err := os.RemoveAll(tree); err != nil {
		return err
	}
	return t.clone(ctx, t.Dir, commit, tree)
}

func (t *Trees) clone(ctx context.Context, gitDir, commit, tree string) error {
	steps := [][]string{
		{"clone", "--quiet", "--shared", "--no-checkout", "--origin", "origin", "--", gitDir, tree},
		{"-C", tree, "checkout", "--quiet", "--detach", commit},
	}
	// Submodules' addresses are often relative to the origin's.
	if origin, err := git(ctx, t.Environ, "--git-dir", gitDir, "config", "remote.origin.url"); err == nil {
		steps = append(steps, []string{"-C", tree, "config", "remote.origin.url", origin})
	}
	for _, args := range steps {
		if _, err := git(ctx, t.Environ, args...); err != nil {
			return err
		}
	}
	return t.lendSubmodules(ctx, gitDir, tree)
}

// lendSubmodules checks out those that the user has fetched, with no network. The build can fetch any other.
func (t *Trees) lendSubmodules(ctx context.Context, gitDir, tree string) error {
	// It fails where there are none.
	listed, _ := git(ctx, t.Environ, "config", "--null", "--file", filepath.Join(tree, ".gitmodules"), "--get-regexp", `^submodule\..*\.path$`)
	for entry := range strings.SplitSeq(listed, "\x00") {
		key, path, _ := strings.Cut(entry, "\n")
		name := strings.TrimSuffix(strings.TrimPrefix(key, "submodule."), ".path")
		if !filepath.IsLocal(name) || !filepath.IsLocal(path) {
			continue
		}
		own, folder := filepath.Join(gitDir, "modules", name), filepath.Join(tree, path)
		commit, err := git(ctx, t.Environ, "-C", tree, "rev-parse", "--verify", "--quiet", "HEAD:"+path)
		if err == nil {
			_, err = git(ctx, t.Environ, "--git-dir", own, "--work-tree", folder, "cat-file", "-e", commit+"^{commit}")
		}
		if err != nil {
			continue
		}
		if err := t.clone(ctx, own, commit, folder); err != nil {
			return err
		}
		if _, err := git(ctx, t.Environ, "-C", tree, "submodule", "--quiet", "init", "--", path); err != nil {
			return err
		}
	}
	return nil
}
