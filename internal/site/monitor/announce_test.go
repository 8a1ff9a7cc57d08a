package monitor

import (
	"testing"
	"time"

	"benchline/internal/model"
	"benchline/internal/site/notify"
)

func (l *lab) subscribe(event notify.Event) {
	l.t.Helper()
	_, err := l.notifier.Add(l.t.Context(), notify.Webhook{URL: "http://127.0.0.1/unused", Events: []notify.Event{event}})
	l.check(err)
}

func TestOnlyThoseWhoAskHearOfARecovery(t *testing.T) {
	l := newLab(t)
	l.hook()
	l.subscribe(notify.Resolved)
	l.launch(8, 1, "ucx=1.15.0")
	l.launch(8, 3, "ucx=1.16.0")
	l.expect("open regression: *")
	l.expectMessages(1)
	l.launch(8, 1, "ucx=1.17.0")
	l.expect("resolved regression: *")
	l.expectMessages(2)
}

func TestAWithdrawalThatIsUndoneAtOnceIsNoReopening(t *testing.T) {
	for pause, messages := range map[time.Duration]int{0: 0, time.Minute: 1, day: 1} {
		l := newLab(t)
		l.subscribe(notify.Reopened)
		l.launch(8, 1, "ucx=1.15.0")
		slow := l.launch(8, 3, "ucx=1.16.0")
		l.expect("open regression: *")
		l.exclude(slow...)
		l.expect("resolved regression: *")
		l.wait(pause)
		l.edit(slow, func(run *model.Run) { run.Excluded = nil })
		l.expect("open regression: *")
		l.expectMessages(messages)
	}
}
