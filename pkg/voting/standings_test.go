package voting

import (
	"encoding/json"
	"strconv"
	"strings"
	"testing"

	"github.com/segmentio/kafka-go"

	"bellwether/pkg/step"
)

func TestStandingsUnderSeveralKeysSurviveJSON(t *testing.T) {
	var first, second, both Standings
	first.Update("ada", Standing{Erased: true})
	first.Update("bo", Standing{Hide: Order{1, 1}})
	first.Update("cy", Standing{Hide: Order{3, 1}})
	second.Update("bo", Standing{Unhide: Order{2, 1}})
	second.Update("cy", Standing{Unhide: Order{3, 1}})
	if _, changed := first.Update("ada", Standing{Hide: Order{9, 1}}); changed || len(first.Merge(first.Rows()...)) > 0 {
		t.Error("what was known is taken for news")
	}
	for _, s := range []*Standings{&second, &first} {
		text, err := json.Marshal(s)
		if err == nil {
			err = json.Unmarshal(text, &both)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	if !both.Erased("ada") || both.Erased("Ada") || both.Removed("bo") || !both.Removed("cy") {
		t.Errorf("they came back as %+v", both.Rows())
	}
	if json.Unmarshal([]byte(`["AAAA"]`), &both) == nil {
		t.Error("a part of a row was accepted")
	}
	dropped := second.Forget(3)
	if len(dropped) != 1 || len(first.Forget(9)) > 0 {
		t.Errorf("forgot %+v, want only the early unhide", dropped)
	}
}

func TestHomeIsJavasPartition(t *testing.T) {
	for n := range 300 {
		key := strings.Repeat("é"+strconv.Itoa(n), n%7) + "x"
		want := kafka.Murmur2Balancer{}.Balance(kafka.Message{Key: []byte(key)}, 0, 1, 2, 3, 4, 5, 6)
		if got := Home(key, 7); int(got) != want {
			t.Fatalf("the home of %q is %d, want %d", key, got, want)
		}
	}
}

func TestAuthorOf(t *testing.T) {
	for post, want := range map[string]string{
		"at://did:plc:ada/app.bsky.feed.post/1": "did:plc:ada", "https://bsky.app/profile/ada.example/post/1": "ada.example",
		"https://x.com/ada/status/1": "ada", "twitter.com/ada/status/1/photo/1": "ada", "https://x.com/i/status/1": "", "https://x.com/i/web/status/1": "",
		"https://Toot.example/users/ada/statuses/1": "ada@toot.example", "https://toot.example/@ada/1": "ada@toot.example",
		"https://toot.example/@ada@far.example/1": "ada@far.example", "https://toot.example/ap/users/7/statuses/1": "https://toot.example/ap/users/7",
		"https://www.tiktok.com/@ada/video/1": "ada", "https://t.me/ada/1": "ada", "https://weibo.com/17/Ab1": "17",
		"https://t.me/s/ada/1": "ada", "telegram.me/ada/7/1": "ada", "https://t.me/c/17/1": "17", "https://t.me/s/ada": "",
		"https://m.weibo.cn/17/1": "17", "https://m.weibo.cn/status/1": "", "https://weibo.com/detail/1": "",
		"ada": "", "ada/1": "", "https://news.example/ada/1": "", "": "",
	} {
		if got := AuthorOf(post); got != want {
			t.Errorf("%s gave %q, want %q", post, got, want)
		}
	}
}

func TestAnAccountIsHiddenWhileAnyReasonStands(t *testing.T) {
	var forwards, backwards Standing
	for i, c := range []struct {
		op     step.Op
		reason string
		hidden bool
	}{
		{step.OpUnhide, "new", false}, {step.OpHide, "protected", true}, {step.OpHide, "suspended", true}, {step.OpUnhide, "suspended", true},
		{step.OpUnhide, "", true}, {step.OpUnhide, "protected", false}, {step.OpHide, "", true}, {step.OpUnhide, "protected", true},
	} {
		news := StandingOf(&step.Record{Op: c.op, Reason: c.reason}, Order{step.Time(i), 1})
		forwards = forwards.With(news)
		backwards = news.With(backwards).With(Called(""))
		parsed, err := ParseStanding(forwards.Append(nil))
		if forwards.Removed() != c.hidden || forwards.OnlyUnhidden() != (i == 0) || backwards != forwards || parsed != forwards || err != nil {
			t.Errorf("after %+v the standing is %+v, and reads back as %+v, %v", c, forwards, parsed, err)
		}
	}
}

func TestHidesPost(t *testing.T) {
	var first, s Standings
	first.Update("status", Standing{Erased: true})
	first.Update("1", Standing{Erased: true}.With(Called("@Ada")).With(Called("ada.example")))
	first.Update("2", Standing{Purge: Order{10, 1}})
	first.Update("3", Standing{Hide: Order{1, 1}}.With(Called("back")))
	first.Update("3", Standing{Unhide: Order{2, 1}})
	first.Update("cy@toot.example", Standing{Hide: Order{1, 1}})
	first.Update("2", Standing{DeletedUntil: 10})
	text, _ := json.Marshal(&first)
	if err := json.Unmarshal(text, &s); err != nil {
		t.Fatal(err)
	}
	for post, want := range map[string][2]bool{ // with a first step at 10, and at 11
		"https://x.com/bo/status/1": {}, "https://x.com/status/status/1": {true, true}, "https://x.com/ADA/status/9": {true, true},
		"at://ada.example/p/1": {true, true}, "at://2/p/1": {true, false}, "at://back/p/1": {}, "1": {}, "2": {true, false},
		"https://toot.example/users/cy/statuses/9": {true, true}, "https://far.example/users/cy/statuses/9": {},
	} {
		if got := [2]bool{s.HidesPost(post, 10), s.HidesPost(post, 11)}; got != want {
			t.Errorf("%s gave %v", post, got)
		}
	}
	if len(s.Forget(10)) != 0 || len(s.Forget(11)) != 1 || s.HidesPost("2", 10) {
		t.Error("a deletion must be forgotten just when the floor has passed it")
	}
}
