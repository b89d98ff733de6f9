package rings

import (
	"fmt"
	"slices"
	"testing"

	"bellwether/pkg/step"
)

// shadow has each fake repeat some share of the victims' steps, after a delay of its own and some jitter.
func (s *stream) shadow(victims, fakes []string, share, jitter float64, fromVictim bool) {
	delays := make([]float64, len(fakes))
	for i := range delays {
		delays[i] = 1 + 30*s.random.Float64()
	}
	for _, x := range s.Steps {
		if !slices.Contains(victims, x.Target) || s.random.Float64() >= share {
			continue
		}
		if fromVictim {
			x.Source = x.Target
		}
		for i, fake := range fakes {
			s.add(x.Post, x.Source, fake, float64(x.Time)/1e6+delays[i]+jitter*s.random.Float64())
		}
	}
}

func TestAnAccountThatIsOnlyCopiedIsInNoRing(t *testing.T) {
	if testing.Short() {
		t.Skip("it is slow under the race detector, and other tests reach the same goroutines")
	}
	for seed := range uint64(48) {
		s := newStream(seed).organic(8000)
		cascades, crew := seed%2 == 0, []int{2, 3, 12}[seed%3]
		for i := range s.Steps {
			s.Steps[i].Time -= s.Steps[i].Time % 1e6
			if !cascades {
				s.Steps[i].Post, s.Steps[i].Cascade = "", 0
			}
		}
		share, jitter := []float64{1, 0.7}[s.random.IntN(2)], []float64{0, 25}[s.random.IntN(2)]
		victims := numbered("user", s.random.IntN(100), 8)
		if seed/6%2 == 0 { // one crew copies them all
			s.shadow(victims, numbered("fake", 0, crew), share, jitter, cascades && seed%4 == 0)
		} else {
			for _, victim := range victims {
				s.shadow([]string{victim}, numbered("fake of "+victim+" ", 0, crew), share, jitter, cascades && seed%4 == 0)
			}
		}
		r := find(t, s)
		for _, ring := range r.Rings {
			if i := slices.IndexFunc(ring.Accounts, func(id string) bool { return id[0] == 'u' }); i >= 0 {
				t.Errorf("seed %d: %s is in the ring %v", seed, ring.Accounts[i], ring.Accounts)
			}
		}
		// The quickest of a crew may look as if the rest copy it.
		if crew > 3 && r.Coordinated < crew-1 {
			t.Errorf("seed %d: %d of a crew of %d are found", seed, r.Coordinated, crew)
		}
	}
}

func TestFakesMakeNoRingOfAnAccountWithOneCompanion(t *testing.T) {
	for _, crew := range []int{2, 6} {
		s := newStream(1).organic(5000)
		for i := range 5 {
			post, source := fmt.Sprint("news", i), fmt.Sprint("paper", i)
			s.add(post, source, "companion", float64(1000*i-3-4*i))
			s.add(post, source, "victim", float64(1000*i))
		}
		s.shadow([]string{"victim"}, numbered("fake", 0, crew), 1, 0, false)
		if crew > 2 {
			s.shadow([]string{"companion"}, numbered("other fake", 0, crew), 1, 0, false)
		}
		for _, ring := range find(t, s).Rings {
			if slices.Contains(ring.Accounts, "victim") {
				t.Errorf("with %d fakes, the ring is %v", crew, ring.Accounts)
			}
		}
	}
}

func TestFakesMakeNoRingOfAnAccountThatResharedOnOneOccasion(t *testing.T) {
	for _, accounts := range [][]string{{"victim"}, {"companion", "victim"}} {
		s := newStream(1).organic(5000)
		for post := range 3 {
			for i, account := range accounts {
				s.add(fmt.Sprint("thread", post), "friend", account, float64(1000+post+20*i))
			}
		}
		s.shadow([]string{"victim"}, numbered("fake", 0, 2), 1, 0, false)
		if r := find(t, s); len(r.Rings) > 0 {
			t.Errorf("with %v, got %+v", accounts, r.Rings)
		}
	}
}

func TestAScriptThatAlwaysGoesInOneOrderIsFound(t *testing.T) {
	for name, c := range map[string]struct {
		more func(*stream)
		lost int
	}{
		"nothing else":             {func(*stream) {}, 0},
		"the first has own tastes": {func(s *stream) { s.add("song", "star", "bot0", 0) }, 1},
		"the first is reshared":    {func(s *stream) { s.add("joke", "bot0", "friend", 0) }, 1},
		"the client has fans": {func(s *stream) {
			s.add("ad0", "client", "fan1", 5000)
			s.add("ad1", "client", "fan2", 9000)
		}, 1},
	} {
		s, bots := newStream(1).organic(5000), numbered("bot", 0, 6)
		for post := range 5 {
			for i, bot := range bots {
				s.add(fmt.Sprint("ad", post), "client", bot, float64(1000*post+3*i))
			}
		}
		c.more(s)
		if r := find(t, s); len(r.Rings) != 1 || !slices.Equal(r.Rings[0].Accounts, bots[c.lost:]) {
			t.Errorf("%s: got %+v", name, r.Rings)
		}
	}
}

func TestCoarseTimesLoseNoMember(t *testing.T) {
	for _, grain := range []step.Time{1e6, 60e6} {
		s, members := newStream(1).organic(20_000), numbered("user", 300, 20)
		s.plant("client", members, 10, 1, true)
		for i := range s.Steps {
			s.Steps[i].Time -= s.Steps[i].Time % grain
		}
		if r := find(t, s); len(r.Rings) != 1 || !slices.Equal(r.Rings[0].Accounts, members) {
			t.Errorf("to the %d µs: got %+v", grain, r.Rings)
		}
	}
}
