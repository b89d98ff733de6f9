package duration_test

import (
	"fmt"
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
	} {
		if d, err := duration.Parse(text); err != nil || d.String() != want {
			t.Errorf("Parse(%q) = %v, %v; want %s", text, d, err, want)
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
