package duration_test

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"bellwether/pkg/duration"
)

func ExampleParse() {
	week, _ := duration.Parse("7d")
	fmt.Println(week, week.Times(2), duration.Off.Times(7))
	// Output: 168h 336h off
}

func TestParseThenPrint(t *testing.T) {
	for text, want := range map[string]string{
		"90s": "90s", "120s": "2m", "1.5d": "36h", "1d12h30m": "2190m", "250ms": "250ms", "1.5s": "1.5s", "OFF": "off",
		"0.7d": "1008m", "100d1ns": "8640000.000000001s",
	} {
		if d, err := duration.Parse(text); err != nil || d.String() != want {
			t.Errorf("Parse(%q) = %v, %v; want %s", text, d, err, want)
		}
	}
}

// A store compares the settings that it wrote down with those that it is given.
func TestPrintThenParse(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for range 10_000 {
		want := duration.Duration(1000 + rng.Int64N(1<<rng.IntN(63)))
		if got, err := duration.Parse(want.String()); got != want {
			t.Fatalf("%d ns prints as %v, which reads as %d ns (%v)", want, want, got, err)
		}
	}
}

func TestParseRefuses(t *testing.T) {
	for _, text := range []string{"", "24", "0s", "-1h", "d", "NaNd", "1w", "999999d"} {
		if d, err := duration.Parse(text); err == nil {
			t.Errorf("Parse(%q) = %v; want an error", text, d)
		}
	}
}
