package page_test

import (
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp/kb"

	"bellwether/pkg/step"
)

const kites = "Kites over the café " + markup

// sendStory has ada's post go to bo and ten others, from bo to cy and twenty others, and from cy to five.
func (d suite) sendStory() {
	steps := []step.Record{d.Step("ada", "bo")}
	steps = append(steps, d.Fans("ada", 10)...)
	steps = append(steps, d.Step("bo", "cy"))
	steps = append(steps, d.Fans("bo", 20)...)
	steps = append(steps, d.Fans("cy", 5)...)
	for i := range steps {
		steps[i].Cascade, steps[i].Text, steps[i].Tags = "at://ada/kites", kites, []string{"Kites"}
	}
	d.Send(steps)
}

func TestThePanelTellsTheStoryOfAPost(t *testing.T) {
	d := start(t)
	d.sendStory()
	d.visit("section=trends")
	d.shows("#posts .text", kites)
	d.click("#posts .row")
	d.shows("#panel blockquote", kites)
	d.is("location.hash", "#section=trends&post=at:%2F%2Fada%2Fkites")
	d.says(".verdict", "By ada, first reshared at 1 Mar 2025, 12:00. 37 accounts have reshared it, up to 3 hops from the author. It is forecast to reach")
	d.shows(".branch text", "cy,5,bo,26,ada,37")
	d.shows("[data-key=Carriers] .row", "bo+11s26,cy+32s5")
	d.shows("[data-key='First to pick it up'] li:first-child", "bo+0s")
	d.is("document.querySelector('#panel .outside').href", "https://social.example/ada/kites")
	d.is("document.images.length", "1")
	d.legible()
	d.resize(360, 740)
	d.legible()

	d.click("[data-key=Carriers] .row")
	d.shows("#panel h2", "bo")
	d.click("[data-key='Its top posts'] .text")
	d.shows("#panel blockquote", kites)
	d.Send(d.Fans("dee", 1), []step.Record{{Op: step.OpDelete, Cascade: "at://ada/kites"}})
	d.says("#panel", "This view holds no step of this post")
	d.is("document.body.textContent.includes('Kites over')", "false")
}

func TestAStarIsCalledOneAndGetsATimeline(t *testing.T) {
	d := start(t)
	d.Send(d.post("ada", "1234567890123456789", 300))
	d.resize(360, 740)
	d.visit("section=trends")
	d.shows("#posts .who", "post 1234567890123456789")
	d.is(`document.querySelector("#posts .who").offsetWidth > 150`, "true")
	d.click("#posts .row")
	d.says("#panel", "straight from the author, so there is only a timeline")
	d.shows(".branch text", "ada,300")
	d.is(`document.querySelectorAll(".branch rect").length > 40`, "true")
}

func TestATreeOfAMillionResharersFitsAPhone(t *testing.T) {
	d := start(t)
	p := d.proxy()
	at := func(minutes int) string {
		return time.Date(2025, 3, 1, 0, minutes, 0, 0, time.UTC).Format(time.RFC3339)
	}
	// As many nodes as an answer may have: a hundred carriers, each with three groups.
	tree := []string{fmt.Sprintf(`{"parent":-1,"id":"ada","at":%q,"accounts":1,"below":1000100}`, at(0))}
	for i := range 100 {
		parent := len(tree)
		tree = append(tree, fmt.Sprintf(`{"parent":0,"id":"did:plc:z72i7hdynmk6r22z27h6tv%d","at":%q,"accounts":1,"below":10000}`, i, at(i)))
		for group, accounts := range []int{5000, 4000, 1000} {
			tree = append(tree, fmt.Sprintf(`{"parent":%d,"at":%q,"until":%q,"accounts":%d,"below":0}`, parent, at(i+group*group*9), at(i+9<<(5*group)), accounts))
		}
	}
	p.answer("/v1/post", func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, fmt.Sprintf(`{"id":"big","author":"ada","as_of":%[1]q,"first_at":%[1]q,"last_at":%[1]q,"resharers":1000100,"depth":2,
			"history":{"from":%[1]q,"step":"1h"},"counts":[1000100],"first":[],"carriers":[],"communities":[],"rings":[],"tree":[%s]}`, at(0), strings.Join(tree, ",")))
	})
	d.Send(d.Fans("ada", 2))
	d.resize(360, 740)
	d.open(p.url + "#post=big")
	d.is(`document.querySelectorAll(".branch").length`, "14")
	d.says(".branch:last-child", "ada1M")
	d.is(`[...document.querySelectorAll("[data-key='How it travelled'] text")].map((e) => e.getBoundingClientRect()).some((a, _, all) =>
		all.some((b) => a !== b && a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom))`, "false")
	d.legible()
}

func TestAFewResharersGetNoMoreMarksThanThereAreOfThem(t *testing.T) {
	d := start(t)
	steps := []step.Record{d.Step("ada", "bo")}
	for range 4 {
		steps = slices.Concat(steps, d.Fans("bo", 1), d.Fans("ada", 200))
	}
	for i := range steps {
		steps[i].Cascade = "long"
	}
	d.Send(steps)
	d.visit("post=long")
	d.is(`document.querySelectorAll(".branch[data-key=bo] rect").length`, "4")
}

func TestEarlyForksStayApartWhenMostResharersComeLate(t *testing.T) {
	d := start(t)
	steps := d.Fans("ada", 1)
	for i, carrier := range []string{"bo", "cy", "dee"} {
		fork := d.Step("ada", carrier)
		fork.TargetTime += step.Time((time.Minute << (2 * i)).Microseconds())
		steps = slices.Concat(steps, []step.Record{fork}, on(2, d.Fans(carrier, 10)), on(3, d.Fans(carrier, 5)))
	}
	for i := range steps {
		steps[i].Cascade = "late"
	}
	d.Send(steps)
	d.visit("post=late")
	// Each line starts with a dot, which is 6 wide.
	d.is(`["ada", "bo", "cy", "dee"].map((id) => document.querySelector(".branch[data-key=" + id + "] circle").cx.baseVal.value)
		.map((x, i, all) => i === 0 || x - all[i - 1] > 6)`, "true,true,true,true")
}

func TestThePanelNamesTheRingBehindAPost(t *testing.T) {
	d := start(t)
	d.Send(d.ring("client", 40, members...))
	d.visit("section=rings")
	d.click("[data-key='Posts that show it'] .row")
	d.says("#panel .boost", "A ring of 5 accounts is behind 5 of its resharers (11%)")
	d.says("[data-key='Communities crossed']", "the author’s")
}

func TestSearchFindsPostsAndTagsWhateverTheirAccents(t *testing.T) {
	d := start(t)
	d.sendStory()
	d.Send(d.Fans("José", 2))
	d.visit("")
	d.says(seeds, "ada")
	for typed, title := range map[string]string{"jose": "José", "#kite": "#kites", "the cafe": "post kites"} {
		d.press("/" + typed + kb.Enter)
		d.shows("#panel h2", title)
	}
}
