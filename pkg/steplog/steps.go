package steplog

import (
	"iter"
	"math"
	"slices"
	"sync"

	"bellwether/pkg/step"
	"bellwether/pkg/voting"
)

// Steps is a selection of a log's steps at one moment. It never changes, so any goroutine may read it
// while the log goes on. Its methods return narrower selections, and copy no step. Get one from [Log.Steps].
type Steps struct {
	*moment
	params      voting.Params
	clock       step.Time
	after, upTo step.Time
	filters     []filter
	follows     bool
	leftOut     [columnCount]bool
}

// filter keeps the rows that have certain values in a column.
type filter struct {
	column Column
	least  uint32 // of the values
	single bool   // there is no other
	rare   bool   // few rows are likely to have them
	keeps  func(value uint32) bool
	// all returns the same as a bitmap, which pays for a pass but not for a few rows.
	all func() bitmap
}

// Params returns those that the selection ages and expires by.
func (s Steps) Params() voting.Params { return s.params }

// Clock is the time of the latest step of the whole stream, whether or not it is selected, or step.NoTime.
func (s Steps) Clock() step.Time { return s.clock }

// End is the latest time that the selection asks for: the clock, unless [Steps.Between] gave an earlier one.
func (s Steps) End() step.Time { return s.upTo }

// At returns the steps as they stood at a time: the clock is that of the last step up to it, and the horizon goes
// back from there. It undoes any Between. A log that expires its steps lacks the older part: see [Steps.Whole].
func (s Steps) At(t step.Time) Steps {
	s.clock = s.latest(t)
	return s.Under(s.params)
}

// Under returns the steps within the horizon of other params. The weights stay as they were cast.
func (s Steps) Under(params voting.Params) Steps {
	s.params = params
	s.after = max(params.Floor(s.clock), step.NoTime+1) - 1
	s.upTo = s.clock
	return s
}

// Unexpired returns all the steps that are held up to the clock, however old.
func (s Steps) Unexpired() Steps {
	s.after = step.NoTime
	return s
}

// Whole reports whether the log still holds every step that the selection asks for.
func (s Steps) Whole() bool { return s.after >= s.lost }

// Between keeps the steps later than from, and up to to.
func (s Steps) Between(from, to step.Time) Steps {
	s.after = max(s.after, from)
	s.upTo = min(s.upTo, to)
	return s
}

// WithFollows adds the declared follows. They have no time and no tags, and pass those selections.
func (s Steps) WithFollows() Steps {
	s.follows = true
	return s
}

// WithoutFollows undoes [Steps.WithFollows].
func (s Steps) WithoutFollows() Steps {
	s.follows = false
	return s
}

// Only keeps the steps that have one of some values in a column.
func (s Steps) Only(c Column, values ...uint32) Steps {
	set, least := newBitmap(s.values(c), values...), uint32(math.MaxUint32)
	for _, value := range values {
		least = min(least, value)
	}
	// The quickest way through a segment is to start with the filter that keeps least.
	s.filters = append([]filter{{c, least, len(values) == 1, 256*len(values) < s.values(c), set.has, func() bitmap { return set }}}, s.filters...)
	return s
}

// Ignoring leaves out the reshares of some accounts.
func (s Steps) Ignoring(accounts ...string) Steps {
	numbers := s.Numbers(accounts)
	if len(numbers) == 0 {
		return s
	}
	set := newBitmap(s.values(Target), numbers...)
	for i := range set {
		set[i] = ^set[i]
	}
	s.filters = append(slices.Clip(s.filters), filter{column: Target, keeps: set.has, all: func() bitmap { return set }})
	return s
}

// Tagged keeps the steps that have one of some tags, in any spelling. With no tags, it keeps all.
func (s Steps) Tagged(tags ...string) Steps {
	if len(tags) == 0 {
		return s
	}
	var numbers []uint32
	for _, tag := range tags {
		if number, found := s.Find(Tags, tag); found {
			numbers = append(numbers, number)
		}
	}
	return s.withTags(numbers)
}

func (s Steps) withTags(tags []uint32) Steps {
	m, wanted := s.moment, newBitmap(s.Tags().Len(), tags...)
	keeps := func(list uint32) bool {
		for tag := range m.spellings(list) {
			if wanted.has(tag &^ language) {
				return true
			}
		}
		return false
	}
	all := sync.OnceValue(func() bitmap {
		set := newBitmap(m.values(tagList))
		for list := range uint32(m.values(tagList)) {
			if keeps(list) {
				set.add(list)
			}
		}
		return set
	})
	s.filters = append(slices.Clip(s.filters), filter{column: tagList, least: 1, keeps: keeps, all: all})
	return s
}

// All yields the steps in order of arrival, which is about that of time.
func (s Steps) All() iter.Seq[Step] {
	return func(yield func(Step) bool) {
		var buffer [256]Step
		for seg, rows := range s.scan() {
			for rows := range slices.Chunk(rows, len(buffer)) {
				for _, x := range seg.gather(buffer[:0], rows, &s.leftOut) {
					if !yield(x) {
						return
					}
				}
			}
		}
	}
}

// Count returns how many steps there are.
func (s Steps) Count() (n int) {
	for _, rows := range s.scan() {
		n += len(rows)
	}
	return n
}

// First returns the time of the earliest step, if there is one.
func (s Steps) First() (first step.Time, found bool) {
	for _, seg := range s.tables[stepTable].segments {
		if found && seg.First >= first {
			continue
		}
		s.withRows(seg, func(rows []uint16) {
			for _, i := range rows {
				if !found || seg.times[i] < first {
					first, found = seg.times[i], true
				}
			}
		})
	}
	return first, found
}

// Newest returns about the latest n steps: all those from the time of the nth latest on.
func (s Steps) Newest(n int) Steps {
	var times []step.Time
	least := step.NoTime
	for _, seg := range slices.Backward(s.tables[stepTable].segments) {
		if seg.Last <= least {
			continue
		}
		s.withRows(seg, func(rows []uint16) {
			for _, i := range rows {
				if seg.times[i] > least {
					times = append(times, seg.times[i])
				}
			}
		})
		if len(times) >= n {
			slices.Sort(times)
			times = times[len(times)-n:]
			least = times[0]
		}
	}
	return s.Between(max(least, step.NoTime+1)-1, s.upTo)
}

// Collect copies the selected steps together, without follows, which makes further passes over a narrow selection cheap.
func (s Steps) Collect() Steps {
	copied := *s.moment
	copied.tables[stepTable], copied.numbering = table{}, new(int)
	s.follows = false
	for seg, rows := range s.picked() {
		for _, x := range seg.gather(nil, rows, &s.leftOut) {
			r := row{time: x.Time, values: [columnCount]uint32{Source: x.Source, Target: x.Target, Post: x.Post, tagList: x.Tags}}
			r.setWeight(x.Weight)
			copied.tables[stepTable].append(&r)
		}
	}
	s.moment, s.filters = &copied, nil
	return s
}

func (s Steps) segments() []*segment {
	if s.follows {
		return slices.Concat(s.tables[stepTable].segments, s.tables[followTable].segments)
	}
	return s.tables[stepTable].segments
}
