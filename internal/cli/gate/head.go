package gate

import (
	"fmt"
	"slices"

	"benchline/internal/cli/cienv"
	"benchline/internal/model"
)

// HeadIn completes a head selector from a CI job, so that a push is judged on its
// own runs. Otherwise a branch would mean its newest commit that has runs, and a
// version the main line's runs of it: either passes a push that it never looked at.
// The notes say where the result may not be about the runs that the user expects.
func HeadIn(where cienv.Context, text string) (selector string, notes []string, err error) {
	head, err := model.ParseSelector(text)
	if err != nil {
		return "", nil, fmt.Errorf("--head: %w", err)
	}
	branch, namesBranch := head.Value("branch")
	request, namesRequest := head.Value("info.pull_request")
	switch {
	case head.IsZero() && where.Commit == "":
		return "", nil, model.Errorf(model.ErrInvalid, "no head is named, and no CI system names a commit; give --head, as in --head ucx=1.16.0 or --head branch=my-fix")
	case head.IsZero():
		return withRevision(head, where), nil, nil
	case where.Commit == "" && !where.IsRequest() || (model.MainLine{}).Has(where.Branch) || namesRuns(head):
	case namesBranch || namesRequest:
		if where.Commit != "" && (!namesBranch || branch == where.Branch) && (!namesRequest || request != "" && request == where.PullRequest) {
			return head.With("commit", where.Commit).String(), nil, nil
		}
	case where.IsRequest():
		return withRevision(head, where), []string{"This job is a pull request's, so head is its own runs. To judge the main line's, add branch=main to --head."}, nil
	default:
		// The server may count this branch as its main line, so the selector stands.
		own := head.With("branch", where.Branch)
		return text, []string{fmt.Sprintf("Head names no branch, so only the main line was judged. For the runs of this job's branch, give --head %s.", own)}, nil
	}
	return text, nil, nil
}

func namesRuns(head model.Selector) bool {
	return slices.ContainsFunc(head.Terms, func(t model.Term) bool { return t.Key == "commit" || t.Key == "job" || t.Key == "run" })
}

func withRevision(head model.Selector, where cienv.Context) string {
	if where.Branch != "" {
		head = head.With("branch", where.Branch)
	}
	if where.Commit != "" {
		head = head.With("commit", where.Commit)
	}
	return head.String()
}
