package model

import (
	"errors"
	"strings"
	"testing"
	"time"
)

func TestSelectorsPickWhatTheyName(t *testing.T) {
	subject := Subject{
		System: "vm", Labels: map[string]string{"UCX_TLS": "self,tcp"}, Params: map[string]string{"ranks": "2"},
		Origin: Origin{Run: "r1", Time: time.Date(2026, 3, 1, 0, 0, 0, 0, time.UTC), Context: &Context{
			Stack: map[string]string{"ucx": "1.8.1@b2"}, Commit: "0123456789abcdef", Info: map[string]string{"path": `a\b`},
		}},
	}
	for text, want := range map[string]bool{
		"": true, "ucx=1.8.1": true, " openucx = v1.8.1 , system=vm": true, "stack.ucx=1.8.1@b2": true,
		"ucx=1.8": false, "ucx=1.8.1@b1": false, "ucx=": false, "mpich=": true,
		`label.UCX_TLS=self\,tcp`: true, "label.UCX_TLS=self": false, "param.ranks=2,run=r1": true, `info.path=a\b`: true,
		"commit=0123456": true, "commit=01": false, "branch=": true, "branch=fix": false,
		"since=2026-03-01": true, "until=2026-03-01": false, "since=2026-03-01T00:00:01Z": false,
	} {
		selector, err := ParseSelector(text)
		if err != nil || selector.Matches(subject) != want {
			t.Errorf("%q: matches is %v, error %v", text, !want, err)
		}
		if again, err := ParseSelector(selector.String()); err != nil || again.String() != selector.String() || again.Matches(subject) != want {
			t.Errorf("%q is written as %q, which reads back as %q, %v", text, selector, again, err)
		}
	}
}

func TestBadSelectorsNameTheirCause(t *testing.T) {
	for text, cause := range map[string]string{
		"1.16.0": `no "="`, "label.UCX_TLS=self,tcp": `\,`, "lable.os=x": `"lable.os"`, "=1": "unknown key",
		"ucx=1,openucx=2": "given twice", "since=monday": "not a time",
	} {
		if _, err := ParseSelector(text); !errors.Is(err, ErrInvalid) || !strings.Contains(err.Error(), cause) {
			t.Errorf("%q gave %v, want %q", text, err, cause)
		}
	}
}
