package reach

import (
	"cmp"
	"math/rand/v2"
	"testing"
)

// naive finds what lies downstream of each seed by going over all steps until nothing is new.
func naive(steps []Step, seeds []uint32) (r Count) {
	accounts, reshares := map[uint32]bool{}, map[int]bool{}
	for _, seed := range seeds {
		has := map[[2]uint32]bool{}
		for range steps {
			for i, s := range steps {
				cascade := cmp.Or(s.Cascade, uint32(1000+i))
				if s.Target != seed && (s.Source == seed || has[[2]uint32{cascade, s.Source}]) {
					has[[2]uint32{cascade, s.Target}], accounts[s.Target], reshares[i] = true, true, true
				}
			}
		}
		r.IS += len(has)
	}
	r.Accounts, r.Reshares = len(accounts), len(reshares)
	return r
}

func TestCurveMatchesANaiveSearch(t *testing.T) {
	var window Window // one for all, so that what a reset leaves behind would show
	for seed := range uint64(200) {
		random := rand.New(rand.NewPCG(seed, 0))
		var steps []Step
		for range random.IntN(40) {
			if s := (Step{random.Uint32N(12), random.Uint32N(12), random.Uint32N(4)}); s.Source != s.Target {
				steps = append(steps, s)
			}
		}
		seeds := []uint32{random.Uint32N(4), 99, 4 + random.Uint32N(4), 8 + random.Uint32N(4)}
		window.Reset(steps)
		if gain := naive(steps, seeds).Accounts - window.Of(seeds[:3]...); window.Gain(seeds[3]) != gain {
			t.Fatalf("the last of %v on %v adds %d; want %d", seeds, steps, window.Gain(seeds[3]), gain)
		}
		for i, got := range window.Curve(seeds, 5) {
			if want := naive(steps, seeds[:min(i+1, 4)]); got != want {
				t.Fatalf("%d of %v on %v: got %+v; want %+v", i+1, seeds, steps, got, want)
			}
		}
	}
}

func TestEachEqualsOf(t *testing.T) {
	var window Window
	for seed := range uint64(300) {
		random := rand.New(rand.NewPCG(seed, 1))
		accounts, cascades := 2+random.Uint32N(150), 1+random.Uint32N(5)
		steps := make([]Step, random.Uint32N(8*accounts))
		for i := range steps {
			steps[i] = Step{random.Uint32N(accounts), random.Uint32N(accounts), random.Uint32N(cascades + 1)}
			if seed%3 == 0 { // long paths, with few ways back
				steps[i].Target = (steps[i].Source + 1 + random.Uint32N(2)) % accounts
			}
		}
		seeds := make([]uint32, random.IntN(200))
		for i := range seeds {
			seeds[i] = random.Uint32N(accounts + 3) // with repeats, and some that no step names
		}
		window.Reset(steps)
		each, condensed := window.Each(seeds), make([]int, len(seeds))
		window.condense(seeds).count(seeds, condensed)
		for i, u := range seeds {
			if want := window.Of(u); each[i] != want || condensed[i] != want {
				t.Fatalf("seed %d: account %d reaches %d, and %d when condensed; want %d", seed, u, each[i], condensed[i], want)
			}
		}
	}
}
