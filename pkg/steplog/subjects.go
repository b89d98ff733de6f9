package steplog

import (
	"cmp"
	"context"
	"iter"
	"slices"
	"sync/atomic"

	"bellwether/pkg/step"
	"bellwether/pkg/voting"
)

// Subject is a kind of thing that a step reshares.
type Subject int

// The subjects. An account is numbered as in [Step.Source], a post as in [Step.Post], and a tag as [Steps.TagsOf] gives it.
const (
	Accounts Subject = iota
	Posts
	Tags
)

// Subjects lists them all.
var Subjects = [...]Subject{Accounts, Posts, Tags}

// names returns the dictionary of a kind, and the subject that its first name stands for.
func (s Steps) names(kind Subject) (_ *Names, first uint32) {
	switch kind {
	case Posts:
		return s.Posts(), 1
	case Tags:
		return s.Tags(), 0
	default:
		return s.Accounts(), 0
	}
}

// Len is one more than the greatest number that a subject of a kind can have.
func (s Steps) Len(kind Subject) int {
	names, first := s.names(kind)
	return names.Len() + int(first)
}

// Find returns the number of an account or a post by its id, or of a tag in any spelling.
func (s Steps) Find(kind Subject, id string) (number uint32, found bool) {
	switch {
	case id == "":
		return 0, false
	case kind == Posts:
		number, found = s.Posts().findKey(voting.Cascade(id))
		return number + 1, found
	case kind == Tags:
		return s.Tags().Find(step.CanonicalTag(id))
	}
	return s.Accounts().Find(id)
}

// ID returns the id of a subject, or a tag's canonical form. It is empty for what is removed, and must be shown nowhere.
func (s Steps) ID(kind Subject, number uint32) string {
	if kind == Posts {
		return s.PostID(number)
	}
	names, _ := s.names(kind)
	if id := names.Name(number); kind == Tags || !s.Removed(id) {
		return id
	}
	return ""
}

// Order returns a comparison of subjects by name. It settles ties in the same way wherever the steps are held.
func (s Steps) Order(kind Subject) func(a, b uint32) int {
	names, first := s.names(kind)
	return func(a, b uint32) int { return names.Compare(a-first, b-first) }
}

// Draw is like Order, but favours no name. Use it where a tie decides who counts, and not only who is listed first.
func (s Steps) Draw(kind Subject) func(a, b uint32) int {
	names, first := s.names(kind)
	return func(a, b uint32) int { return cmp.Compare(names.Hash(a-first), names.Hash(b-first)) }
}

// AppendSubjects appends those of a kind that a step reshares.
func (s *Steps) AppendSubjects(subjects []uint32, kind Subject, x *Step) []uint32 {
	switch {
	case kind == Accounts:
		return append(subjects, x.Source)
	case kind == Posts && x.Post != 0:
		return append(subjects, x.Post)
	case kind == Tags:
		for tag := range s.spellings(x.Tags) {
			if tag&language == 0 {
				subjects = append(subjects, tag)
			}
		}
	}
	return subjects
}

// About keeps the steps that reshare one of some subjects.
func (s Steps) About(kind Subject, subjects ...uint32) Steps {
	switch kind {
	case Posts:
		return s.Only(Post, subjects...)
	case Tags:
		return s.withTags(subjects)
	default:
		return s.Only(Source, subjects...)
	}
}

var subjectColumns = [...]Column{Accounts: Source, Posts: Post, Tags: tagList}

// For returns the same steps for a pass that reads only their targets, times, weights and subjects of one kind.
// That is quicker, and their other fields may be 0.
func (s Steps) For(kind Subject) Steps {
	for other, c := range subjectColumns {
		s.leftOut[c] = Subject(other) != kind
	}
	return s
}

// places finds, for a value in the column of a kind, the places of its subjects in a list.
type places struct {
	steps *Steps
	kind  Subject
	of    map[uint32]int
	// The commonest values would take most of the look-ups, so the last few are remembered.
	last [1 << 10]struct {
		value  uint32 // plus one
		places []int
	}
	subjects []uint32
}

func (s *Steps) placesOf(kind Subject, subjects []uint32) *places {
	p := &places{steps: s, kind: kind, of: make(map[uint32]int, len(subjects))}
	for i, subject := range subjects {
		p.of[subject] = i
	}
	return p
}

func (p *places) find(value uint32) []int {
	last := &p.last[value%uint32(len(p.last))]
	if last.value != value+1 {
		last.value, last.places = value+1, last.places[:0]
		p.subjects = p.steps.AppendSubjects(p.subjects[:0], p.kind, &Step{Source: value, Post: value, Tags: value})
		for _, subject := range p.subjects {
			if place, listed := p.of[subject]; listed {
				last.places = append(last.places, place)
			}
		}
	}
	return last.places
}

// Reshares yields the steps that reshare each of some distinct subjects, with that subject's place among them.
func (s Steps) Reshares(kind Subject, subjects []uint32) iter.Seq2[int, Step] {
	return func(yield func(int, Step) bool) {
		if len(subjects) == 0 {
			return
		}
		p := s.placesOf(kind, subjects)
		var steps []Step
		for seg, rows := range s.About(kind, subjects...).picked() {
			steps = seg.gather(steps[:0], rows, &s.leftOut)
			for k, i := range rows {
				for _, place := range p.find(seg.columns[subjectColumns[kind]][i]) {
					if !yield(place, steps[k]) {
						return
					}
				}
			}
		}
	}
}

// Resharers returns how many distinct accounts reshared each of some distinct subjects.
func (s Steps) Resharers(kind Subject, subjects []uint32) []int {
	if len(subjects) == 0 {
		return nil
	}
	targets, counts, p := make([][]uint32, len(subjects)), make([]int, len(subjects)), s.placesOf(kind, subjects)
	for seg, rows := range s.About(kind, subjects...).scan() {
		values, column := seg.columns[subjectColumns[kind]], seg.columns[Target]
		for _, i := range rows {
			for _, place := range p.find(values[i]) {
				targets[place] = append(targets[place], column[i])
			}
		}
	}
	var seen bitmap
	for i := range targets {
		if seen == nil && len(targets[i]) > 0 {
			seen = newBitmap(s.values(Target))
		}
		for _, target := range targets[i] {
			counts[i] += int(^seen[target/64] >> (target % 64) & 1)
			seen.add(target)
		}
		for _, target := range targets[i] {
			seen[target/64] = 0
		}
	}
	return counts
}

// Audiences returns how many distinct accounts reshared every subject of a kind, by its number.
func (s Steps) Audiences(ctx context.Context, kind Subject) ([]uint32, error) {
	counts := make([]uint32, s.Len(kind))
	return counts, s.For(kind).ByTarget(ctx, func(_ int, targets iter.Seq[[]Step]) {
		var subjects []uint32
		for steps := range targets {
			subjects = subjects[:0]
			for i := range steps {
				subjects = s.AppendSubjects(subjects, kind, &steps[i])
			}
			slices.Sort(subjects)
			for _, subject := range slices.Compact(subjects) {
				atomic.AddUint32(&counts[subject], 1)
			}
		}
	})
}

// Distinct returns how many different values the steps have in a column.
func (s Steps) Distinct(c Column) (n int) {
	seen := newBitmap(s.values(c))
	for seg, rows := range s.scan() {
		for _, i := range rows {
			value := seg.columns[c][i]
			n += int(^seen[value/64] >> (value % 64) & 1)
			seen.add(value)
		}
	}
	return n
}

// Reshared returns how many steps reshare every subject of a kind, by its number.
func (s Steps) Reshared(kind Subject) []uint32 {
	counts := make([]uint32, s.Len(kind))
	var subjects []uint32
	for value, steps := range s.countBy(subjectColumns[kind]) {
		if steps == 0 {
			continue
		}
		subjects = s.AppendSubjects(subjects[:0], kind, &Step{Source: uint32(value), Post: uint32(value), Tags: uint32(value)})
		for _, subject := range subjects {
			counts[subject] += steps
		}
	}
	return counts
}
