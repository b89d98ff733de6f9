package activity

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"
	"time"

	"bellwether/internal/evaluate/score"
	"bellwether/pkg/duration"
	"bellwether/pkg/step"
	"bellwether/pkg/steplog"
	"bellwether/pkg/voting"
)

const (
	hour  = step.Time(time.Hour / time.Microsecond)
	start = 480_000 * hour
)

func vote(source, target, post string, at step.Time, tags ...string) voting.Vote {
	return voting.Vote{Source: source, Target: target, Post: post, Cascade: voting.Cascade(post), Time: start + at, Tags: tags}
}

func logOf(o steplog.Options, votes ...voting.Vote) *steplog.Log {
	log := steplog.New(o)
	for _, v := range votes {
		log.Apply(voting.Change{Vote: v})
	}
	return log
}

func measure(t testing.TB, steps steplog.Steps, q Query) *Activity {
	t.Helper()
	a, err := Measure(t.Context(), steps, q)
	if err != nil {
		t.Fatal(err)
	}
	return a
}

// randomVotes gives three days of trees, stars, tangles with cycles, and steps with no post.
func randomVotes(r *rand.Rand) (votes []voting.Vote) {
	accounts, posts := 5+r.IntN(150), 1+r.IntN(1<<r.IntN(9))
	members := map[string][]string{}
	anyone := func() string { return fmt.Sprint("a", r.IntN(accounts)) }
	for range 1 + r.IntN(900) {
		number := r.IntN(posts)
		post, source, target := fmt.Sprint("p", number), anyone(), anyone()
		switch own := members[post]; {
		case number%7 == 6:
			post = ""
		case own == nil:
			members[post] = []string{source}
		case number%3 == 1:
			source = own[0]
		case number%3 == 2:
			source = own[r.IntN(len(own))]
		}
		if source != target {
			members[post] = append(members[post], target)
			votes = append(votes, vote(source, target, post, step.Time(r.IntN(145))*hour/2, []string{"x", "y", "z"}[r.IntN(3):][:r.IntN(2)]...))
		}
	}
	return votes
}

// plainly returns when each account first reshared an entry, and all that the entry reached.
func plainly(votes []voting.Vote, entry string) (firsts map[string]step.Time, reached map[string]bool) {
	firsts, reached = map[string]step.Time{}, map[string]bool{}
	has := map[[2]string]bool{}
	for _, v := range votes {
		if v.Source == entry || entry[0] == '#' && slices.Contains(v.Tags, entry[1:]) {
			firsts[v.Target] = min(v.Time, cmp.Or(firsts[v.Target], v.Time))
			reached[v.Target] = true
			has[[2]string{v.Post, v.Target}] = v.Post != "" && entry[0] != '#'
		}
	}
	for grown := true; grown; {
		grown = false
		for _, v := range votes {
			if key := [2]string{v.Post, v.Target}; has[[2]string{v.Post, v.Source}] && !has[key] {
				has[key], reached[v.Target], grown = true, true, true
			}
		}
	}
	delete(reached, entry)
	return firsts, reached
}

func plainPeriod(all []voting.Vote, from, to step.Time, entries []string) (Totals, map[string]Item) {
	votes := slices.DeleteFunc(slices.Clone(all), func(v voting.Vote) bool { return v.Time <= from || v.Time > to })
	accounts, resharers, together, items := map[string]bool{}, map[string]bool{}, map[string]bool{}, map[string]Item{}
	for _, v := range votes {
		accounts[v.Source], accounts[v.Target], resharers[v.Target] = true, true, true
	}
	for _, entry := range entries {
		firsts, reached := plainly(votes, entry)
		item := Item{Kind: "account", ID: entry, Figures: Figures{len(firsts), len(reached)}, Counts: make([]int, 24)}
		if entry[0] == '#' {
			item.Kind, item.ID, item.Name = "tag", entry[1:], entry[1:]
		}
		for _, first := range firsts {
			item.Counts[(first-from-1)/hour]++
		}
		items[entry] = item
		maps.Copy(together, reached)
	}
	return Totals{Steps: len(votes), Accounts: len(accounts), Resharers: len(resharers), Together: len(together)}, items
}

func TestActivityEqualsItsNaiveTwin(t *testing.T) {
	for seed := range uint64(80) {
		r := rand.New(rand.NewPCG(seed, 1))
		votes := append(randomVotes(r), vote("a0", "a1", "", 0, "x", "y", "z"))
		steps := logOf(steplog.Options{}, votes...).Steps()
		q := Query{From: start + 30*hour, To: start + 54*hour, Limit: 1 + r.IntN(1<<r.IntN(8))}
		var everyone []string
		for _, v := range votes {
			everyone = append(everyone, v.Source, v.Target)
		}
		everyone = slices.Compact(slices.Sorted(slices.Values(everyone)))

		_, all := plainPeriod(votes, q.From, q.To, everyone)
		entries := slices.DeleteFunc(slices.Clone(everyone), func(a string) bool { return all[a].Reach == 0 })
		slices.SortStableFunc(entries, func(a, b string) int { return all[b].Reach - all[a].Reach })
		entries = entries[:min(q.Limit, len(entries))]
		if seed%2 == 1 {
			entries = slices.Concat(everyone, []string{"#x", "#y", "#z"})
			r.Shuffle(len(entries), func(i, j int) { entries[i], entries[j] = entries[j], entries[i] })
			entries = entries[:min(q.Limit, len(entries))]
			q.Of = entries
		}
		now, items := plainPeriod(votes, q.From, q.To, entries)
		before, earlier := plainPeriod(votes, q.From-24*hour, q.From, entries)
		got := measure(t, steps, q)
		if got.Totals != now || got.Before != before || len(got.Items) != len(entries) || len(got.Unknown) > 0 {
			t.Fatalf("seed %d: got %+v; want %+v, before %+v, and %q", seed, got, now, before, entries)
		}
		for i, entry := range entries {
			want := items[entry]
			want.Before = earlier[entry].Figures
			if !reflect.DeepEqual(got.Items[i], want) {
				t.Fatalf("seed %d: item %d is %+v; want %+v", seed, i, got.Items[i], want)
			}
		}
		if scored := score.Reached(steps, q.From, q.To, entries)[0]; q.Of == nil && got.Together != scored {
			t.Fatalf("seed %d: the leaders reach %d together, and would be scored %d", seed, got.Together, scored)
		}
	}
}

func TestEveryoneInOneLargeCycleReachesTheRest(t *testing.T) {
	const n = 3000
	var votes []voting.Vote
	for i := range n {
		votes = append(votes, vote(fmt.Sprintf("a%04d", i), fmt.Sprintf("a%04d", (i+1)%n), "p", hour))
	}
	got := measure(t, logOf(steplog.Options{}, votes...).Steps(), Query{From: start, To: start + hour, Limit: 100})
	if last := got.Items[99]; last.ID != "a0099" || last.Figures != (Figures{1, n - 1}) || got.Together != n {
		t.Errorf("the last leader is %+v, and together they reach %d", last, got.Together)
	}
}

func TestEntriesAreFoundAsPeopleTypeThem(t *testing.T) {
	named := vote("did:1", "bo", "p", hour, "Kites", "news")
	named.SourceName = "Ada.example"
	steps := logOf(steplog.Options{}, named, vote("cy", "bo", "q", hour, "news"), vote("other", "bo", "r", hour, "sport")).Steps()
	got := measure(t, steps.Tagged("news"), Query{From: start, To: start + hour,
		Of: []string{"＃KITES", "@ada.example", "did:1", "@nobody", "@cy", "bo", "other", "#sport", "#", ""}})
	var items []string
	for _, item := range got.Items {
		items = append(items, fmt.Sprintf("%s %s %s %d", item.Kind, item.ID, item.Name, item.Reach))
	}
	if want := []string{"tag kites Kites 1", "account did:1 Ada.example 1", "account cy  1", "account bo  0"}; !slices.Equal(items, want) {
		t.Errorf("items %q; want %q", items, want)
	}
	if want := []string{"@nobody", "other", "#sport", "#", ""}; !slices.Equal(got.Unknown, want) {
		t.Errorf("unknown %q; want %q", got.Unknown, want)
	}
}

func TestARemovedAccountIsNeitherLeaderNorKnown(t *testing.T) {
	standings := new(voting.Standings)
	log := logOf(steplog.Options{Standings: standings}, vote("ada", "bo", "p", hour), vote("cy", "bo", "q", hour))
	steps := log.Steps()
	standings.Update("ada", voting.Standing{Erased: true})
	q := Query{From: start, To: start + hour}
	if got := measure(t, steps, q).Items; len(got) != 1 || got[0].ID != "cy" {
		t.Errorf("the leaders are %+v", got)
	}
	q.Of = []string{"ada"}
	if got := measure(t, steps, q); len(got.Items) != 0 || len(got.Unknown) != 1 {
		t.Errorf("got %+v", got)
	}
}

func TestAPeriodThatTheStepsDoNotCoverIsMarked(t *testing.T) {
	var votes []voting.Vote
	for h := range step.Time(100) {
		votes = append(votes, vote("ada", fmt.Sprint("fan", int(h)), "", h*hour+1))
	}
	for name, c := range map[string]struct {
		lacks, from     step.Time
		steps           int
		partial, before bool
		heldFrom        step.Time
	}{
		"behind the horizon, but held":      {0, 24, 24, false, false, 0},
		"the stream begins the day before":  {0, 10, 24, false, true, 0},
		"the stream begins in the period":   {0, -10, 14, true, true, 0},
		"part of the day before has gone":   {30, 48, 24, false, true, 30},
		"part of the period has gone":       {60, 48, 12, true, true, 60},
		"the whole of the period has gone":  {80, 48, 0, true, true, 80},
		"only what is older still has gone": {24, 48, 24, false, false, 0},
	} {
		log := logOf(steplog.Options{Params: voting.Params{Horizon: duration.Duration(time.Hour)}}, votes[0])
		if c.lacks > 0 {
			log.Lacks(start + c.lacks*hour + 1)
		}
		for _, v := range votes[1:] {
			log.Apply(voting.Change{Vote: v})
		}
		got := measure(t, log.Steps(), Query{From: start + c.from*hour, To: start + (c.from+24)*hour})
		var heldFrom time.Time
		if c.before {
			heldFrom = (start + c.heldFrom*hour + 1).UTC()
		}
		if got.Steps != c.steps || got.Partial != c.partial || got.Before.Partial != c.before || !got.HeldFrom.Equal(heldFrom) {
			t.Errorf("%s: got %+v, before %+v, held from %s", name, got.Totals, got.Before, got.HeldFrom)
		}
	}
}

func TestWhatCannotBeAnsweredIsAnError(t *testing.T) {
	steps := logOf(steplog.Options{}).Steps()
	for _, q := range []Query{{}, {From: step.NoTime}, {To: 1, Limit: -1}, {To: 1, Of: make([]string, MaxItems+1)}} {
		if _, err := Measure(t.Context(), steps, q); !errors.Is(err, ErrQuery) {
			t.Errorf("from %d to %d gave %v", q.From, q.To, err)
		}
	}
	if got := measure(t, steps, Query{To: 1, Of: []string{"ada", "#x"}}); !got.Partial || len(got.Unknown) != 2 {
		t.Errorf("no steps gave %+v", got)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Measure(ctx, steps, Query{To: 1}); !errors.Is(err, context.Canceled) {
		t.Errorf("a cancelled call gave %v", err)
	}
}

func TestTheMostResharedEqualTheirNaiveTwin(t *testing.T) {
	for seed := range uint64(30) {
		r := rand.New(rand.NewPCG(seed, 2))
		votes, from, to, n := randomVotes(r), start+30*hour, start+54*hour, 1+r.IntN(6)
		steps := logOf(steplog.Options{}, votes...).Steps()
		for _, kind := range steplog.Subjects {
			resharers := map[string]map[string]bool{}
			for _, v := range votes {
				for _, id := range [...][]string{steplog.Accounts: {v.Source}, steplog.Posts: {v.Post}, steplog.Tags: v.Tags}[kind] {
					if id == "" || v.Time <= from || v.Time > to {
						continue
					}
					if resharers[id] == nil {
						resharers[id] = map[string]bool{}
					}
					resharers[id][v.Target] = true
				}
			}
			ids := slices.SortedFunc(maps.Keys(resharers), func(a, b string) int { return cmp.Or(len(resharers[b])-len(resharers[a]), cmp.Compare(a, b)) })
			top, err := MostReshared(t.Context(), steps, kind, from, to, n)
			if err != nil || !slices.EqualFunc(top, ids[:min(n, len(ids))], func(got Reshared, id string) bool { return got.ID == id && got.Audience == len(resharers[id]) }) {
				t.Fatalf("seed %d, kind %d: got %+v and %v; want the first %d of %q", seed, kind, top, err, n, ids)
			}
		}
	}
}
