package steplog

import "bellwether/pkg/step"

// Mirror follows a narrow selection in a small log of its own, which numbers its accounts and posts afresh. Passes over
// it, and tables by its numbers, then cost what the selection holds and not what the whole log does. The zero value is ready.
type Mirror struct {
	of      Steps
	log     *Log // nil while the selection is too wide to be worth a copy
	removed int  // rows, since the log was made
}

// Follow returns the steps of a selection, which must differ from the last only in its moment and its times.
func (m *Mirror) Follow(s Steps) Steps {
	const narrow = 8 // times fewer steps than the log has
	old := m.of
	m.of = s
	switch {
	case !s.Continues(old) || s.Far(old) || m.log != nil && 2*m.removed > m.log.tables[stepTable].len()+1<<12:
		m.log, m.removed = nil, 0
		if narrow*s.Count() > s.tables[stepTable].len() {
			return s
		}
		m.log = New(Options{Standings: s.standings})
		for x := range s.All() {
			m.log.tables[tableOf(x)].append(m.row(s, x))
		}
	case m.log == nil:
		return s
	default:
		var gone [tableCount][]row
		for x, sign := range s.Since(old) {
			if sign > 0 {
				m.log.tables[tableOf(x)].append(m.row(s, x))
			} else {
				gone[tableOf(x)] = append(gone[tableOf(x)], *m.row(old, x))
				m.removed++
			}
		}
		for table, rows := range gone {
			m.log.removeCopies(table, rows)
		}
	}
	m.log.dictionaries[tagNames], m.log.dictionaries[tagLists] = s.dictionaries[tagNames], s.dictionaries[tagLists]
	m.log.origin, m.log.lost = &s, max(s.lost, s.after)
	copied := s
	copied.moment, copied.filters = m.log.Steps().moment, nil
	return copied
}

func tableOf(x Step) int {
	if x.Time == step.NoTime {
		return followTable
	}
	return stepTable
}

// row numbers a step of some selection as the mirror does.
func (m *Mirror) row(of Steps, x Step) *row {
	accounts, posts := &m.log.dictionaries[accountNames], &m.log.dictionaries[postNames]
	r := &row{time: x.Time}
	r.values[Source] = accounts.intern(of.Accounts().Hash(x.Source), of.Accounts().Name(x.Source))
	r.values[Target] = accounts.intern(of.Accounts().Hash(x.Target), of.Accounts().Name(x.Target))
	r.values[tagList] = x.Tags
	r.setWeight(x.Weight)
	if x.Post == 0 {
		return r
	}
	post, found := posts.findKey(of.Posts().Hash(x.Post - 1))
	if !found {
		post = posts.add(of.Posts().Hash(x.Post-1), of.Posts().Name(x.Post-1))
	}
	r.values[Post] = post + 1
	return r
}

// original returns the selection that holds the labels of a post, and the post's number there, or 0.
func (s Steps) original(post uint32) (Steps, uint32) {
	if s.origin == nil || post == 0 {
		return s, post
	}
	if number, found := s.origin.Posts().findKey(s.Posts().Hash(post - 1)); found {
		return *s.origin, number + 1
	}
	return s, 0
}
