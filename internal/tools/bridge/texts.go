package bridge

import (
	"time"

	"bellwether/pkg/step"
	"bellwether/pkg/voting"
)

// textEvery is how often a post's text is sent again while its reposts go on. Another ingester may
// hold the later ones, and the text must not expire before they do.
const textEvery = step.Time(10 * time.Minute / time.Microsecond)

// sentTexts keeps a post's text off most of its reposts, where it would double the topic's size.
type sentTexts struct {
	since step.Time
	posts map[uint64]bool
}

func (s *sentTexts) dropRepeat(r *step.Record) {
	if r.Text == "" || r.Source == r.Target { // a store skips a step to oneself
		return
	}
	if s.posts == nil || r.TargetTime > s.since+textEvery {
		*s = sentTexts{r.TargetTime, map[uint64]bool{}}
	}
	post := voting.Cascade(r.Cascade)
	if s.posts[post] {
		r.Text = ""
	}
	s.posts[post] = true
}
