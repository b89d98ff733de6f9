package reach

import (
	"math"
	"math/rand/v2"
	"testing"
)

// ordinary is half a day of a large stream: a few accounts are reshared a lot, and a third of the steps pass on a reshare.
func ordinary(steps, accounts int) []Step {
	random := rand.New(rand.NewPCG(1, 1))
	all := make([]Step, steps)
	for i := range all {
		rank := uint64(math.Pow(random.Float64(), 5) * float64(accounts))
		source := uint32(rank * 2147483647 % uint64(accounts))
		all[i] = Step{source, random.Uint32N(uint32(accounts)), 1 + source*8 + random.Uint32N(8)}
		if i > 0 && random.IntN(3) == 0 {
			parent := all[random.IntN(i)]
			all[i].Source, all[i].Cascade = parent.Target, parent.Cascade
		}
	}
	return all
}

// tangled is one cascade in which every account reaches every other.
func tangled(steps int) []Step {
	random := rand.New(rand.NewPCG(1, 1))
	all := make([]Step, steps)
	for i := range all {
		all[i] = Step{random.Uint32N(uint32(steps / 20)), random.Uint32N(uint32(steps / 20)), 1}
	}
	return all
}

func BenchmarkReset(b *testing.B) {
	steps := ordinary(1_500_000, 1_700_000)
	window := NewWindow(steps)
	for b.Loop() {
		window.Reset(steps)
	}
}

func BenchmarkEach(b *testing.B) {
	for name, steps := range map[string][]Step{"ordinary": ordinary(1_500_000, 1_700_000), "tangled": tangled(1_000_000)} {
		b.Run(name, func(b *testing.B) {
			window := NewWindow(steps)
			for b.Loop() {
				window.Reset(steps)
				window.Each(window.Sources()[:300])
			}
		})
	}
}
