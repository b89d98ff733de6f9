package columns_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"bellwether/internal/formats/columns"
)

func TestTablesThatLeaveNoDoubt(t *testing.T) {
	for _, c := range []struct{ name, flags, content, want string }{
		{"plain posts", "", table("retweeted_user,username,ts", ",ada,%T", "ada,bo,%T", "nan,cy,%T", "-1,cy,%T"), "- ada>bo - -"},
		{"a name in quotes", "", table("author,retweeter,ts", `"NA",bo,%T`), "NA>bo"},
		{"a source that also reshares", "--columns target=user", table("source,user,ts", "a,b,%T", "b,c,%T"), "a>b b>c"},
		{"a log with its source unset", "--columns source= --follows /dev/null", table("cascade,user,ts,source", "p,b,%T,web"), ">b"},
		{"a feed", "--columns source=post.by,target=repost.by,time=repost.at", table(`{"post":{"by":"a"}}`, `{"post":{"by":"a"},"repost":{"by":"b","at":%T}}`), "- a>b"},
		{"an object in a cell", "--columns target=retweeter", table("original_author,retweeter,ts", "a,{'id': 2},%T"), "bad_row"},
		{"0 among long ids", "", table("parent_user_id,user_id,ts", "0,12345678,%T", "0,1,%T"), "- 0>1"},
		{"an edge without its source", "", table("from,to,ts", ",ada,%T"), "missing_field"},
		{"handles with handles", "", table("retweeted_user,user_id,username,ts", "ada,2,bo,%T"), "ada>bo"},
		{"ids with ids", "", table("retweeted_user_id,user_id,username,ts", "1,2,bo,%T"), "1>2"},
		{"an account named as an app", "", table("source,target,ts", "twitter,bo,%T"), "twitter>bo"},
		{"forwards", "", table("from,forwarded_from,ts", "bo,ada,%T"), "ada>bo"},
		{"nested keys", "", table(`{"user":{"id":2},"original":{"author":{"id":1}},"ts":%T}`), "1>2"},
		{"one kind of row", "--columns source=from", table("from,to,ts,type", "a,b,%T,reply", "a,c,%T,reply"), "a>b a>c"},
		{"words for a reshare", "--columns source=from", table("from,to,ts,type", "a,b,%T,retweet", "a,c,%T,Repost"), "a>b a>c"},
		{"kinds of media", "", table("source,target,target_time,type", "a,b,%T,photo", "a,c,%T,video"), "a>b a>c"},
		{"own names are opaque", "", table("source,target,ts", "Ada,@ada,%T"), "Ada>@ada"},
		{"own names beside a weight", "", table("source,target,target_time,weight", "a,b,%T,2"), "a>b"},
		{"placeholders", "", table("parent_author,author,ts", "[deleted],a,%T", `a,"[removed]",%T`, "a,b,%T"), "deleted_account deleted_account a>b"},
		{"where", "--where kind=a,b --where n!=2", table("from,to,ts,kind,n", "x,y,%T,A,1", "x,y,%T,b,2", "x,y,%T,c,1"), "x>y x x"},
		{"where true", "--where rt=true", table("from,to,ts,rt", "x,y,%T,1", "x,y,%T,no", "x,y,%T,TRUE"), "x>y x x>y"},
		{"where on tags", "--where tags=CAFÉ", table("from,to,ts,tags", "a,b,%T,kites #cafe\u0301", "a,c,%T,cafés", `a,d,%T,"['x', 'café']"`), "a>b x a>d"},
		{"where on no tag", "--where tags!=*", table("from,to,ts,tags", "a,b,%T,[]", "a,c,%T,x"), "a>b x"},
		{"where on the tags of a text", "--where tags=kites", table("original_author,user,ts,text", "a,b,%T,#Kites!", "a,c,%T,kites"), "a>b x"},
		{"where not in a list", "--where lang!=en", table(`{"from":"a","to":"b","ts":%T,"lang":["fr","en"]}`, `{"from":"a","to":"c","ts":%T,"lang":["fr"]}`), "x a>c"},
		{"where on words", "--where city=york", table("from,to,ts,city", "a,b,%T,new york", "a,c,%T,leeds;york"), "x a>c"},
		{"where on a platform's tags", "--where tags=kites", table(`{"id_str":"2","user":{"id":2},"created_at":%T,"retweeted_status":{"id":1,"user":{"id":1},"entities":{"hashtags":[{"text":"a"},{"text":"Kites"}]}}}`), "1>2"},
		{"a constant", "--columns source=constant(ada)", table("retweeter,ts", "bo,%T"), "ada>bo"},
		{"the file's name, and short rows", "--columns target=file()", table("ts,text,original_author", "%T,hi", "%T,ho,ada", "half a line") + "1772366400,hi", "- ada>0 bad_row -"},
		{"where keeps an erasure", "--where kind=a", table("source,target,ts,kind,op,account", "x,y,%T,b,,", ",,,,erase,x"), "x erase"},
		{"where on a platform", "--where lang=en", table(`{"lang":"fr","id_str":"2","user":{"id":2},"created_at":%T,"retweeted_status":{"id":1,"user":{"id":1}}}`), "x"},
		{"a key that comes late", "--columns source=of.id,target=by", strings.Repeat(table(`{"by":"b","ts":%T}`), 1500) + table(`{"by":"b","of":{"id":"a"},"ts":%T}`),
			strings.Repeat("- ", 1500) + "a>b"},
		{"wrapped", "--columns source=p,target=s,time=w", table(`{"n":1,"result":{"items":[{"p":"a","s":"b","w":%T}]},"errors":[{"code":1}]}`), "a>b"},
		{"pages", "", table(`{"items":[]}`, `{"items":[{"from":"a","to":"b","ts":%T}]}`, `{"items":[{"from":"a","to":"c","ts":%T}]}`), "a>b a>c"},
	} {
		if rows, err := read(t, strings.Fields(c.flags), c.content); spell(rows) != c.want || err != nil {
			t.Errorf("%s: got %.80s, %v", c.name, spell(rows), err)
		}
	}
}

func TestEachReadingOfAQuestionCanBeRun(t *testing.T) {
	late := func(header, usual, last string) string {
		return table(header) + strings.Repeat(table(usual), 1200) + table(last)
	}
	for _, c := range []struct {
		name, flags, cause string
		files              []string
		want               []string // how the rows end under each reading
	}{
		{"the app", "", "looks like the app", []string{table("source,user,text,ts", "Twitter Web App,ada,hi,%T", "Buffer,bo,RT @ada: hi,%T")}, []string{"- ada>bo"}},
		{"an unknown app", "", "looks like the app", []string{table("screen_name,retweet_screen_name,source,ts", "ada,,Echobox,%T", "bo,ada,Buffer,%T")}, []string{"- ada>bo"}},
		{"the app, with a target", "--columns target=who", "looks like the app",
			[]string{table("source,who,retweeted_user,ts", "web,ada,,%T", "web,bo,ada,%T")}, []string{"- ada>bo"}},
		{"an export with a target", "--columns target=user_id", "needs no --columns",
			[]string{table("status_id,user_id,source,retweet_user_id,created_at", "x9,x2,web,x1,%T")}, []string{"1>2"}},
		{"a sender", "", "plainly", []string{table("from_user,to_user,text,ts", "bo,cy,@cy no,%T", "bo,,RT @ada: hi,%T")}, []string{"- ada>bo"}},
		{"a full name", "", "plainly", []string{table("user_name,screen_name,text,ts", "Bo B,bo,RT @ada: hi,%T")}, []string{"ada>bo"}},
		{"only the original's id", "", "plainly", []string{table("tweet_id,user_id,retweet_id,ts", "8,2,7,%T", "7,1,,%T")}, []string{"- 1>2"}},
		{"two sources", "", "each of", []string{table("retweeted_user_id,retweeted_user,user_id,username,ts", "1,ada,2,bo,%T")}, []string{"1>2", "ada>bo"}},
		{"retweet_user", "", "plainly", []string{table("user,retweet_user,ts", "bo,ada,%T")}, []string{"ada>bo", "bo>ada"}},
		{"Gephi", "", "Gephi", []string{table("Source,Target,timeset,Weight", "bo,ada,<[2026-03-01T12:00:00.000Z]>,3")}, []string{"ada>bo", "bo>ada"}},
		{"no header, with kinds", "", "no header", []string{table("2 1 %T RT", "3 1 %T MT")}, []string{"1>2 x", "2>1 x"}},
		{"KONECT", "", "no header", []string{table("% asym positive", "% 2 3 3", "2 1 1 %T", "3 1 2 %T")}, []string{"1>2 1>3", "2>1 3>1"}},
		{"unknown names", "", "do not say", []string{table("poster,by,when", "ada,bo,%T")}, []string{"bo>ada", "ada>bo"}},
		{"mixed kinds", "", "who reshared whom", []string{table("source,target,ts,how", "a,b,%T,mention", "a,c,%T,retweet")}, []string{"x c>a", "x a>c"}},
		{"mixed kinds, late", "", "who reshared whom", []string{late("from,to,ts,type", "a,b,%T,reply", "a,c,%T,retweet")}, []string{"x c>a", "x a>c"}},
		{"a flag", "", "who reshared whom", []string{table("from,to,ts,is_reply", "a,b,%T,True", "a,c,%T,False")}, []string{"x c>a", "x a>c"}},
		{"handles", "", "letter case", []string{table("original_author,retweeter,ts", "Ada,bo,%T", "@ada,cy,%T")}, []string{"ada>bo ada>cy", "Ada>bo @ada>cy"}},
		{"handles in two files", "", "letter case", []string{table("from,to,ts", "Ada,bo,%T"), table("from,to,ts", "ada,cy,%T")}, []string{"ada>bo ada>cy", "Ada>bo ada>cy"}},
		{"an id that repeats", "", `column "Id" has "7"`, []string{table("Id,from,to,ts", "7,a,b,%T"), table("Id,from,to,ts", "7,c,b,%T")}, []string{"a>b c>b", "a>b c>b"}},
		{"row numbers under our names", "", `column "id"`, []string{
			table("id,source,target,target_time", "1,a,b,%T", "2,a,c,%T"), table("id,source,target,target_time", "1,d,b,%T", "2,d,c,%T"),
		}, []string{"d>b d>c", "d>b d>c"}},
		{"retweet_user among plain posts", "", "plainly", []string{table("user,retweet_user,joined,seen", "bo,ada,2020-01-01,%T", "ada,,2020-01-01,%T")}, []string{"ada>bo -"}},
		{"two times", "", "each of", []string{table("from,to,created_at,timestamp", "a,b,2026-03-01 11:58:00,%T")}, []string{"a>b", "a>b"}},
		{"one name twice", "", "each of", []string{table("from,to,to,ts", "a,b,c,%T")}, []string{"a>b", "a>c", "b>a", "c>a"}},
		{"mixed kinds under our names", "", "more than one kind", []string{table("source,target,target_time,how", "a,b,%T,mention", "a,c,%T,retweet")}, []string{"x a>c"}},
		{"a second doubt, late", "", "no column is named", []string{late("original_author,retweeter,when", "ada,bo,%T", "Ada,cy,%T")}, []string{"ada>cy", "Ada>cy"}},
		{"day and month", "", "ambiguous", []string{table("from,to,ts", "a,b,01/02/2026")}, []string{"a>b", "a>b"}},
	} {
		_, err := read(t, strings.Fields(c.flags), c.files...)
		q, asked := errors.AsType[*columns.Question](err)
		if !asked || !strings.Contains(q.Cause, c.cause) || len(q.Readings) != len(c.want) {
			t.Errorf("%s: got %v", c.name, err)
			continue
		}
		for i, reading := range q.Readings {
			if rows, err := read(t, slices.Concat(strings.Fields(c.flags), reading.Flags), c.files...); err != nil || !strings.HasSuffix(spell(rows), c.want[i]) {
				t.Errorf("%s: %v gave %.80s, %v", c.name, reading.Flags, spell(rows), err)
			}
		}
	}
}

func TestCommandsReplaceAFlagAndQuoteForAShell(t *testing.T) {
	q := columns.Question{Readings: []columns.Reading{{If: "so", Flags: []string{"--columns", "source=$(it's)"}}}}
	got := q.Commands([]string{"bellwether", "rank", "--columns", "id=", "my file", "--columns=id=", "--k", "3"})
	if want := "\nIf so:\n  " + `bellwether rank 'my file' --k 3 --columns 'source=$(it'\''s)'`; got != want {
		t.Errorf("got %s", got)
	}
}

func TestMessagesNameTheCause(t *testing.T) {
	for _, c := range []struct{ flags, content, want string }{
		{"--columns target=user_id", table("source,user_id,username,ts", "Twitter for iPhone,2,bo,%T"), `"source" holds values such as "Twitter for iPhone"`},
		{"--columns target=user_id", table("user_id,username,ts", "2,bo,%T"), "no column is the source"},
		{"--columns target=user", table("source,user,ts", "Echofon,bo,%T"), "looks like the app"},
		{"--where kind=x", table("from,to,ts", "a,b,%T"), `--where names the column "kind"`},
		{"--columns source=from.id", table("from,to,ts", "a,b,%T"), `--columns puts source in column "from.id"`},
		{"", table("id,time,created_at,from_user_name,text,id", "1,%T,2026-03-01 12:00:00,bo,RT @ada: hi,901"), `the id is column 6, which begins "901"`},
		{"", table("# a graph", "1\t2"), "too few columns"},
		{"", table("from,to", "a,b"), "no column is the target_time"},
	} {
		if _, err := read(t, strings.Fields(c.flags), c.content); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v\nwant %s", err, c.want)
		}
	}
}

func TestColumnsThatAreNotTakenUnasked(t *testing.T) {
	for _, c := range []struct{ flags, content, want string }{
		{"", table("Id,from,to,ts", "0,a,b,%T", "1,a,c,%T"), "/"},
		{"", table("Id,from,to,ts", "x,a,b,%T", "y,a,c,%T"), "/x"},
		{"--columns id=", table("id,source,target,target_time", "x,a,b,%T"), "/"},
		{"--columns cascade=", table(`{"cascade":"p","id":"x","source":"a","target":"b","target_time":%T}`), "/x"},
		{"", table("post_id,original_author,author,ts", "p,a,b,%T", "q,a,c,%T"), "/"},
		{"", table("post_id,original_author,author,ts", "p,a,b,%T", "p,a,c,%T"), "p/"},
		{"", table("post_id,from,to,ts", "p,a,b,%T"), "p/"},
		{"", table("post,id,from,to,ts", "True,no,a,b,%T", "False,yes,a,c,%T"), "/"},
		{"", table("post,id,from,to,ts", "t,N,a,b,%T", "f,Y,a,c,%T"), "/"},
	} {
		if rows, err := read(t, strings.Fields(c.flags), c.content); err != nil || rows[0].Record.Cascade+"/"+rows[0].Record.ID != c.want {
			t.Errorf("%q gave %+v, %v", c.content, rows, err)
		}
	}
}

func TestTwoPostsAreNoRepeats(t *testing.T) {
	rows, err := read(t, nil, table("tweet_id,retweeted_user,user,date", "71,a,b,2026-03-01", "72,a,b,2026-03-01", "71,a,b,2026-03-01", "72,a,b,2026-03-01"))
	var ids []string
	for _, row := range rows {
		ids = append(ids, row.Record.ID)
	}
	if !slices.Equal(ids, []string{"", "72", "", "72"}) {
		t.Errorf("got %q, %v", ids, err)
	}
}

func TestTimes(t *testing.T) {
	for header, cells := range map[string]string{
		"Date,Time":          "2026-03-14,12:07:00",
		"date,clock":         "14/03/2026,12:07 PM",
		"date,created_at":    "2026-03-14,2026-03-14 12:07:00",
		"date,date_unixtime": "2026-03-14T15:07:00,1773490020",
		"time":               "20260314120700",
		"ts":                 "Sat Mar 14 2026 13:07:00 GMT+0100 (Central European Standard Time)",
	} {
		if rows, err := read(t, nil, table("from,to,"+header, "a,b,"+cells)); err != nil || rows[0].Record.TargetTime != 1773490020e6 {
			t.Errorf("%s gave %+v, %v", cells, rows, err)
		}
	}
}

func TestAZoneWithOnlyANameIsRefused(t *testing.T) {
	if rows, _ := read(t, nil, table("from,to,ts", "a,b,2026-03-14 12:07:00 IST")); !strings.Contains(fmt.Sprint(rows[0].Err), "write its offset") {
		t.Errorf("got %+v", rows)
	}
}

func TestTagLists(t *testing.T) {
	for want, lists := range map[string][]string{
		"a/b c": {`["a","b c"]`, `['a', 'b c']`, `{a,"b c"}`, "a; b c", "a|b c", "['#a', '#b c']", `c("a", "b c")`, `[["a"],[{"tag":"b c"}]]`},
		"a/b":   {"a b", "#a #b", "#a, #b"},
		"a b":   {`["a b"]`, `{"a b"}`},
	} {
		for _, list := range lists {
			rows, err := read(t, nil, table("from,to,ts,tags", `a,b,%T,"`+strings.ReplaceAll(list, `"`, `""`)+`"`))
			if err != nil || strings.Join(rows[0].Record.Tags, "/") != want {
				t.Errorf("%s gave %+v, %v", list, rows, err)
			}
		}
	}
}

func TestIDsThatASpreadsheetHasZeroed(t *testing.T) {
	rows := func(ids ...int) string {
		lines := []string{"from,to,ts"}
		for _, id := range ids {
			lines = append(lines, fmt.Sprintf("a,%d,%%T", 1400000000000000000+id))
		}
		return table(lines...)
	}
	if got, _ := read(t, nil, rows(10000, 20000, 10000)); spell(got) != "rounded_id rounded_id rounded_id" {
		t.Errorf("got %s", spell(got))
	}
	if got, _ := read(t, nil, rows(1, 10000, 10000, 10000, 2, 20000)); strings.Contains(spell(got), "rounded") {
		t.Errorf("ids that end in zeros by chance gave %s", spell(got))
	}
	content := table("from,to,ts,id", "a,b,%T,1.4E+18")
	if got, _ := read(t, nil, content); !strings.HasSuffix(got[0].Err.Error(), "--columns cascade=,id=") {
		t.Errorf("got %v", got[0].Err)
	}
	if got, _ := read(t, []string{"--columns", "cascade=,id="}, content); spell(got) != "a>b" {
		t.Errorf("the advice gave %s", spell(got))
	}
}
