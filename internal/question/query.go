package question

import (
	"encoding/csv"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"bellwether/internal/analysis/rings"
	"bellwether/pkg/duration"
	"bellwether/pkg/engine"
	"bellwether/pkg/step"
)

// MaxLimit is the most items that a list can be asked for.
const MaxLimit = engine.MaxTrends

var ringParams = []string{"window", "min_posts", "min_accounts"}

// Query holds the parameters of a question. Each means the same to every question that takes it, and a zero is absent.
type Query struct {
	Tag, ID, Text, Format string
	AsOf, From, To        Time
	Every                 time.Duration
	Limit, Nodes          int
	Nearest               bool // a seeder's last set up to AsOf will do, however much older
	Of                    []string
	Rings                 rings.Options

	// These come from a request's body, or from a file.
	Offers    []engine.Offer
	Budget    float64
	Accounts  []string
	Additions int
}

// Set reads one parameter. Its error says what the value must be.
func (q *Query) Set(name, text string) (err error) {
	if len(text) > step.MaxText && name != "of" {
		return fmt.Errorf("it must be at most %d bytes long", step.MaxText)
	}
	switch name {
	case "id":
		q.ID = text
	case "q":
		q.Text = text
	case "format":
		q.Format = text
	case "tag":
		q.Tag = step.CanonicalTag(text)
		if q.Tag == "" {
			err = errors.New("it must be a tag, with or without #")
		}
	case "as_of":
		err = q.AsOf.UnmarshalText([]byte(text))
	case "from":
		err = q.From.UnmarshalText([]byte(text))
	case "to":
		err = q.To.UnmarshalText([]byte(text))
	case "every":
		var every duration.Duration
		every, err = length(text, duration.Off-1, "a length of time, such as 1d")
		q.Every = time.Duration(every)
	case "window":
		q.Rings.Window, err = length(text, duration.Duration(24*time.Hour), "a length of time of at most 24h")
	case "min_posts":
		q.Rings.MinPosts, err = Count(text, 1, 1e6)
	case "min_accounts":
		q.Rings.MinAccounts, err = Count(text, 2, 1e6)
	case "limit":
		q.Limit, err = Count(text, 1, MaxLimit)
	case "nodes":
		q.Nodes, err = Count(text, 1, 1e9)
	case "nearest":
		q.Nearest = text == "true"
		if !q.Nearest && text != "false" {
			err = errors.New("it must be true or false")
		}
	case "of":
		q.Of, err = entries(text)
	}
	return err
}

// Count reads a whole number within limits.
func Count(text string, least, most int) (int, error) {
	n, err := strconv.Atoi(text)
	if err != nil || n < least || n > most {
		return 0, fmt.Errorf("it must be a whole number from %d to %d", least, most)
	}
	return n, nil
}

func length(text string, most duration.Duration, wanted string) (duration.Duration, error) {
	d, err := duration.Parse(text)
	if err != nil || d > most {
		return 0, errors.New("it must be " + wanted)
	}
	return d, nil
}

// entries reads a list as CSV, so that an id can hold a comma.
func entries(text string) (list []string, _ error) {
	reader := csv.NewReader(strings.NewReader(text))
	reader.FieldsPerRecord = -1
	reader.TrimLeadingSpace = true
	rows, err := reader.ReadAll()
	for _, entry := range slices.Concat(rows...) {
		if entry := strings.TrimSpace(entry); entry != "" {
			list = append(list, entry)
		}
	}
	if err != nil || list == nil {
		return nil, errors.New("it must be ids, @handles and #tags with commas between them, quoted as in CSV")
	}
	return list, nil
}

// Time is a time in a query. How long ago depends on the clock, so it is settled later.
type Time struct {
	Given bool
	time  time.Time // zero if it is ago
	ago   time.Duration
}

// UnmarshalText reads a time as a record has it, which takes in a version, or else a duration.
func (t *Time) UnmarshalText(text []byte) error {
	if at, err := step.ParseTime(string(text)); err == nil {
		*t = Time{Given: true, time: at.UTC()}
		return nil
	}
	ago, err := length(string(text), duration.Off-1, "a date, RFC 3339 (in a URL, with + as %2B), Unix time, a version, or how long ago, such as 90s or 7d")
	*t = Time{Given: err == nil, ago: time.Duration(ago)}
	return err
}

// On returns the time on a clock that reads now. An absent time is now.
func (t Time) On(now time.Time) time.Time {
	if t.time.IsZero() {
		return now.Add(-t.ago)
	}
	return t.time
}

// Or returns the time by the steps' clock, or the fallback if it is absent.
func (t Time) Or(fallback, clock step.Time) step.Time {
	if !t.Given {
		return fallback
	}
	return step.At(t.On(max(clock, 0).UTC()))
}
