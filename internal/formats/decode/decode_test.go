package decode

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"bellwether/config"
	"bellwether/internal/rawjson"
	"bellwether/pkg/step"
)

const latest step.Time = 1772400000e6

// example is values that one decoder reads in turn.
type example struct {
	name   string
	values []string
	want   []string // each outcome: a record, a reason, or - for what is not a reshare
	quotes bool
}

func one(name, value string, want ...string) example {
	return example{name: name, values: []string{value}, want: want}
}

func (e example) withQuotes() example {
	e.quotes = true
	return e
}

func newDecoder(t testing.TB, format string, quotes bool) *Decoder {
	t.Helper()
	d, err := New(config.Input{InputFormat: format, Quotes: quotes})
	if err != nil {
		t.Fatal(err)
	}
	return d
}

func decodeAll(d *Decoder, values ...string) (outcomes []string) {
	for _, value := range values {
		for _, outcome := range d.Decode(value, latest) {
			switch refusal, refused := errors.AsType[*step.Refusal](outcome.Err); {
			case refused:
				outcomes = append(outcomes, string(refusal.Reason))
			case errors.Is(outcome.Err, ErrNotReshare):
				outcomes = append(outcomes, "-")
			default:
				outcomes = append(outcomes, string(outcome.Record.AppendJSON(nil)))
			}
		}
	}
	return outcomes
}

// check also checks that each value is recognised without being told its format.
func check(t *testing.T, format string, examples []example) {
	for _, e := range examples {
		t.Run(e.name, func(t *testing.T) {
			if got := decodeAll(newDecoder(t, format, e.quotes), e.values...); !slices.Equal(got, e.want) {
				t.Errorf("\n got %s\nwant %s", strings.Join(got, "\n     "), strings.Join(e.want, "\n     "))
			}
			for _, value := range e.values {
				if v, _ := new(rawjson.Parser).Parse(value); v.Kind() == rawjson.Object && Platform(v) != format {
					t.Errorf("%s was taken for %q", value, Platform(v))
				}
			}
		})
	}
}

func TestValuesThatAreNotEvents(t *testing.T) {
	for _, c := range []struct{ format, value, want string }{
		{"auto", retweet, retweet},
		{"x", retweet, "wrong_format"},
		{"x", "", "null_value"},
		{"x", "[]", "-"},
		{"bluesky", `{"did":`, "cut_off"},
		{"mastodon", "[" + boosting + ",1]", boost + " wrong_format"},
	} {
		if got := strings.Join(decodeAll(newDecoder(t, c.format, false), c.value), " "); got != c.want {
			t.Errorf("%s as %s gave %s", c.value, c.format, got)
		}
	}
}

// FuzzPlatforms checks that every record is one that the ingester takes.
func FuzzPlatforms(f *testing.F) {
	for _, e := range slices.Concat(blueskyExamples(), mastodonExamples, xExamples) {
		f.Add(e.values[0], e.values[len(e.values)-1])
	}
	f.Fuzz(func(t *testing.T, first, second string) {
		for _, p := range platforms {
			for _, outcome := range decodeAll(newDecoder(t, p.name, true), first, second) {
				if _, err := new(step.Decoder).Decode(outcome, latest); err != nil && outcome[0] == '{' {
					t.Fatalf("%s: %v", outcome, err)
				}
			}
		}
	})
}
