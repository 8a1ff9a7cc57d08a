package api

import (
	"benchline/internal/model"
	"benchline/internal/site"
	"benchline/internal/site/query"
	"benchline/storage"
)

// editRequest names its runs by IDs, or leaves that to the query's filter.
type editRequest struct {
	site.RunEdit
	IDs []string `json:"ids,omitempty"`
}

func editRuns(c *call) error {
	var request editRequest
	if err := c.readJSON(&request); err != nil {
		return err
	}
	filter, err := query.ParseRunFilter(c.query)
	switch {
	case err != nil:
		return err
	case filter.IsZero() == (len(request.IDs) == 0):
		return model.Errorf(model.ErrInvalid, "name the runs in one way: by ids in the body, or by a filter in the query, such as ?where=ucx=1.16.0")
	case len(request.IDs) > maxLimit:
		return model.Errorf(model.ErrTooLarge, "there are %d ids and the limit is %d; send fewer at a time", len(request.IDs), maxLimit)
	}
	return answerPage(c, "runs", func(page storage.Page) (edited []site.EditedRun, next string, err error) {
		if !filter.IsZero() {
			var runs []*model.Run
			if runs, next, err = c.view.Runs(c.ctx, filter, page); err != nil {
				return nil, "", err
			}
			for _, run := range runs {
				request.IDs = append(request.IDs, run.ID)
			}
		}
		edited, err = c.view.EditRuns(c.ctx, request.IDs, request.RunEdit)
		return edited, next, err
	})
}
