package forecast

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"

	"gonum.org/v1/gonum/floats"
)

// Limit is the most that a forecast can be for each resharer on record. It is also
// the most that one resharer can add to the learned part of an account's forecast, whatever it does.
const Limit = 2

// Weights is all that a forecast has learned. It names no account.
type Weights struct {
	signals Signals
	// knee is the forecast beyond which the signals' weights count for less and less, or 0 if they always count in full.
	knee float64
	// threshold is the plain forecast beyond which that counts too, or 0 if it never does.
	threshold float64
	// crowding makes a set whose gains sum to x reach x/(1 + crowding·x). It is not learned, as fakes could bend it.
	crowding float64
	// ceiling is the most accounts that can be expected to reshare anything in the time ahead, or 0 if that is not known.
	ceiling float64
	// margin is the logarithm of the factor that 80% of outcomes are within, or 0 if that is not known yet.
	margin float64
}

// Untrained is a forecast that has seen no steps: a share of the aged count of resharers. It is also the shape of one that has had no lesson.
var Untrained = Weights{signals: Signals{standing: 0.25}}

// Current ranks subjects by how many have reshared them lately.
var Current = Weights{signals: Signals{current: 1}}

// signalNames are the keys of a set's weights, and partNames the parts of a gain that the signals belong to.
var (
	signalNames = [signalCount]string{
		"resharers_instant", "resharers_latest", "resharers_recent", "resharers_current", "resharers_standing", "resharers_record",
		"returning_current", "returning_record", "own_latest", "own_recent", "own_current",
	}
	partNames = [signalCount]string{
		"latest resharers", "latest resharers", "recent resharers", "recent resharers", "recent resharers", "track record",
		"returning resharers", "returning resharers", "own activity", "own activity", "own activity",
	}
)

func (w *Weights) fields() map[string]*float64 {
	fields := map[string]*float64{"knee": &w.knee, "threshold": &w.threshold, "crowding": &w.crowding, "ceiling": &w.ceiling, "margin": &w.margin}
	for i, name := range signalNames {
		fields[name] = &w.signals[i]
	}
	return fields
}

// Map gives the weights as a set carries them.
func (w Weights) Map() map[string]float64 {
	values := map[string]float64{}
	for name, value := range w.fields() {
		values[name] = *value
	}
	return values
}

// greatestWeight is far beyond any that matters.
const greatestWeight = 1e12

// ParseWeights reads what [Weights.Map] gave. A weight that is left out is 0.
func ParseWeights(values map[string]float64) (w Weights, err error) {
	if len(values) == 0 {
		return w, fmt.Errorf("there are no weights")
	}
	fields := w.fields()
	for _, name := range slices.Sorted(maps.Keys(values)) {
		switch value := values[name]; {
		case fields[name] == nil:
			return Weights{}, fmt.Errorf("there is no weight called %q", name)
		case !(value >= 0 && value <= greatestWeight) || name == "margin" && value > maxMargin:
			return Weights{}, fmt.Errorf("the weight %s is %v, which no forecast learns", name, value)
		default:
			*fields[name] = value
		}
	}
	return w, nil
}

// rounded keeps four digits of each weight, so that the order in which steps were summed leaves no trace.
func (w Weights) rounded() Weights {
	const negligible = 1e-12
	for _, value := range w.fields() {
		*value, _ = strconv.ParseFloat(strconv.FormatFloat(min(*value, greatestWeight), 'e', 3, 64), 64)
		if *value < negligible {
			*value = 0
		}
	}
	return w
}

// Reach is how many distinct accounts a subject with these signals is expected to reach.
func (w Weights) Reach(s Signals) float64 {
	return w.reach(s.dot(&w.signals), s.dot(&plain), s[record])
}

// reach never falls as any of its arguments rises.
func (w *Weights) reach(learned, plain, record float64) float64 {
	return min(learned*w.kept(learned)+w.excess(plain), Limit*record)
}

// kept is the share of a learned forecast that counts. However large that is, it gives less than twice the knee.
func (w *Weights) kept(learned float64) float64 {
	if learned <= w.knee || w.knee == 0 {
		return 1
	}
	below := w.knee / learned
	return below * (2 - below)
}

// excess is the part of a plain forecast that counts.
func (w *Weights) excess(plain float64) float64 {
	if plain <= w.threshold || w.threshold == 0 {
		return 0
	}
	return plain - w.threshold
}

// at returns [Weights.Reach] for signals that have yet to be multiplied by now.
func (w Weights) at(now *Signals) func(*Signals) float64 {
	learned, fixed, left := w.signals.times(now), plain.times(now), now[record]
	return func(s *Signals) float64 { return w.reach(s.dot(&learned), s.dot(&fixed), left*s[record]) }
}

// For returns weights with no knee or threshold that give a subject the same reach, and so say what each of its signals adds.
func (w Weights) For(s Signals) Weights {
	floats.Scale(w.kept(s.dot(&w.signals)), w.signals[:])
	if all := s.dot(&plain); all > 0 {
		floats.AddScaled(w.signals[:], w.excess(all)/all, plain[:])
	}
	w.knee, w.threshold = 0, 0
	return w
}

// Audience is the part of a reach that is due to its resharers, and not to its own activity.
func (w Weights) Audience(s Signals) float64 { return floats.Dot(s[:ownLatest], w.signals[:ownLatest]) }

// Worth is what one resharer adds to [Weights.Audience], if the half-life has left so much of its vote.
func (w *Weights) Worth(scale Scale, vote float64, returned bool) float64 {
	s, slow := &w.signals, math.Sqrt(math.Sqrt(vote))
	f1 := vote * vote // which is right for the default time ahead, and saves a power
	if scale.HalfLife != 2*scale.Ahead {
		f1 = math.Pow(vote, min(float64(scale.HalfLife)/float64(scale.Ahead), mostHalvings))
	}
	f4 := fourth(f1)
	f16 := fourth(f4)
	again := float64(count(returned)) * (s[returning]*f1 + s[returningRecord]*slow)
	return s[instant]*fourth(f16) + s[latest]*f16 + s[recent]*f4 + s[current]*f1 + s[standing]*vote + s[record]*slow + again
}

// mostHalvings keeps the rounding error of a vote that does not age from being taken for an age.
const mostHalvings = 1e3

// Part is a named share of a gain.
type Part struct {
	Name string  `json:"name"`
	Gain float64 `json:"gain"`
}

// Parts splits a subject's reach by what it comes from. If the [Limit] holds it down, that is a negative part.
func (w Weights) Parts(s Signals) (parts []Part) {
	w = w.For(s)
	for i, x := range s.times(&w.signals) {
		if i == 0 || partNames[i] != partNames[i-1] {
			parts = append(parts, Part{Name: partNames[i]})
		}
		parts[len(parts)-1].Gain += x
	}
	if over := s.dot(&w.signals) - w.Reach(s); over > 0 {
		parts = append(parts, Part{"limit of two for each resharer", -over})
	}
	return parts
}

// Spread is how many distinct accounts a set reaches whose gains have this sum. It is concave in the sum.
func (w Weights) Spread(sum float64) float64 {
	const sharpness = 16 // the ceiling takes under 1% from a sum that is within 85% of it
	sum /= 1 + w.crowding*sum
	if w.ceiling > 0 {
		sum /= math.Pow(1+math.Pow(sum/w.ceiling, sharpness), 1.0/sharpness)
	}
	return sum
}

// Range holds the outcome of a spread 80% of the time. It is false until there have been enough outcomes to say.
func (w Weights) Range(spread float64) (low, high float64, known bool) {
	factor := math.Exp(math.Hypot(w.margin, chance(spread)))
	return max(0, (spread+1)/factor-1), min((spread+1)*factor-1, cmp.Or(w.ceiling, math.Inf(1))), w.margin > 0
}

// chance is the logarithm of the factor that a count varies by, 80% of the time, however right its forecast is.
func chance(expected float64) float64 {
	const z = 1.2816 // of the normal distribution's middle 80%
	return z / math.Sqrt(expected+1)
}

// Surge is how far a subject's new resharers of late exceed what its own past would give. It serves to shortlist.
func (sc Scale) Surge(s Signals) float64 {
	now, past := max(0, s[current]-s[returning]/2), max(0, s[record]-s[current])
	share := min(1, float64(sc.Ahead)/(3*float64(sc.HalfLife)))
	return Surprise(now, past*share)
}

// Surprise is the log-likelihood ratio of a count against what is usual, and 0 if it is no greater.
// One is added to what is usual, so that a first few resharers are no surprise.
func Surprise(count, usual float64) float64 {
	usual++
	if count <= usual {
		return 0
	}
	return count*math.Log(count/usual) - (count - usual)
}
