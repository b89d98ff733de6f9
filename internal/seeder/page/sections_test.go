package page_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp/kb"

	"bellwether/pkg/step"
)

// post returns the steps in which n new accounts reshare one post.
func (d suite) post(author, id string, n int, tags ...string) []step.Record {
	records := d.Fans(author, n, tags...)
	for i := range records {
		records[i].Cascade = id
	}
	return records
}

// sendTopics has a steady tag, and then a post under another that takes off through bo.
func (d suite) sendTopics() {
	for day := 1; day <= 4; day++ {
		d.Send(on(day, d.post("ada", fmt.Sprint("at://ada/", day), 12, "sport")))
	}
	d.Send(on(4, d.post("cy", "at://cy/"+markup[:12], 5, markup), []step.Record{{Op: step.OpName, Account: "cy", Name: "NASA"}}))
	later := on(4, d.post("bo", "at://cy/"+markup[:12], 30, markup))
	for i := range later {
		later[i].TargetTime += step.Time(time.Minute.Microseconds())
	}
	d.Send(later)
}

func TestTrendsShowWhatTakesOffAndWhoCarriesIt(t *testing.T) {
	d := start(t)
	d.sendTopics()
	d.visit("")
	d.says("#rising", "bo")
	d.click("#sections a:nth-child(2)")
	d.is(texts("#tags .who")+".sort()", "#"+markup+",#sport")
	d.shows("#rising-tags .who", "#"+markup)
	d.shows("#rising-posts li:first-child .who", "post "+markup[:12])
	d.shows("#rising-posts li:first-child .names", "By NASA · carried by bo")
	d.shows("#rising-posts li:first-child .pace", "35new")
	d.says(".rising-posts header", "in the last")
	d.is(texts("#rising-posts .surprise")+".every((text, i, all) => text > 0 && !(Number(text) > all[i - 1]))", "true")
	d.is(`document.querySelectorAll("#tags .spark").length`, "2")
	d.shows("#slider", "")
	d.legible()

	// No view has this tag.
	d.click("#rising-tags .row")
	d.shows("#panel h2", "#"+markup)
	d.shows("#panel .name", "bo,NASA")
	d.click("#panel .row")
	d.shows("#panel h2", "bo")
	d.press(kb.Escape)

	d.Send([]step.Record{{Op: step.OpErase, Account: "bo"}})
	d.is(`document.querySelector("[data-key=bo]")`, "null")
	d.shows("#rising-tags .names .name", "NASA")
	d.is(`posts.textContent.includes("carried by")`, "false") // only its author carries each
	d.resize(360, 740)
	d.legible()
	d.is("document.images.length", "1")
}

func TestThePanelGivesTheEvidenceForASeed(t *testing.T) {
	d := start(t)
	d.sendTopics()
	d.visit("account=ada")
	d.says(".tiles", "expected to be reached in the next 12 hours")
	d.says(".verdict", "accounts in the next 12 hours")
	d.is(`Math.abs(`+texts("#panel .part .value")+`.reduce((sum, text) => sum + Number(text.replace("−", "-")), 0) / document.querySelector("#seeds [aria-current] .gain").textContent - 1) < 0.02`, "true")
	d.says("#panel .part", "Steady audiencewho reshared it in about the last day")
	d.says("#panel .support", "48 resharers in all, 100% are seen nowhere else")
	d.shows("#panel [data-key='Its top posts'] .value", "12,12,12,12")
	d.click("#panel .chips a")
	d.shows("#panel h2", "#sport")
	d.shows("#panel .name", "ada")

	d.press(kb.Escape + "/@nasa" + kb.Enter)
	d.shows("#panel h2", "NASA")
	d.shows("#panel .id", "cy")
}

// ring returns the steps in which some accounts reshare each of the client's posts at once, among a crowd that does not.
func (d suite) ring(client string, crowd int, members ...string) (records []step.Record) {
	for post := range 8 {
		posted := step.At(time.Date(2025, 3, 1, post, 0, 0, 0, time.UTC))
		steps := d.post(client, fmt.Sprint("promo-", client, post), len(members)+crowd)
		for i := range steps {
			steps[i].TargetTime = posted + step.Time(i)*step.Time((5*time.Minute).Microseconds())
			if i < len(members) {
				steps[i].Target, steps[i].TargetTime = members[i], posted
			}
		}
		records = append(records, steps...)
	}
	return records
}

var members = []string{"007", "a: b", "m-1", "m-2", markup}

func TestRingsComeWithAListToIgnore(t *testing.T) {
	d := start(t)
	d.setViews("{all: {ignore: old}}")
	d.Send(d.ring("client", 40, members...), d.ring("buyer", 1, "n-1", "n-2", "n-3", "n-4"))
	d.visit("")
	d.shows("#seeds .who:has(.alert) .name", "buyer")
	d.visit("section=rings")
	d.shows(".ring h2", "5 accounts,4 accounts")
	d.says(".about .age", "ago")
	d.says(".ring", "promo-client")
	d.click(".ring summary")
	d.is(texts(".ring .members a")+".length", "5")
	d.click(".ring .row")
	d.says("#panel .support", "2% are in a ring")
	d.press(kb.Escape)
	d.click(".ring .ignore summary")
	d.says(".ring .ignore pre", "views:\n  all:\n    ignore: [")
	d.legible()
	d.resize(360, 740)
	d.legible()

	// The line works as it stands, and keeps what the view ignored before.
	d.setViews("all:\n  " + d.value(texts(".ring .ignore pre b")))
	want := slices.Sorted(slices.Values(append(members, "old")))
	if got := slices.Sorted(slices.Values(d.Seeding().AllViews()[0].Ignore)); !slices.Equal(got, want) {
		t.Errorf("the view ignores %q; want %q", got, want)
	}
	d.shows(".ring h2", "4 accounts")
	d.says(".about", "This view ignores 6 accounts")
	d.setViews("all:\n  " + d.value(`document.querySelector(".ring .ignore pre b").textContent`))
	d.says(".about", "This view ignores 10 accounts, so any ring of theirs is left out. No other ring was found")
}

func TestCommunitiesShowWhichOneTheSeedsMiss(t *testing.T) {
	d := start(t)
	d.Send(d.Fans("ada", 40), d.Fans("bo", 30), d.Fans("cy", 20), d.Fans("dee", 15))
	d.visit("section=communities")
	d.shows("#groups .badge", "1 seed,1 seed,1 seed,no seed")
	d.says(".map .summary", "The largest with no seed is number 4, with 16 accounts. Its best account is dee.")
	d.is(`document.querySelectorAll(".disc").length`, "4")
	d.legible()
	d.is(`nodes.value = "100"`, "100")
	if nodes := strings.Count(string(d.download("#gexf", "graph-all.gexf")), "<node "); nodes != 100 {
		t.Errorf("the graph has %d nodes; want 100", nodes)
	}
	d.resize(360, 740)
	d.legible()
}
