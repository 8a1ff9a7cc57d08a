package bisect

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"benchline/internal/model"
)

// Repository is a git history. It is only ever read.
type Repository struct {
	// Dir is git's own folder, which all of its work trees share.
	Dir string
	// Environ lacks the variables that would point git, in another folder, back at the user's checkout.
	Environ []string
}

// OpenRepository finds the repository that holds the current folder.
func OpenRepository(ctx context.Context, environ []string) (*Repository, error) {
	dir, err := git(ctx, environ, "rev-parse", "--git-common-dir")
	if err != nil {
		return nil, fmt.Errorf("--good and --bad need git, and a repository in this folder: %w", err)
	}
	if dir, err = filepath.Abs(dir); err != nil {
		return nil, err
	}
	local, err := git(ctx, environ, "rev-parse", "--local-env-vars")
	names := strings.Fields(local)
	return &Repository{dir, slices.DeleteFunc(slices.Clone(environ), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return slices.Contains(names, name) && !strings.HasPrefix(name, "GIT_CONFIG")
	})}, err
}

func git(ctx context.Context, environ []string, args ...string) (string, error) {
	var complaint bytes.Buffer
	command := exec.CommandContext(ctx, "git", args...)
	// A group of its own keeps Ctrl-C from the calls that the last report needs.
	command.Env, command.Stderr, command.SysProcAttr = environ, &complaint, &syscall.SysProcAttr{Setpgid: true}
	output, err := command.Output()
	if err != nil {
		err = fmt.Errorf("git: %s (%w)", bytes.TrimSpace(complaint.Bytes()), err)
	}
	return strings.TrimSpace(string(output)), err
}

func (r *Repository) git(ctx context.Context, args ...string) (string, error) {
	return git(ctx, r.Environ, append([]string{"--git-dir", r.Dir}, args...)...)
}

// Resolve gives the hash of a revision, as seen from the current folder.
func Resolve(ctx context.Context, environ []string, revision string) (string, error) {
	hash, err := git(ctx, environ, "rev-parse", "--verify", "--quiet", revision+"^{commit}")
	if err != nil || strings.HasPrefix(hash, "^") {
		return "", model.Errorf(model.ErrNotFound, "the repository has no commit %q; check the name, or fetch it", revision)
	}
	return hash, nil
}

// fork is the last commit that two share, or empty.
func (r *Repository) fork(ctx context.Context, a, b string) (string, error) {
	hash, err := r.git(ctx, "merge-base", a, b)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.ExitCode() == 1 {
		return "", nil
	}
	return hash, err
}

// Line leads from good to bad along first parents, as far as those descend from good.
// If good is on a branch of its own, as releases often are, its fork comes second.
func (r *Repository) Line(ctx context.Context, good, bad string) ([]string, error) {
	fork, err := r.fork(ctx, good, bad)
	switch {
	case err != nil:
		return nil, err
	case good == bad:
		return nil, model.Errorf(model.ErrInvalid, "--good and --bad are the same commit; give a fast one and a later, slow one")
	case fork == bad:
		return nil, model.Errorf(model.ErrInvalid, "--bad is an ancestor of --good; give the older commit as --good")
	case fork == "":
		return nil, model.Errorf(model.ErrInvalid, "--good and --bad share no history; if the clone is shallow, run `git fetch --unshallow`")
	}
	listed, err := r.git(ctx, "rev-list", "--ancestry-path", "--parents", fork+".."+bad)
	if err != nil {
		return nil, err
	}
	parents := map[string][]string{fork: {}}
	for text := range strings.Lines(listed) {
		hashes := strings.Fields(text)
		parents[hashes[0]] = hashes[1:]
	}
	line := []string{bad}
	for at := bad; at != fork; line = append(line, at) {
		at = parents[at][slices.IndexFunc(parents[at], func(parent string) bool { return parents[parent] != nil })]
	}
	if fork != good {
		line = append(line, good)
	}
	slices.Reverse(line)
	return line, nil
}

// Between includes the commits of merged branches.
func (r *Repository) Between(ctx context.Context, earlier, commit string) ([]string, error) {
	listed, err := r.git(ctx, "rev-list", "--topo-order", "--reverse", earlier+".."+commit)
	if listed == "" {
		// It is the fork of a good commit on another branch.
		listed = commit
	}
	return strings.Fields(listed), err
}

// Branches gives none if some branch has no fork to start from.
func (r *Repository) Branches(ctx context.Context, predecessor, merge string) (branches [][]string, err error) {
	parents, err := r.git(ctx, "rev-parse", merge+"^@")
	if err != nil {
		return nil, err
	}
	for _, tip := range strings.Fields(parents) {
		fork, err := r.fork(ctx, predecessor, tip)
		if err != nil || fork == "" {
			return nil, err
		}
		if fork == tip {
			continue
		}
		branch, err := r.Line(ctx, fork, tip)
		if err != nil {
			return nil, err
		}
		branches = append(branches, branch)
	}
	return branches, nil
}

// AddSubjects fills in the first line of each commit that a result names.
func (r *Repository) AddSubjects(ctx context.Context, result *model.Bisection) error {
	// A range that is still wide open may hold thousands.
	const mostSuspects = 100
	args := []string{"log", "--no-walk", "--no-show-signature", "--format=%H %s"}
	named := len(args)
	for _, found := range append([]model.Slowdown{result.Slowdown}, result.Later...) {
		args = append(append(args, found.LastGood, found.Merge), found.Suspects[:min(len(found.Suspects), mostSuspects)]...)
	}
	if args = slices.DeleteFunc(args, func(arg string) bool { return arg == "" }); len(args) == named {
		return nil
	}
	listed, err := r.git(ctx, args...)
	result.Subjects = map[string]string{}
	for text := range strings.Lines(listed) {
		hash, subject, _ := strings.Cut(strings.TrimSpace(text), " ")
		result.Subjects[hash] = subject
	}
	return err
}
