package ui_test

import (
	"testing"

	"benchline/internal/server"
)

func TestAPasteIsComparedAndNotStored(t *testing.T) {
	f := newFixture(t, server.Options{})
	v := f.visitor(adminToken)
	v.get("/compare").says("Paste before and after")
	text := "before <b>x</b>:\n" + barrier(2.5) + "after:\n" + barrier(7.5)
	v.post("/compare/paste", "text", text).says("after against before <b>x</b>", "Inconclusive", "osu_barrier", "3× slower")
	v.post("/compare/paste", "text", text, "format", "markdown").says("osu_barrier")
	v.post("/compare/paste", "text", barrier(2.5)).says("no benchmark comes twice", "2.50")
	if len(f.runs()) != 0 {
		t.Error("a paste was stored")
	}
}
