package steplog

import (
	"slices"
	"strings"

	"bellwether/internal/parallel"
	"bellwether/pkg/step"
	"bellwether/pkg/voting"
)

const stagedAtOnce = 4096

// stage holds the numbers of some changes' accounts and posts. Finding those is most of the cost of a change.
type stage struct {
	rows     [stagedAtOnce]row
	names    []string
	accounts [2 * stagedAtOnce]uint32
}

// number fills in the time, the accounts and the post of a row for each change.
func (l *Log) number(changes []voting.Change) {
	if l.stage == nil {
		l.stage = new(stage)
	}
	clear(l.stage.rows[:len(changes)])
	jobs := []func([]voting.Change){l.numberAccounts, l.numberPosts}
	if len(changes) > 4*prefetched {
		parallel.All(len(jobs), func(i int) { jobs[i](changes) })
	} else {
		l.numberAccounts(changes)
		l.numberPosts(changes)
	}
	accounts := l.stage.accounts[:]
	for i := range changes {
		r := &l.stage.rows[i]
		r.time = changes[i].Time
		if changes[i].Source != "" {
			r.values[Source], accounts = accounts[0], accounts[1:]
		}
		if namesTarget(&changes[i]) {
			r.values[Target], accounts = accounts[0], accounts[1:]
		}
	}
}

func (l *Log) numberAccounts(changes []voting.Change) {
	names := l.stage.names[:0]
	for i := range changes {
		if changes[i].Source != "" {
			names = append(names, changes[i].Source)
		}
		if namesTarget(&changes[i]) {
			names = append(names, changes[i].Target)
		}
	}
	l.dictionaries[accountNames].InternAll(names, l.stage.accounts[:])
	clear(names)
	l.stage.names = names
}

func (l *Log) numberPosts(changes []voting.Change) {
	posts, rows := &l.dictionaries[postNames], l.stage.rows[:]
	var keys [prefetched]uint64
	for group := range slices.Chunk(changes, prefetched) {
		for i := range group {
			keys[i] = group[i].Cascade
		}
		posts.prefetch(keys[:len(group)])
		for i := range group {
			if group[i].Cascade != 0 {
				rows[i].values[Post] = l.internPost(&group[i].Vote) + 1
			}
		}
		rows = rows[len(group):]
	}
}

func (l *Log) internPost(v *voting.Vote) uint32 {
	posts := &l.dictionaries[postNames]
	number, found := posts.findKey(v.Cascade)
	if !found {
		return posts.add(v.Cascade, v.Post)
	}
	if v.Post != "" && len(posts.Bytes(number)) == 0 && !l.standings.HidesPost(v.Post, v.Time) {
		l.renamed[number] = entry{v.Cascade, strings.Clone(v.Post)}
	}
	return number
}

// namesTarget reports whether a change's target is an account that the log has a use for.
func namesTarget(c *voting.Change) bool {
	return (c.Op != step.OpPost || c.Target != "") && c.Op != step.OpDelete && c.Op != step.OpHide && c.Op != step.OpUnhide
}
