package score

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"testing"
	"time"

	"bellwether/pkg/duration"
	"bellwether/pkg/seedset"
	"bellwether/pkg/step"
	"bellwether/pkg/steplog"
	"bellwether/pkg/voting"
)

const hour = step.Time(time.Hour / time.Microsecond)

var params = voting.Params{HalfLife: duration.Duration(12 * time.Hour), Horizon: duration.Duration(84 * time.Hour)}

func reshare(log *steplog.Log, post, source string, at step.Time, targets ...string) {
	for _, target := range targets {
		log.Apply(voting.Change{Vote: voting.Vote{Source: source, Target: target, Post: post, Cascade: voting.Cascade(post), Time: at}})
	}
}

// run opens a round each hour, in a stream in which a, b and c each reach one account.
func run(rounds *Rounds, log *steplog.Log, hours step.Time) {
	for clock := step.Time(0); clock <= hours*hour; clock += hour / 2 {
		for _, source := range []string{"a", "b", "c"} {
			reshare(log, "", source, clock, "fan of "+source)
		}
		rounds.Update(log.Steps())
		if rounds.Wants(clock) {
			rounds.Open(&seedset.Set{
				AsOf: clock.UTC(), Model: seedset.Model{Params: params, Ahead: params.HalfLife / 2},
				Spread: 6, Range: &seedset.Range{Low: 3.4 + float64(clock/hour), High: 9}, Seeds: []seedset.Seed{{ID: "a"}, {ID: "b"}, {ID: "c"}},
			}, Picks{Count: []string{"a", "b"}, Resharers: []string{"c"}})
		}
	}
}

func TestRoundsOpenAndFinish(t *testing.T) {
	var rounds Rounds
	log := steplog.New(steplog.Options{Params: params})
	run(&rounds, log, 8)
	if card := rounds.Card("all"); len(card.Rounds) != 9 || len(rounds.Finished) != 2 || card.Seeds != 6 || card.Ratio != 1.5 ||
		card.ResharersRatio != 3 || *card.Forecast != (Accuracy{Error: 2, Ranges: 2, Coverage: 0.5}) {
		t.Errorf("after 8 hours of 6-hour rounds: %+v", card)
	}
}

func TestARoundBeforeALongGapCountsIfItsOutcomeIsKnown(t *testing.T) {
	for name, c := range map[string]struct {
		unscored bool      // one more step comes before the gap
		lost     step.Time // the log lets go of the steps before this
		want     []int
	}{
		"the steps are held":                     {want: []int{3, 0}},
		"an unscored step is held":               {unscored: true, want: []int{4, 1}},
		"the steps are lost, but were scored":    {lost: hour + 1, want: []int{3, 0}},
		"an unscored step is lost":               {unscored: true, lost: 2*hour + 1},
		"an unscored step follows the lost ones": {unscored: true, lost: hour + 1, want: []int{1}},
	} {
		var rounds Rounds
		log := steplog.New(steplog.Options{Params: params})
		run(&rounds, log, 1)
		if c.unscored {
			reshare(log, "", "a", 2*hour, "new")
		}
		reshare(log, "", "a", 1000*hour, "late")
		log.Lacks(c.lost)
		rounds.Update(log.Steps())
		var got []int
		for _, round := range rounds.Finished {
			got = append(got, round.Seeds)
		}
		if !slices.Equal(got, c.want) || len(rounds.Card("all").Rounds) != len(c.want) {
			t.Errorf("if %s, the rounds are %+v; want the outcomes %v", name, rounds.Card("all").Rounds, c.want)
		}
	}
}

func TestAStoredRoundWithOneRivalCountsOnlyAgainstThat(t *testing.T) {
	var rounds Rounds
	if err := json.Unmarshal([]byte(`[{"version":1,"seeds":100,"count":50}]`), &rounds.Finished); err != nil {
		t.Fatal(err)
	}
	run(&rounds, steplog.New(steplog.Options{Params: params}), 1)
	if card := rounds.Card("all"); card.Ratio != 2 || card.ResharersSeeds != 3 || card.ResharersRatio != 3 || card.Rounds[0].Resharers != nil {
		t.Errorf("got %+v", card)
	}
}

func TestEachRivalHasItsOwnFavourites(t *testing.T) {
	log := steplog.New(steplog.Options{Params: params})
	reshare(log, "", "old", 0, "a", "b", "c", "d", "e", "f") // 3 by the half-life, and 1.5 by the window
	reshare(log, "", "renewed", 12*hour, "a", "b")
	reshare(log, "", "renewed", 0, "a")
	for i := range 4 {
		reshare(log, fmt.Sprint(i), "loud", 12*hour, "a")
	}
	reshare(log, "", "barred", 12*hour, "a", "b", "c", "d", "e")
	set := &seedset.Set{Model: seedset.Model{K: 4, Params: params}}
	got, err := Rivals(t.Context(), log.Steps(), set, []string{"pinned"}, []string{"barred"})
	want := Picks{Count: []string{"pinned", "loud", "old", "renewed"}, Resharers: []string{"pinned", "renewed", "old", "loud"}}
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v; want %+v", got, err, want)
	}
	set.Model.K = 1
	got, err = Rivals(t.Context(), log.Steps(), set, nil, []string{"barred"})
	if err != nil || !reflect.DeepEqual(got, Picks{Count: []string{"loud"}, Resharers: []string{"renewed"}}) {
		t.Errorf("with one seed, got %+v, %v", got, err)
	}
}

func TestReachFollowsCascadesWithinTheWindow(t *testing.T) {
	log := steplog.New(steplog.Options{Params: params})
	reshare(log, "p", "ada", 1, "too early")
	reshare(log, "p", "ada", 2, "bo")
	reshare(log, "p", "bo", 3, "cy", "di")
	reshare(log, "q", "bo", 3, "ed")
	reshare(log, "", "ada", 3, "fi", "cy")
	reshare(log, "p", "cy", 4, "too late")
	if got := Reached(log.Steps(), 1, 3, []string{"ada", "nobody"}, []string{"bo"}, nil); !slices.Equal(got, []int{4, 3, 0}) {
		t.Errorf("got %v", got)
	}
}
