package step

import (
	"bytes"
	"errors"
	"math"
	"strconv"
	"strings"
	"time"
)

// Time is a moment in microseconds since the Unix epoch.
type Time int64

// NoTime stands for an absent time. It is earlier than every other.
const NoTime Time = math.MinInt64

// At converts t, dropping what is finer than a microsecond.
func At(t time.Time) Time { return Time(t.UnixMicro()) }

// Latest is the latest time that a step may bear when the clock reads now.
func Latest(now time.Time) Time { return At(now.Add(5 * time.Minute)) }

// StandsForNone reports whether t is what programs write for a missing time, the epoch or the
// year 1, beside a real date. Beside a time counted from the start of an experiment, 0 is a time.
func (t Time) StandsForNone(beside Time) bool {
	const year1, year1980 = -62135596800e6, 315532800e6
	return (t == 0 || t == year1) && beside >= year1980
}

// UTC converts t back.
func (t Time) UTC() time.Time { return time.UnixMicro(int64(t)).UTC() }

func (t Time) String() string { return t.UTC().Format(time.RFC3339Nano) }

// AppendUnix appends t as Unix seconds with any fraction, which [ParseTime] reads back exactly.
func (t Time) AppendUnix(dst []byte) []byte {
	if t < 0 {
		dst = append(dst, '-')
		t = -t
	}
	dst = strconv.AppendInt(dst, int64(t/1e6), 10)
	if fraction := int64(t % 1e6); fraction != 0 {
		point := len(dst)
		dst = strconv.AppendInt(dst, 1e6+fraction, 10)
		dst[point] = '.'
		dst = bytes.TrimRight(dst, "0")
	}
	return dst
}

// endOfTime is 1e11 seconds, in the year 5138, where seconds give way to milliseconds.
const endOfTime Time = 1e17

var (
	errNotTime     = errors.New("is not a time; write RFC 3339, such as 2026-03-01T12:00:00Z, or Unix time")
	errTimeRange   = errors.New("is thousands of years away")
	errTimeRounded = errors.New("has been rounded by a spreadsheet; export the times again with every digit")
)

// ParseTime reads RFC 3339, which is UTC if it has no zone, or Unix time with
// any fraction: seconds below 1e11, then milliseconds below 1e14, microseconds
// below 1e17, and nanoseconds. The error reads on from the text, as "is not a time".
func ParseTime(text string) (Time, error) {
	if t, ok := plainSeconds(text); ok {
		return t, nil
	}
	if t, err := parseUnix(text); err != errNotTime { //nolint:errorlint // never wrapped, and this is the hot path
		return t, err
	}
	layout := time.RFC3339
	if len(text) == len(time.DateTime) && text[len(time.DateOnly)] == ' ' { // as common, and a failed try is slow
		layout = time.DateTime
	}
	t, err := time.Parse(layout, text)
	if err != nil {
		t, err = parseLoosely(text)
		if err != nil {
			return NoTime, errNotTime
		}
	}
	if At(t) >= endOfTime {
		return NoTime, errTimeRange
	}
	return At(t), nil
}

// Each layout takes a fraction of a second. None has a zone's name, which
// package time would take for UTC if it did not know it.
var (
	// dashedLayouts are RFC 3339 as databases and data frames bend it.
	dashedLayouts = []string{
		"2006-01-02 15:04:05", "2006-01-02 15:04:05Z07:00", "2006-01-02 15:04:05Z07", "2006-01-02 15:04:05Z0700",
		"2006-01-02 15:04:05 Z07:00", "2006-01-02 15:04:05 Z0700", "2006-01-02 15:04", "2006-01-02 15:04Z07:00",
		time.DateOnly,
	}
	// otherLayouts are those of X, of mail and HTTP, and of ISO 8601 without separators.
	otherLayouts = []string{time.RubyDate, time.RFC1123Z, "Mon, 02 Jan 2006 15:04:05", "20060102T150405Z0700"}
)

func parseLoosely(text string) (t time.Time, err error) {
	text = strings.TrimSuffix(strings.TrimSuffix(strings.ToUpper(text), " UTC"), " GMT")
	layouts := otherLayouts
	if len(text) > 4 && text[4] == '-' {
		layouts = dashedLayouts
		text = strings.Replace(text, "T", " ", 1)
	}
	for _, layout := range layouts {
		t, err = time.Parse(layout, text)
		if err == nil {
			break
		}
	}
	return t, err
}

// microsOfLastDigit goes by the number of decimal places.
var microsOfLastDigit = [...]Time{1e6, 1e5, 1e4, 1e3, 100, 10, 1}

// plainSeconds is a short cut for the commonest form: seconds, with up to six decimal places.
func plainSeconds(text string) (t Time, ok bool) {
	point := len(text)
	for i := range len(text) {
		if digit := text[i] - '0'; digit <= 9 {
			t = 10*t + Time(digit)
		} else if text[i] == '.' && point == len(text) {
			point = i
		} else {
			return 0, false
		}
	}
	places := max(0, len(text)-point-1)
	if point == 0 || point > 11 || places > 6 {
		return 0, false
	}
	return t * microsOfLastDigit[places], true
}

// parseUnix works on the decimal digits, because a float64 cannot hold a time in nanoseconds.
func parseUnix(text string) (Time, error) {
	text, negative := strings.CutPrefix(text, "-")
	n := digits(text)
	if n == 0 {
		return NoTime, errNotTime
	}
	figures, rest, fraction := text[:n], text[n:], ""
	if rest != "" && rest[0] == '.' {
		end := 1 + digits(rest[1:])
		fraction, rest = rest[1:end], rest[end:]
	}
	point := len(figures) // how many figures stand before the point
	if rest != "" {
		if rest[0]|0x20 != 'e' {
			return NoTime, errNotTime
		}
		exponent, err := strconv.ParseInt(rest[1:], 10, 8)
		if err != nil {
			return NoTime, errNotTime
		}
		// Excel shows a long number as 1.77237E+12, and saves what it shows.
		if strings.HasPrefix(rest, "E+") && len(fraction) <= 5 && exponent >= 9 {
			return NoTime, errTimeRounded
		}
		figures, fraction, point = figures+fraction, "", point+int(exponent)
	}
	for figures != "" && figures[0] == '0' {
		figures, point = figures[1:], point-1
	}
	if point > 20 {
		return NoTime, errTimeRange
	}
	unit := max(0, point-9) / 3 // 0 for seconds, up to 3 for nanoseconds
	t := leading(figures, fraction, point+6-3*unit)
	if negative {
		t = -t
	}
	return t, nil
}

// leading is the number that the first n digits of a and then b make, padded with zeros.
func leading(a, b string, n int) (t Time) {
	n = max(0, n)
	a = a[:min(n, len(a))]
	b = b[:min(n-len(a), len(b))]
	for i := range len(a) {
		t = 10*t + Time(a[i]-'0')
	}
	for i := range len(b) {
		t = 10*t + Time(b[i]-'0')
	}
	return t * Time(math.Pow10(n-len(a)-len(b)))
}
