package steplog

import (
	"encoding/binary"
	"slices"

	"bellwether/pkg/step"
)

// Reclaim lets go of the steps that lie well behind the horizon. Call it every few seconds, and memory follows the horizon
// and not the uptime. Once as many rows have gone as are left, it numbers the rest afresh, and later Steps do not continue
// earlier ones. It also does the work of [Log.Wipe] without waiting: one call starts it, and a later one finishes it.
func (l *Log) Reclaim() {
	l.settle()
	if l.wiping != nil && len(l.wiping.unused) > 0 {
		l.finishWipe()
	}
	l.startWipe()
	// The clock goes back a little whenever the latest step is retracted, and a margin spares that a new load.
	oldest := l.options.Params.Floor(l.clock)
	if oldest != step.NoTime {
		oldest -= (l.clock - oldest) / 16
	}
	steps := &l.tables[stepTable]
	steps.own()
	steps.segments = slices.DeleteFunc(steps.segments, func(seg *segment) bool {
		if len(seg.times) < segmentRows || seg.Last >= oldest {
			return false
		}
		l.dropped += len(seg.times)
		l.lost = max(l.lost, seg.Last)
		return true
	})
	const tooFewToMatter = 1 << 12
	dead, live := l.dropped, 0
	for t := range l.tables {
		for _, seg := range l.tables[t].segments {
			dead += seg.Gone
			live += len(seg.times) - seg.Gone
		}
	}
	if len(steps.segments) == 1 { // a small log would take long to fill its segment
		expired := l.everything().Between(step.NoTime, max(oldest, step.NoTime+1)-1).Count()
		dead, live = dead+expired, live-expired
	}
	if dead > live+tooFewToMatter {
		if l.options.Compacting != nil {
			l.options.Compacting(live)
		}
		l.compact(oldest)
	}
}

// compact copies what is still of use to a new log, which takes this one's place.
func (l *Log) compact(oldest step.Time) {
	next := New(l.options)
	next.lost, next.unwiped = l.lost, l.wiping != nil
	numbers := renumbering{from: &l.moment, to: next}
	for table, columns := range tableColumns {
		for r := range l.tables[table].rows() {
			if table == stepTable && r.time < oldest {
				next.lost = max(next.lost, r.time)
				continue
			}
			if l.outdated(table, &r) || table >= textTable && r.time < oldest && !numbers.has(postNames, r.values[Post]-1) {
				continue
			}
			for _, c := range columns {
				if r.values[c] >= base(c) {
					r.values[c] = numbers.of(dictionaryOf[c], r.values[c]-base(c)) + base(c)
				}
			}
			next.add(table, &r)
			if segments := next.tables[table].segments; len(segments[len(segments)-1].times) == segmentRows {
				next.store()
			}
		}
	}
	*l = *next
}

// outdated reports whether a later row has taken the place of a handle, a text or a first source.
func (l *Log) outdated(table int, r *row) bool {
	return table == handleTable && l.labels.declared.At(r.values[Target]) != handle{r.values[targetText], r.time} ||
		table == textTable && l.labels.posts.At(r.values[Post]).text != r.values[sourceText] ||
		table >= firstSourceTable && l.labels.posts.At(r.values[Post]).first != firstSourceOf(table, r)
}

// renumbering gives the names of one log their numbers in another, as they are asked for.
type renumbering struct {
	from    *moment
	to      *Log
	numbers [dictionaryCount][]uint32 // plus one
}

func (n *renumbering) has(dictionary int, old uint32) bool {
	return n.numbers[dictionary] != nil && n.numbers[dictionary][old] != 0
}

func (n *renumbering) of(dictionary int, old uint32) uint32 {
	from, to := &n.from.dictionaries[dictionary], &n.to.dictionaries[dictionary]
	if n.numbers[dictionary] == nil {
		n.numbers[dictionary] = make([]uint32, from.Len())
	}
	number := &n.numbers[dictionary][old]
	switch {
	case *number != 0:
	case dictionary == tagLists:
		var list []byte
		for tag, spelling := range n.from.spellings(old + 1) {
			list = binary.LittleEndian.AppendUint32(list, n.of(tagNames, tag&^language)|tag&language)
			list = binary.LittleEndian.AppendUint32(list, n.of(tagNames, spelling))
		}
		*number = to.Intern(string(list)) + 1
	default:
		*number = to.add(from.Hash(old), from.Name(old)) + 1
	}
	return *number - 1
}
