package engine

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"bellwether/internal/reach"
	"bellwether/pkg/seedset"
	"bellwether/pkg/step"
	"bellwether/pkg/voting"
)

const oneHour = step.Time(3600e6)

// target is an honest stream that fakes are added to, with what it gives without them.
type target struct {
	random *rand.Rand
	steps  []voting.Vote // up to now, and for two days more
	now    step.Time
	clean  seedset.Set
}

// newTarget makes a week of posts whose audiences have a heavy tail and mostly come within hours. Some resharers are regulars of
// the author. The seed sets the week's size and how many of them there are, from a crowd of strangers to a small forum.
// From seed 3 on, the week is quiet until a few posts take off in its last hours, and some resharers are reshared in turn.
func newTarget(seed uint64) *target {
	t := &target{random: rand.New(rand.NewPCG(seed, 1)), now: 168 * oneHour}
	posts, regulars := []int{1100, 2400}[seed%2], []float64{0.05, 0.3, 0.6}[seed%3]
	if seed >= 3 {
		posts /= 8
		t.burst()
	}
	for post := range posts {
		author, posted := int(300*math.Pow(t.random.Float64(), 2)), t.random.Int64N(int64(216*oneHour))
		for range int(min(100, 12/math.Sqrt(float64(1+author))/math.Pow(t.random.Float64(), 0.6))) {
			fan := fmt.Sprint("stranger", t.random.IntN(20_000))
			if t.random.Float64() < regulars {
				fan = fmt.Sprint("regular", 5*author+t.random.IntN(40))
			}
			delay := float64(oneHour) * math.Exp(1+1.5*t.random.NormFloat64())
			t.steps = append(t.steps, voting.Vote{Source: fmt.Sprint("author", author), Target: fan, Cascade: uint64(1 + post), Time: step.Time(posted) + step.Time(delay)})
		}
	}
	t.clean = t.with(nil)
	t.now = step.Time(t.clean.AsOf.UnixMicro())
	return t
}

func (t *target) burst() {
	for star := range 3 {
		for i := range 1500 >> star {
			source := fmt.Sprint("star", star)
			if i%4 == 3 {
				source = fmt.Sprint("passer", star, "-", t.random.IntN(i))
			}
			age := step.Time(t.random.Int64N(int64(5 * oneHour)))
			t.steps = append(t.steps, voting.Vote{Source: source, Target: fmt.Sprint("passer", star, "-", i), Cascade: uint64(1e6 + star), Time: t.now - age})
		}
	}
}

// with returns the set that is learned and chosen with some more steps.
func (t *target) with(fakes []voting.Vote) seedset.Set {
	past := slices.DeleteFunc(slices.Concat(t.steps, fakes), func(v voting.Vote) bool { return v.Time > t.now })
	return opened(daily, Choice{K: 50}, past).Seeds()
}

// reached counts the real accounts that a set goes on to reach. It takes two days, as a shorter count turns on one lucky seed.
func (t *target) reached(set seedset.Set) int {
	var links []reach.Step
	fans := map[string]uint32{}
	for _, v := range t.steps {
		if v.Time > t.now && v.Time <= t.now+48*oneHour && slices.Contains(set.IDs(), v.Source) {
			if fans[v.Target] == 0 {
				fans[v.Target] = uint32(1 + len(fans))
			}
			links = append(links, reach.Step{Target: fans[v.Target]})
		}
	}
	return reach.NewWindow(links).Of(0)
}

// pattern is what some fakes do. A club has only fakes among its sources.
type pattern struct {
	name  string
	fakes int
	club  bool
	pairs []pair
}

func fake(i int) string { return fmt.Sprint("fake", i) }

// allOf has each of some fakes reshare every source.
func allOf(sources []string, from, to int) (pairs []pair) {
	for i := from; i < to; i++ {
		for _, source := range sources {
			if source != fake(i) {
				pairs = append(pairs, pair{source, fake(i)})
			}
		}
	}
	return pairs
}

func fakesFrom(from, to int) (names []string) {
	for i := from; i < to; i++ {
		names = append(names, fake(i))
	}
	return names
}

func clubs(n, size int) pattern {
	p := pattern{name: fmt.Sprint(n, " clubs of ", size), fakes: n * size, club: true}
	for i := range n {
		p.pairs = append(p.pairs, allOf(fakesFrom(i*size, (i+1)*size), i*size, (i+1)*size)...)
	}
	return p
}

func hubs(n, fans int) pattern {
	return pattern{fmt.Sprint(n, " hubs with the same ", fans, " fans"), n + fans, true, allOf(fakesFrom(fans, fans+n), 0, fans)}
}

// someOf has each of some fakes reshare a few of the sources, picked at random.
func (t *target) someOf(sources []string, few, fakes int) (pairs []pair) {
	for i := range fakes {
		for _, j := range t.random.Perm(len(sources))[:few] {
			pairs = append(pairs, allOf(sources[j:j+1], i, i+1)...)
		}
	}
	return pairs
}

func (t *target) sparseClub(size, few int) pattern {
	return pattern{fmt.Sprint("a club of ", size, " that each reshare ", few), size, true, t.someOf(fakesFrom(0, size), few, size)}
}

func (t *target) thinClub(size int) pattern {
	p := pattern{name: fmt.Sprint("a club of ", size, " that each reshare one other"), fakes: size, club: true}
	for i := range size {
		p.pairs = append(p.pairs, pair{fake((i + 1 + t.random.IntN(size-1)) % size), fake(i)})
	}
	return p
}

// lasting is the ages of a pattern that is kept up for days.
var lasting = []step.Time{0, 8 * oneHour, 16 * oneHour, 24 * oneHour, 36 * oneHour, 60 * oneHour}

// during casts some pairs at random within ten minutes, once for each of some ages.
func (t *target) during(pairs []pair, ages ...step.Time) (steps []voting.Vote) {
	for _, age := range ages {
		for _, p := range pairs {
			steps = append(steps, voting.Vote{Source: p.u, Target: p.v, Time: t.now - age - step.Time(t.random.Int64N(int64(oneHour/6)))})
		}
	}
	return steps
}

// someAge is now, or within the latest lesson's outcome, or among its signals, or long ago.
func (t *target) someAge() step.Time {
	return []step.Time{0, 0, 5 * oneHour, 13 * oneHour, 20 * oneHour, 40 * oneHour, 100 * oneHour}[t.random.IntN(7)]
}

func TestFakesRaiseASpreadByATenthAndThreeEachAtMost(t *testing.T) {
	if testing.Short() {
		t.Skip("it is slow under the race detector, and other tests reach the same goroutines")
	}
	for seed := range uint64(5) {
		honest := newTarget(seed)
		seeds, m := honest.clean.IDs(), 2+honest.random.IntN(40)
		spread := pattern{name: "one fake for each seed", fakes: len(seeds)}
		for i, id := range seeds {
			spread.pairs = append(spread.pairs, pair{id, fake(i)})
		}
		for _, p := range []pattern{
			clubs(1, m), clubs(4, m/2+1), hubs(16, 5*m), spread,
			{name: "fans of one seed", fakes: 10 * m, pairs: allOf(seeds[7:8], 0, 10*m)},
			{name: "fans of 16 seeds", fakes: m, pairs: allOf(seeds[:16], 0, m)},
			{name: "fans of 3 seeds", fakes: 3 * m, pairs: allOf(seeds[:3], 0, 3*m)},
			{name: "three fans of every seed", fakes: 3, pairs: allOf(seeds, 0, 3)},
			{name: "fans of every seed", fakes: m, pairs: allOf(seeds, 0, m)},
			{name: "fans of any 16 seeds", fakes: m, pairs: honest.someOf(seeds, 16, m)},
			{name: "fans of any 4 seeds", fakes: m, pairs: honest.someOf(seeds, 4, m)},
		} {
			for _, ages := range [][]step.Time{{honest.someAge()}, lasting} {
				if got := honest.with(honest.during(p.pairs, ages...)).Spread; got > 1.1*honest.clean.Spread+3*float64(p.fakes) {
					t.Errorf("seed %d: %s (%d fakes) at the ages %d took the spread from %.0f to %.0f", seed, p.name, p.fakes, ages, honest.clean.Spread, got)
				}
			}
		}
	}
}

func TestAClubOrAHitLeavesTheRealSeedsAlone(t *testing.T) {
	if testing.Short() {
		t.Skip("it is slow under the race detector, and other tests reach the same goroutines")
	}
	for seed := range uint64(3) {
		honest := newTarget(seed)
		client, size := honest.clean.Seeds[30].ID, 20+honest.random.IntN(200)
		for _, p := range []pattern{
			clubs(1, 3+size/10), clubs(1, size), clubs(2, size/2), clubs(size/5, 5), hubs(24, size),
			honest.sparseClub(size, 3+honest.random.IntN(14)), honest.thinClub(size), clubs(size/2, 2),
			{"a club with passers-by", 2 * size, true, append(honest.sparseClub(size, 20).pairs, allOf(fakesFrom(0, 1), size, size+size/3)...)},
			{name: "a new account's hit", pairs: allOf([]string{"newcomer"}, 0, 5*size)},
			{name: "a seed's hit", pairs: allOf([]string{client}, 0, 5*size)},
		} {
			times := [][]step.Time{{0}, {5*oneHour + honest.someAge()}}
			if p.club {
				times = append(times, lasting)
			}
			for _, ages := range times {
				set := honest.with(honest.during(p.pairs, ages...))
				var before, after float64
				for _, was := range honest.clean.Seeds[:10] {
					before += was.Gain
					if i := slices.Index(set.IDs(), was.ID); i >= 0 {
						after += set.Seeds[i].Gain
					}
				}
				if max(after/before, before/after) >= 1.5 {
					t.Errorf("seed %d: %s at the ages %d took the first real gains from %.0f to %.0f", seed, p.name, ages, before, after)
				}
				if got, want := honest.reached(set), honest.reached(honest.clean); p.club && 5*got <= 4*want {
					t.Errorf("seed %d: %s at the ages %d cut the real reach from %d to %d", seed, p.name, ages, want, got)
				}
			}
		}
	}
}

func TestMoreResharersCostNoSeedItsPlace(t *testing.T) {
	for seed := range uint64(3) {
		honest := newTarget(seed)
		victim, crowd := honest.clean.Seeds[honest.random.IntN(15)].ID, hubs(12+6*int(seed%2), 400)
		age := honest.someAge()
		background := honest.during(crowd.pairs, age)
		before := honest.with(background)
		was := before.Seeds[slices.Index(before.IDs(), victim)]
		var byHubs []pair
		for _, hub := range fakesFrom(400, crowd.fakes) {
			byHubs = append(byHubs, pair{victim, hub})
		}
		for name, more := range map[string][]voting.Vote{
			"the hubs": honest.during(byHubs, age), "their fans, earlier": honest.during(allOf([]string{victim}, 0, 400), age+30*oneHour),
		} {
			after := honest.with(slices.Concat(background, more))
			if i := slices.Index(after.IDs(), victim); i < 0 || after.Seeds[i].Gain < was.Gain/1.5 {
				t.Errorf("seed %d: reshared by %s, %+v is at %d in %v", seed, name, was, i, after.Seeds)
			}
		}
	}
}

func TestAStrayStepInAGapChangesLittle(t *testing.T) {
	for name, from := range map[string]step.Time{"a young stream": 0, "an outage": 108 * oneHour} {
		honest := newTarget(1)
		honest.steps = slices.DeleteFunc(honest.steps, func(v voting.Vote) bool { return v.Time >= from && v.Time < honest.now-8*oneHour })
		clean := honest.with(nil).Spread
		for _, age := range []step.Time{12*oneHour + 1, 13 * oneHour, 30 * oneHour} {
			got := honest.with([]voting.Vote{{Source: "stray", Target: fake(0), Time: honest.now - age}}).Spread
			if math.Abs(got-clean) > clean/10 {
				t.Errorf("%s: a step of the age %d took the spread from %.0f to %.0f", name, age, clean, got)
			}
		}
	}
}

func TestHubsThatReshareASeedLeaveASmallForumAlone(t *testing.T) {
	forum := &target{random: rand.New(rand.NewPCG(1, 3)), now: 168 * oneHour}
	member := rand.NewZipf(forum.random, 1.1, 20, 400)
	for range 5000 {
		forum.steps = append(forum.steps, voting.Vote{
			Source: fmt.Sprint("member", member.Uint64()), Target: fmt.Sprint("member", forum.random.IntN(400)), Time: step.Time(forum.random.Int64N(int64(forum.now))),
		})
	}
	forum.steps = slices.DeleteFunc(forum.steps, func(v voting.Vote) bool { return v.Source == v.Target })
	clean, crowd := forum.with(nil), hubs(12, 1000)
	set := forum.with(slices.Concat(forum.during(crowd.pairs, lasting...), forum.during(allOf(clean.IDs()[20:21], 1000, crowd.fakes), 0)))
	for _, was := range clean.Seeds[:5] {
		if i := slices.Index(set.IDs(), was.ID); i < 0 || max(set.Seeds[i].Gain/was.Gain, was.Gain/set.Seeds[i].Gain) >= 1.5 {
			t.Errorf("%+v is at %d in %v", was, i, set.Seeds)
		}
	}
}

func TestASpreadAndItsRangeStayWithinAClosedGroup(t *testing.T) {
	const members = 120
	random := rand.New(rand.NewPCG(1, 2))
	var steps []voting.Vote
	for i := range 20_000 {
		steps = append(steps, voting.Vote{
			Source: fmt.Sprint("source", random.IntN(60)), Target: fmt.Sprint("member", random.IntN(members)),
			Time: step.Time(float64(168*oneHour) * math.Sqrt(float64(i)/20_000)), // ever faster
		})
	}
	if set := opened(daily, Choice{K: 50}, steps).Seeds(); set.Spread > members || set.Spread < 0.8*members || set.Range.High > members {
		t.Errorf("%d members give a spread of %v in %+v", members, set.Spread, set.Range)
	}
}
