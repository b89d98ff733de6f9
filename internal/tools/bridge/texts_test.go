package bridge

import (
	"testing"

	"bellwether/pkg/step"
)

func TestATextIsSentOnceInAWhile(t *testing.T) {
	var texts sentTexts
	for i, c := range []struct {
		post, target string
		at           step.Time
		sent         bool
	}{{"p", "ada", 0, true}, {"p", "bo", 1, true}, {"p", "cy", 2, false}, {"q", "cy", 3, true}, {"p", "di", 2 * textEvery, true}, {"p", "ed", 2 * textEvery, false}} {
		r := step.Record{Cascade: c.post, Source: "ada", Target: c.target, TargetTime: c.at, Text: "Kites"}
		texts.dropRepeat(&r)
		if (r.Text != "") != c.sent {
			t.Errorf("repost %d has the text %q", i, r.Text)
		}
	}
}
