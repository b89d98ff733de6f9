package dataset

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"bellwether/pkg/step"
	"bellwether/pkg/voting"
)

// spell gives a sorted line for each step, follow and handle, and for the clock.
func spell(l *Log) []string {
	set := l.Set()
	lines := []string{fmt.Sprint("clock ", set.Clock)}
	for _, s := range set.Steps {
		lines = append(lines, fmt.Sprintf("%s>%s@%d+%d", set.Names.Name(s.Source), set.Names.Name(s.Target), s.Time/1e6, s.Delay/1e6))
	}
	for _, f := range set.Follows {
		lines = append(lines, set.Names.Name(f.Target)+" follows "+set.Names.Name(f.Source))
	}
	steps := l.Load(voting.Params{}, false).Steps()
	for u, handle := range steps.Handles() {
		if l.standings[u].Removed() {
			continue
		}
		lines = append(lines, set.Names.Name(u)+" is "+handle)
	}
	for post, text := range steps.Texts() {
		lines = append(lines, set.Posts.Name(post-1)+" says "+text)
	}
	slices.Sort(lines)
	return lines
}

func parse(t *testing.T, lines string) (records []step.Record) {
	for line := range strings.FieldsSeq(lines) {
		r, err := new(step.Decoder).Decode(strings.ReplaceAll(line, "'", `"`), 1e15)
		if err != nil {
			t.Fatal(err)
		}
		records = append(records, r)
	}
	return records
}

func TestWhatCounts(t *testing.T) {
	const early, late = "{'source':'a','target':'b','target_time':1,'id':'x'} ", "{'source':'c','target':'b','target_time':9,'id':'x'} "
	const other = "{'source':'d','target':'e','target_time':5} "
	for records, want := range map[string]string{
		early + "{'source':'b','target':'b','target_time':9,'id':'x'}":                                                                                "a>b@1+0",
		late + other + "{'op':'hide','account':'c','reason':'p'} {'op':'hide','account':'c','reason':'s'} {'op':'unhide','account':'c','reason':'s'}": "d>e@5+0",
		other + "{'op':'delete','cascade':'p'} {'source':'a','target':'b','target_time':9,'cascade':'p','text':'Hi'}":                                 "d>e@5+0",
		"{'source':'d','target':'e','target_time':5,'cascade':'p','text':'Hi'} {'op':'post','cascade':'p','text':'Oh'}":                               "d>e@5+0,p says Oh",
		late + early: "c>b@9+0",
		early + late + other + "{'op':'erase','account':'c'}":                                                                   "d>e@5+0",
		"{'op':'retract','target':'b','id':'x'} " + early + late + other:                                                        "d>e@5+0",
		late + other + "{'op':'purge','account':'b','target_time':9}":                                                           "d>e@5+0",
		late + "{'op':'purge','account':'b','target_time':8}":                                                                   "c>b@9+0",
		late + other + "{'op':'hide','account':'c'} {'op':'unhide','account':'c'} {'op':'hide','account':'c'}":                  "d>e@5+0",
		late + "{'op':'unhide','account':'c','target_time':3} {'op':'hide','account':'c','target_time':2}":                      "c>b@9+0",
		other + "{'op':'follow','source':'a','target':'b'} {'op':'unfollow','source':'a','target':'b'}":                         "d>e@5+0",
		other + "{'op':'unfollow','source':'a','target':'b'} {'op':'follow','source':'a','target':'b'}":                         "b follows a,d>e@5+0",
		other + "{'op':'name','account':'d','name':'Z'} {'op':'name','account':'d','name':'Di'}":                                "d is Di,d>e@5+0",
		"{'source':'d','target':'e','target_time':5,'source_name':'Di'} {'op':'name','account':'d','name':'Z','target_time':4}": "d is Di,d>e@5+0",
	} {
		log := New(parse(t, records)...)
		set := log.Set()
		got := slices.DeleteFunc(spell(log), func(line string) bool { return strings.HasPrefix(line, "clock") })
		if strings.Join(got, ",") != want || set.Clock != set.Steps[0].Time {
			t.Errorf("%s\ngave %q, want %s", records, spell(log), want)
		}
	}
}

// checkAnyOrder wants the same from the records, from what the log makes of them, and from a shuffle of each record twice.
func checkAnyOrder(t *testing.T, random *rand.Rand, records []step.Record) {
	t.Helper()
	l := New(records...)
	want := spell(l)
	shuffled := slices.Concat(records, records)
	random.Shuffle(len(shuffled), reflect.Swapper(shuffled))
	for _, again := range [][]step.Record{slices.Collect(l.Records()), shuffled} {
		if got := spell(New(again...)); !slices.Equal(got, want) {
			t.Fatalf("%+v\ngave %q, but\n%+v\ngave %q", records, want, again, got)
		}
	}
}

func TestASupersededCopyStillDescribesItsPost(t *testing.T) {
	const lost = "{'source':'a','target':'b','target_time':1,'id':'x','cascade':'p','text':'Hi'} "
	const ofNoPost, ofOtherSource = "{'source':'a','target':'b','target_time':2,'id':'x'} ", "{'source':'c','target':'b','target_time':2,'id':'x','cascade':'p'} "
	random := rand.New(rand.NewPCG(1, 2))
	for lines, want := range map[string]bool{
		lost + ofNoPost: true,
		lost + ofNoPost + "{'op':'erase','account':'a'}":      false,
		lost + ofOtherSource + "{'op':'erase','account':'a'}": false,
		lost + ofOtherSource + "{'op':'erase','account':'c'}": true,
	} {
		records := parse(t, lines)
		if got := spell(New(records...)); slices.Contains(got, "p says Hi") != want {
			t.Errorf("%s\ngave %q", lines, got)
		}
		for range 10 {
			checkAnyOrder(t, random, records)
		}
	}
}

func TestNeitherOrderNorRepeatsMatter(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pick := func(from ...string) string { return from[random.IntN(len(from))] }
	account := func() string { return pick("a", "b", "c", "d") }
	for range 500 {
		var records []step.Record
		for range random.IntN(1 + random.IntN(50)) {
			fields := step.Fields{Tags: []string{pick("", "news")}, Text: [step.FieldTags]string{
				pick("", "p", "q", "at://a/post/1"), pick("", account(), account(), account()), account(), pick("", "1", "3"), pick("2", "3", "4"), pick("", "", "x", "y"),
				pick("", "", "", "", "", "", "", "", "", "follow", "retract", "erase", "hide", "unhide", "purge", "name", "post", "delete"), account(),
				step.FieldName: pick("A", "B"), step.FieldText: pick("", "", "Hi", "Oh"), step.FieldReason: pick("", "protected"),
			}}
			if r, err := fields.Record(1e9); err == nil {
				records = append(records, r)
			}
		}
		checkAnyOrder(t, random, records)
	}
}

func TestMemoryFollowsTheDistinctRecords(t *testing.T) {
	var l Log
	records := parse(t, "{'source':'a','target':'b','target_time':1} {'op':'follow','source':'a','target':'b'} {'op':'hide','account':'z'}")
	most := 0
	for i := range 300_000 {
		l.Add(&records[i%3])
		most = max(most, l.rows.len)
	}
	l.Settle(false)
	if most > 2000 || l.Len() != 3 || l.Repeated != 300_000-3 {
		t.Errorf("it held up to %d rows, with %d kept and %d repeated", most, l.Len(), l.Repeated)
	}
}

func TestRepeatsAreFoundAcrossALargeLog(t *testing.T) {
	var records []step.Record
	for i := range 63_000 { // seven steps a moment, three times each
		records = append(records, step.Record{Source: "a", Target: fmt.Sprint(i % 7), TargetTime: step.Time(i / 21)})
	}
	if inOrder, lateCopy := len(New(records...).Set().Steps), len(New(append(records, records[0])...).Set().Steps); inOrder != 21_000 || lateCopy != 21_000 {
		t.Errorf("in order of time, %d steps stand, and with a late copy %d", inOrder, lateCopy)
	}
}

func TestRepeatsBeforeAStepOutOfOrderAreCountedOnce(t *testing.T) {
	const twice = "{'source':'a','target':'b','target_time':2} {'source':'a','target':'b','target_time':2} "
	l := New(parse(t, twice+"{'source':'a','target':'b','target_time':3} "+twice)...)
	if l.Len() != 2 || l.Repeated != 3 {
		t.Errorf("%d rows are kept and %d repeated", l.Len(), l.Repeated)
	}
}

func TestAPostThatNamesAnErasedAccountIsBlank(t *testing.T) {
	set := New(parse(t, "{'source':'a','target':'b','target_time':1,'cascade':'at://z/post/1'} {'op':'erase','account':'z'}")...)
	if steps := set.Load(voting.Params{}, false).Steps(); steps.Count() != 1 || steps.PostID(1) != "" || !steps.Removed("z") {
		t.Errorf("the post is %q, of %d steps", steps.PostID(1), steps.Count())
	}
}

func TestDeleteFindsEventsAndAccounts(t *testing.T) {
	var l Log
	for _, r := range parse(t, "{'source':'a','target':'b','target_time':1,'id':'x'} {'source':'c','target':'d','target_time':2} {'source':'e','target':'f','target_time':3} "+
		"{'source':'g','target':'h','target_time':4,'cascade':'p'}") {
		l.Add(&r)
	}
	l.Delete(map[string][]step.Record{"x": {{Op: step.OpHide}}, "c": {{Op: step.OpPurge}}, "p": nil, "unknown": {{Op: step.OpHide}}})
	l.Settle(false)
	l.SortByTime()
	records := slices.Collect(l.Records())
	if set := New(records...).Set(); len(records) != 7 || len(set.Steps) != 1 || set.Steps[0].Time != 3e6 ||
		!slices.IsSortedFunc(records[:3], func(a, b step.Record) int { return cmp.Compare(a.TargetTime, b.TargetTime) }) {
		t.Errorf("the records are %+v", records)
	}
}
