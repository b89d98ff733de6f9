package steplog

import (
	"bytes"
	"maps"
	"slices"

	"bellwether/pkg/step"
	"bellwether/pkg/voting"
)

// wiping is a search for the names that no row uses. It takes a pass over the whole log, so it reads a moment beside the writer.
type wiping struct {
	of     *moment
	unused chan [dictionaryCount]map[uint32]entry // takes what to put in their places
}

// Wipe blanks every name and text that no row uses any longer, and those of the posts of erased and purged
// authors, if anything has been deleted since the last time. Earlier Steps keep their names.
func (l *Log) Wipe() {
	for l.Unwiped() {
		l.startWipe()
		l.finishWipe()
	}
}

// Unwiped reports whether the log may still hold a name that has been deleted.
func (l *Log) Unwiped() bool { return l.unwiped || l.wiping != nil }

func (l *Log) startWipe() {
	if !l.unwiped || l.wiping != nil {
		return
	}
	w := &wiping{l.Steps().moment, make(chan [dictionaryCount]map[uint32]entry, 1)}
	l.unwiped, l.wiping = false, w
	go func() { w.unused <- w.of.findUnused() }()
}

func (l *Log) finishWipe() {
	if l.wiping == nil {
		return
	}
	unused, since := <-l.wiping.unused, l.wiping.of
	l.wiping = nil
	var orphans []uint32
	for number, e := range unused[postNames] {
		if e.key != 0 {
			orphans = append(orphans, number+1)
		}
	}
	l.unwiped = l.unwiped || l.labels.posts.Len() > 0 && len(orphans) > 0 // their texts are yet to go
	l.removeHaving(place{textTable, Post}, orphans, nil)
	used := l.used(since) // a row that has come meanwhile may have taken up a name again
	for d := range unused {
		maps.DeleteFunc(unused[d], func(number uint32, e entry) bool { return e.key == 0 && used[d].has(number) })
		l.dictionaries[d].replace(unused[d])
	}
	maps.DeleteFunc(l.renamed, func(number uint32, _ entry) bool { return l.dictionaries[postNames].Hash(number) == 0 })
	l.canonical = nil
	l.store()
}

func (m *moment) findUnused() (unused [dictionaryCount]map[uint32]entry) {
	used := m.used(new(moment))
	for d := range unused {
		unused[d] = map[uint32]entry{}
		for number := range uint32(m.dictionaries[d].Len()) {
			if !used[d].has(number) && m.dictionaries[d].Hash(number) != 0 {
				unused[d][number] = entry{}
			}
		}
	}
	// A post that still has steps loses only its name.
	posts := &m.dictionaries[postNames]
	redacted := func(post uint32, first step.Time) bool {
		return m.standings.Redact(&voting.Vote{Post: posts.Name(post - 1), Time: first})
	}
	var doubtful []uint32
	for number := range uint32(posts.Len()) {
		if bytes.ContainsRune(posts.Bytes(number), '/') && used[postNames].has(number) && redacted(number+1, step.NoTime) {
			doubtful = append(doubtful, number+1)
		}
	}
	for post, first := range m.firstsOf(doubtful...) {
		if redacted(post, first) {
			unused[postNames][post-1] = entry{key: posts.Hash(post - 1)}
		}
	}
	return unused
}

// used returns the numbers in each dictionary that the rows use, of those that have come since an earlier moment.
func (m *moment) used(since *moment) (used [dictionaryCount]bitmap) {
	for d := range used {
		used[d] = newBitmap(m.dictionaries[d].Len())
	}
	all := m.everything()
	for t, table := range m.tables {
		seen := &noSegment
		if old := since.tables[t].segments; len(old) > 0 {
			seen = old[len(old)-1]
		}
		for _, seg := range table.segments {
			if seg.Number < seen.Number {
				continue
			}
			all.withRows(seg, func(rows []uint16) {
				if seg.Number == seen.Number {
					first, _ := slices.BinarySearchFunc(rows, len(seen.times), func(i uint16, n int) int { return int(i) - n })
					rows = rows[first:]
				}
				for _, c := range tableColumns[t] {
					used[dictionaryOf[c]].addValues(seg, c, rows)
				}
			})
		}
	}
	for list := range uint32(m.dictionaries[tagLists].Len()) {
		if !used[tagLists].has(list) {
			continue
		}
		for tag, spelling := range m.spellings(list + 1) {
			used[tagNames].add(tag &^ language)
			used[tagNames].add(spelling)
		}
	}
	return used
}

// addValues adds the numbers that some rows have in a column.
func (b bitmap) addValues(seg *segment, c Column, rows []uint16) {
	for k := 0; k < len(rows) && seg.Greatest[c] >= base(c); k++ {
		if value := seg.columns[c][rows[k]]; value >= base(c) {
			b.add(value - base(c))
		}
	}
}
