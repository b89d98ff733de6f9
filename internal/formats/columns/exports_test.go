package columns_test

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"bellwether/internal/formats/input"
	"bellwether/pkg/step"
)

func spellWhole(t *testing.T, rows []input.Row) (steps []string) {
	t.Helper()
	minutes := func(at step.Time) string {
		if at == step.NoTime {
			return ""
		}
		return fmt.Sprint(float64(at-1772366400e6) / 60e6)
	}
	for _, row := range rows {
		if r := row.Record; row.Err == nil {
			steps = append(steps, strings.Join([]string{
				r.Cascade, r.Source, r.SourceName, r.Target, r.TargetName, minutes(r.SourceTime), minutes(r.TargetTime), r.ID, strings.Join(r.Tags, " "),
			}, "|"))
		} else if spell([]input.Row{row}) != "-" {
			t.Errorf("line %d: %v", row.Line, row.Err)
		}
	}
	return steps
}

func TestKnownExports(t *testing.T) {
	archive, err := txtar.ParseFile("testdata/exports.txtar")
	if err != nil {
		t.Fatal(err)
	}
	tested := map[string]bool{}
	for _, file := range archive.Files {
		parts := strings.SplitN(string(file.Data), "\n", 4)
		tested[parts[0]] = true
		t.Run(file.Name, func(t *testing.T) {
			rows, err := read(t, nil, parts[3])
			reshares := spellWhole(t, rows)
			if got := strings.Join(reshares, ", "); err != nil || got != parts[1] || rows[0].Origin.Format != parts[0] {
				t.Fatalf("got %s, %v\nwant %s", got, err, parts[1])
			}
			rows, err = read(t, []string{"--quotes"}, parts[3])
			quotes := slices.DeleteFunc(spellWhole(t, rows), func(s string) bool { return slices.Contains(reshares, s) })
			if got := strings.Join(quotes, ", "); err != nil || got != parts[2] {
				t.Errorf("the quotes are %s, %v\nwant %s", got, err, parts[2])
			}
		})
	}
	table, _ := os.ReadFile("exports.yaml")
	for _, m := range regexp.MustCompile(`(?m)^- name: (.*)`).FindAllStringSubmatch(string(table), -1) {
		if !tested[m[1]] {
			t.Errorf("%s has no file in testdata/exports.txtar", m[1])
		}
	}
}

func TestFlagsAdjustAnExport(t *testing.T) {
	edges := table("Vertex 1,Vertex 2,Relationship,Relationship Date (UTC),Language", "Bo,ada,Retweet,%T,en", "cy,ada,Retweet,%T,fr", "di,ada,Replies to,%T,en")
	for want, flags := range map[string][]string{
		"ada>bo ada>cy -": nil,
		"ada>bo x -":      {"--where", "language=EN"},
		"x x ada>di":      {"--where", "Relationship=Replies to"},
		"ada>Bo ada>cy -": {"--accounts-are", "ids"},
	} {
		if rows, err := read(t, flags, edges); spell(rows) != want {
			t.Errorf("%v gave %s, %v", flags, spell(rows), err)
		}
	}
}

func TestAReshareWhoseOriginalIsGoneIsRefused(t *testing.T) {
	for _, content := range []string{
		table("id,referenced_tweets.retweeted.id,author_id,retweeted_user_id,created_at", "2,1,7,,%T"),
		table("id,thread_id,body,author,is_retweet,retweeted_user,timestamp", "2,2,hi,bo,yes,,%T"),
		table("timestamp_utc,user_id,retweeted_user_id,retweeted_id", "%T,2,,1"),
		table("status_id,user_id,retweet_user_id,is_retweet,created_at", "x9,x2,NA,TRUE,%T"),
		table("retweeted_user,user,ts,is_retweet", "-1,bo,%T,1"),
		table("retweeted_user,user,ts,type", ",bo,%T,retweet"),
	} {
		if rows, err := read(t, nil, content); spell(rows) != "missing_original" {
			t.Errorf("got %s, %v", spell(rows), err)
		}
	}
}

func TestAnExportsNumbersAreDates(t *testing.T) {
	rows, err := read(t, nil, table("Vertex 1,Vertex 2,Relationship,Relationship Date (UTC)", "bo,ada,Retweet,46082.5"))
	if err != nil || rows[0].Record.TargetTime != 1772366400e6 {
		t.Errorf("got %+v, %v", rows, err)
	}
}

func TestAStepHasTheResharedPostsText(t *testing.T) {
	for content, want := range map[string]string{
		table("id,time,created_at,from_user_name,retweet_id,hashtags,text", "2,%T,,bo,1,wind lant,RT @ada: sun &amp; #wind #lant…"):            "sun & #wind #lant…|wind",
		table("status_id,user_id,retweet_user_id,retweet_status_id,created_at,text,retweet_text", "x9,x2,x1,x8,%T,RT @ada: s…,sun"):            "sun|",
		table("id,referenced_tweets.retweeted.id,referenced_tweets.quoted.id,author_id,quoted_user_id,created_at,text", "9,,8,2,1,%T,so true"): "|",
		table("cascade,original_author,user,ts,text,original_text", "p,ada,bo,%T,so #true,#sun"):                                               "#sun|sun",
		table(`{"cascade":"p","from":"a","resharer":"b","ts":%T,"text":["up ",{"type":"hashtag","text":"#kites"}]}`):                           "up #kites|kites",
		table("cascade,source,target,target_time,text", "p,ada,bo,%T,RT @cy: #sun &amp;"):                                                      "RT @cy: #sun &amp;|",
	} {
		rows, err := read(t, []string{"--quotes"}, content)
		if err != nil || rows[0].Err != nil || rows[0].Record.Text+"|"+strings.Join(rows[0].Record.Tags, " ") != want {
			t.Errorf("%s gave %+v, %v", content, rows, err)
		}
	}
}
