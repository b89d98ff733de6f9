package load

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"bellwether/config"
	"bellwether/pkg/dataset"
)

func file(t *testing.T, content string) []string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "file.csv")
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return []string{path}
}

func load(t *testing.T, content string, options config.Files) (set *dataset.Set, stderr string, err error) {
	t.Helper()
	var out strings.Builder
	set, err = Dataset(t.Context(), file(t, content), options, &out)
	return set, out.String(), err
}

// spell writes each step as SOURCE>TARGET@SECONDS+DELAY.
func spell(set *dataset.Set) string {
	var words []string
	for _, s := range set.Steps {
		words = append(words, fmt.Sprintf("%s>%s@%d+%d", set.Names.Name(s.Source), set.Names.Name(s.Target), s.Time/1e6, s.Delay/1e6))
	}
	return strings.Join(words, " ")
}

func TestALargeFileKeepsEveryRowAsTheLogGrows(t *testing.T) {
	const n = 300_000
	text := []byte("source,target,time\n")
	for i := range n {
		text = fmt.Appendf(text, "a,b,%d\n", 1772366400+i)
	}
	set, _, err := load(t, string(text), config.Files{})
	if err != nil || len(set.Steps) != n || set.Steps[0].Time != 1772366400e6 || set.Clock != (1772366400+n-1)*1e6 {
		t.Errorf("steps are missing: %v", err)
	}
}

func TestTwoResharesInOneMicrosecondBothCount(t *testing.T) {
	set, _, err := load(t, "cascade,source,target,target_time,id\np,a,b,1.000001,\nq,a,b,1.000001,\nq,a,b,1.000001,x\nq,a,b,1.000001,y\n", config.Files{})
	if err != nil || len(set.Steps) != 4 {
		t.Errorf("got %v, %v", set, err)
	}
}

// hourly is a table of n steps, an hour apart from 2026-03-01T12:00:00Z.
func hourly(n int) string {
	var text strings.Builder
	for i := range n {
		fmt.Fprintf(&text, "a,b,%d\n", 1772366400+3600*i)
	}
	return "source,target,target_time\n" + text.String()
}

func TestATimeOfZeroDoesNotStretchTheHalfLife(t *testing.T) {
	for _, n := range []int{8, 50, 4000} {
		want, _, _ := load(t, hourly(n), config.Files{})
		set, stderr, err := load(t, hourly(n)+"a,c,0\n", config.Files{})
		if err != nil || set.Usual.HalfLife() != want.Usual.HalfLife() || !strings.Contains(stderr, "1 step long before") {
			t.Errorf("among %d rows: %v, %s", n, err, stderr)
		}
		if set, _, _ := load(t, hourly(n)+"a,c,0\n", config.Files{KeepStrays: true}); set.Usual.HalfLife() <= want.Usual.HalfLife() {
			t.Errorf("among %d rows, --keep-strays does nothing", n)
		}
	}
}

func TestStepsLongAfterABurstCount(t *testing.T) {
	text := []byte("source,target,target_time\n")
	for i := range 2020 {
		text = fmt.Appendf(text, "a,b,%d\n", 1772366400+i+i/2000*2*86400)
	}
	set, stderr, err := load(t, string(text), config.Files{})
	if err != nil || len(set.Steps) != 2020 || set.Clock != set.Steps[2019].Time || !strings.Contains(stderr, "20 steps long after") {
		t.Errorf("got %v, %s", err, stderr)
	}
}

func TestALongTailIsNoStray(t *testing.T) {
	if _, stderr, _ := load(t, hourly(400)+"a,c,2026-03-30\na,c,2026-04-20\na,c,2026-06-01\n", config.Files{}); strings.Contains(stderr, "long after") {
		t.Error(stderr)
	}
}

func TestDatesDisguisedAsSeconds(t *testing.T) {
	for when, want := range map[string]string{"46082.5": "day numbers", "20260301": "without their dashes", "202603011200": "without their dashes"} {
		if _, _, err := load(t, "source,target,time\na,b,"+when+"\n", config.Files{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gave %v", when, err)
		}
	}
}

func TestOverOnePercentRefusedFails(t *testing.T) {
	if _, _, err := load(t, hourly(99)+"a,,1\n", config.Files{}); err != nil {
		t.Errorf("1 of 100: %v", err)
	}
	if _, _, err := load(t, hourly(98)+"a,,1\n", config.Files{Follows: file(t, "source,target\n"+strings.Repeat("a,b\n", 500))}); err == nil {
		t.Error("1 of 99 passed, among many follows")
	}
	if _, _, err := load(t, hourly(1)+"a,,1\n", config.Files{KeepGoing: true}); err != nil {
		t.Errorf("told to keep going: %v", err)
	}
}

const graph = "followee,follower\nada,bo\nada,cy\nbo,cy\nbo,di\ncy,di\ndi,ed\n"

func TestActivationsCreditTheLatestFollowedAccount(t *testing.T) {
	set, stderr, err := load(t, `cascade,user,time
p,di,40
p,ada,10
p,bo,20
p,cy,25
p,cy,25
p,ed,40
q,cy,50
q,bo,50
q,di,60
`, config.Files{Follows: file(t, graph)})
	if err != nil {
		t.Fatal(err)
	}
	// No one comes before ada; ed is no later than di; in q, bo and cy tie.
	if got := spell(set); got != "cy>di@40+15 ada>bo@20+10 bo>cy@25+5 bo>di@60+10" || !strings.Contains(stderr, "1 repeated, 4 with no one to credit") {
		t.Errorf("got %s\n%s", got, stderr)
	}
}

func TestALogThatDoesNotMeetItsGraphFails(t *testing.T) {
	_, _, err := load(t, "cascade,user,time\np,1,10\np,2,20\n", config.Files{Follows: file(t, graph)})
	if err == nil || !strings.Contains(err.Error(), "the same ids") {
		t.Errorf("got %v", err)
	}
}

func TestRerouteTurnsStarsIntoTrees(t *testing.T) {
	const stars = "cascade,source,target,source_time,target_time\np,ada,bo,10,20\np,ada,cy,10,25\np,ada,cy,10,25\np,ada,ed,10,30\n"
	options := config.Files{Follows: file(t, graph)}
	if _, stderr, _ := load(t, stars, options); !strings.Contains(stderr, "Every cascade is a star") {
		t.Errorf("no word of stars in %q", stderr)
	}
	options.Reroute = true
	l, err := Read(t.Context(), file(t, stars), options, new(strings.Builder))
	if err != nil {
		t.Fatal(err)
	}
	for _, set := range []*dataset.Set{l.Set(), dataset.New(slices.Collect(l.Records())...).Set()} {
		if got := spell(set); got != "ada>bo@20+10 bo>cy@25+5 ada>ed@30+20" {
			t.Errorf("got %s", got)
		}
	}
}
