package forecast

import (
	"slices"

	"bellwether/internal/paged"
	"bellwether/pkg/step"
	"bellwether/pkg/steplog"
	"bellwether/pkg/voting"
)

// Tally keeps the signals of every subject of one kind. They are relative to
// a landmark in the past, so time passing changes none of them.
type Tally struct {
	scale    Scale
	rates    rates
	own      bool // the subjects are accounts, which have activity of their own
	landmark step.Time
	highest  step.Time // that the clock has been
	now      Signals   // turns what is stored into what is left of it now

	subjects paged.Array[subject]
	// peaks has at least the greatest of each signal for each page of subjects, and then for each run of pages.
	// It is nil until the first ranking.
	peaks  *[2][]Signals
	frozen bool
}

type subject struct {
	Degree
	counted  uint32 // the resharers that count for it
	audience uint32 // all the resharers whose last reshare is recent
	Signals
}

// Degree counts the pairs that a subject is in, whether or not they count for its signals. Only an account has sources.
type Degree struct{ Sources, Resharers uint32 }

// NewTally returns an empty tally.
func NewTally(scale Scale, kind steplog.Subject) *Tally {
	return &Tally{scale: scale, rates: scale.rates(), own: kind == steplog.Accounts, landmark: step.NoTime, highest: step.NoTime}
}

// Freeze returns the tally as it is now, for any number of goroutines to read.
func (t *Tally) Freeze() *Tally {
	t.findPeaks()
	c := *t
	c.subjects = t.subjects.Clone()
	c.peaks = &[2][]Signals{slices.Clone(t.peaks[0]), slices.Clone(t.peaks[1])}
	c.frozen = true
	return &c
}

// Advance moves the clock. No reshare may be later than it. It reports false, and does nothing, if the
// clock goes back so far that the rounding errors of later reshares would swamp the signals.
func (t *Tally) Advance(clock step.Time) bool {
	if t.landmark == step.NoTime {
		t.landmark = clock
	}
	t.highest = max(t.highest, clock)
	if clock == step.NoTime || int64(t.highest-clock) > min(t.scale.Ahead.Micros(), t.scale.HalfLife.Micros())/16 {
		return clock == t.highest
	}
	lead := clock - t.landmark
	// Any further, and the fastest signal would overflow.
	if int64(lead) > min(4*t.scale.Ahead.Micros(), 256*min(t.scale.HalfLife.Micros(), t.scale.Ahead.Micros())) {
		var left Signals
		t.rates.fade(&left, lead)
		for id := range uint32(t.subjects.Len()) {
			if signals := t.subjects.At(id).Signals; signals != (Signals{}) {
				t.subjects.Edit(id).Signals = signals.times(&left)
			}
		}
		t.landmark, t.peaks = clock, nil
	}
	t.rates.fade(&t.now, clock-t.landmark)
	return true
}

func count(yes bool) uint32 {
	if yes {
		return 1
	}
	return 0
}

// Prefetch draws some subjects into the processor's cache, ahead of an Update.
func (t *Tally) Prefetch(ids []uint32) { t.subjects.Prefetch(ids) }

// Update follows changes in what one account has reshared. It tells flipped, which may
// be nil, of each subject that has come into its first pair or left its last.
func (t *Tally) Update(account uint32, changes []voting.PairChange, flipped func(subject uint32)) {
	var own Signals
	var sources uint32
	for i := range changes {
		before, after := changes[i].Before, changes[i].After
		s, more := t.subjects.Edit(after.Source), count(after.Exists())-count(before.Exists())
		sources += more
		s.addDegree(after.Source, Degree{Resharers: more}, flipped)
		s.audience += count(after.Is(voting.Recent)) - count(before.Is(voting.Recent))
		s.counted += count(after.Is(voting.Counted)) - count(before.Is(voting.Counted))
		if before.Is(voting.Counted) == after.Is(voting.Counted) && before.Last == after.Last && min(2, before.Steps()) == min(2, after.Steps()) {
			continue
		}
		if before.Is(voting.Counted) {
			t.rates.add(&s.Signals, &own, t.landmark-before.Last, before.Steps() > 1, -1)
		}
		if after.Is(voting.Counted) {
			t.rates.add(&s.Signals, &own, t.landmark-after.Last, after.Steps() > 1, 1)
			t.raisePeaks(after.Source, &s.Signals)
		} else if s.counted == 0 {
			clear(s.Signals[:ownLatest]) // of any rounding error; that in an account's own activity fades with it
		}
	}
	if t.own && len(changes) > 0 {
		s := t.subjects.Edit(account)
		s.addDegree(account, Degree{Sources: sources}, flipped)
		s.add(&own)
		t.raisePeaks(account, &s.Signals)
	}
}

// addDegree adds modulo 2³².
func (s *subject) addDegree(id uint32, more Degree, flipped func(uint32)) {
	was := s.Degree
	s.Sources += more.Sources
	s.Resharers += more.Resharers
	if flipped != nil && (was == Degree{}) != (s.Degree == Degree{}) {
		flipped(id)
	}
}

// Degree returns that of a subject.
func (t *Tally) Degree(id uint32) Degree { return t.subjects.At(id).Degree }

// add adds what a pair of some age is worth, times a sign, to the signals of its subject and of its resharer.
func (r rates) add(s, own *Signals, age step.Time, returned bool, sign float64) {
	var worth Signals
	r.fade(&worth, age)
	again := sign * float64(count(returned))
	s[instant] += sign * worth[instant]
	s[latest] += sign * worth[latest]
	s[recent] += sign * worth[recent]
	s[current] += sign * worth[current]
	s[standing] += sign * worth[standing]
	s[record] += sign * worth[record]
	s[returning] += again * worth[returning]
	s[returningRecord] += again * worth[returningRecord]
	own[ownLatest] += sign * worth[ownLatest]
	own[ownRecent] += sign * worth[ownRecent]
	own[ownCurrent] += sign * worth[ownCurrent]
}

// Signals returns those of a subject now.
func (t *Tally) Signals(id uint32) Signals {
	s := t.subjects.At(id).times(&t.now)
	for i := range s {
		s[i] = max(0, s[i])
	}
	return s
}

// Audience returns how many distinct accounts have reshared a subject within a half-life, and how many count for it.
func (t *Tally) Audience(id uint32) (recent, counted int) {
	s := t.subjects.At(id)
	return int(s.audience), int(s.counted)
}
