package api

import (
	"strings"

	"benchline/internal/model"
	"benchline/internal/site/monitor"
	"benchline/storage"
)

type findingReply struct {
	*model.Finding
	ReleaseNotes []model.ReleaseNote `json:"release_notes"`
}

type importReply struct {
	Notes []model.ReleaseNote `json:"notes"`
}

func listFindings(c *call) error {
	kind, err := oneOf("kind", c.query.Get("kind"), model.FindingKinds()...)
	if err != nil {
		return err
	}
	filter := storage.FindingFilter{System: c.query.Get("system"), Kind: kind}
	for _, text := range model.SplitList(strings.Join(c.query["state"], ",")) {
		state, err := oneOf("state", text, model.Open, model.Acknowledged, model.Expected, model.FalseAlarm, model.Resolved)
		if err != nil {
			return err
		}
		filter.States = append(filter.States, state)
	}
	return answerPage(c, "findings", func(page storage.Page) ([]*model.Finding, string, error) {
		return c.view.Findings(c.ctx, filter, page)
	})
}

func showFinding(c *call) error {
	finding, err := c.view.Finding(c.ctx, c.Param("id"))
	if err != nil {
		return err
	}
	notes, err := c.view.NotesBetween(c.ctx, finding.Versions)
	return c.answer(findingReply{finding, append([]model.ReleaseNote{}, notes...)}, err)
}

func triageFinding(c *call) error {
	var request monitor.Triage
	if err := c.readJSON(&request); err != nil {
		return err
	}
	return c.answer(c.view.Triage(c.ctx, c.Param("id"), request))
}

func listNotes(c *call) error {
	notes, err := c.view.Notes(c.ctx, c.query.Get("component"))
	return answerAll(c, "notes", notes, err)
}

func putNote(c *call) error {
	body, err := c.readNotes()
	if err != nil {
		return err
	}
	text := model.DecodeText(body)
	note := model.ReleaseNote{Component: model.CanonicalComponent(c.query.Get("component")), Version: c.query.Get("version"), Text: text}
	return c.answer(note, c.Site.Notes.Put(c.ctx, note))
}

func deleteNote(c *call) error {
	if err := c.view.RequireWholeSite(); err != nil {
		return err
	}
	return c.done(c.Site.Notes.Delete(c.ctx, c.query.Get("component"), c.query.Get("version")))
}

func importNotes(c *call) error {
	body, err := c.readNotes()
	if err != nil {
		return err
	}
	notes, err := c.Site.Notes.ImportChanges(c.ctx, c.query.Get("component"), body)
	return c.answer(importReply{notes}, err)
}

func (c *call) readNotes() ([]byte, error) {
	if err := c.view.RequireWholeSite(); err != nil {
		return nil, err
	}
	return c.readBody()
}
