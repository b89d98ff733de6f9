package page_test

import (
	"testing"

	"github.com/chromedp/chromedp/kb"
)

const (
	items = "#items .name"
	drawn = ".together .legend li"
)

// startWatched has two days. From the first to the second ada holds steady, bo falls by 6, and cy and #sport rise by 9 and 12.
func startWatched(t *testing.T) suite {
	d := start(t)
	d.setViews(`{all: {watch: [ada, bo, "@Cy.example", "#Sport", "@nobody"]}}`)
	rising := on(2, d.Fans("cy", 10, "sport"))
	rising[0].SourceName = "cy.example"
	d.Send(on(0, d.Fans("old", 1)), on(1, d.Fans("ada", 20), d.Fans("bo", 8), d.Fans("cy", 1)), on(2, d.Fans("ada", 20), d.Fans("bo", 2, "sport"), d.Fans("dee", 4)), rising)
	return d
}

func TestTheWatchlistPutsMoversFirstAndDrawsAnyTogether(t *testing.T) {
	d := startWatched(t)
	d.visit("section=watchlist")
	d.shows(items, "#sport,cy.example,bo,ada")
	d.shows("#items .change", "+12,+9,−6,0")
	d.says(".items header", "these 4 reached 32 accounts")
	d.shows(".unknown .name", "@nobody")
	d.shows(drawn, "#sport,cy.example,bo")

	d.click("[data-key=bo] .tick")
	d.shows(drawn, "#sport,cy.example")
	d.click("[data-key=ada] .tick")
	d.shows(drawn, "#sport,cy.example,ada")
	d.open(d.value("location.href"))
	d.shows(drawn, "#sport,cy.example,ada")
	d.is(`document.querySelectorAll("#together path.line").length`, "3")
	d.legible()

	d.click(".together nav a:last-child")
	d.shows(items, "ada,#sport,cy.example,bo")
	d.says(".items header", "no change is given")
	d.shows("#items .change", "")
	d.resize(360, 740)
	d.legible()
	d.click("[data-key=bo] .row")
	d.shows("#panel h2", "bo")
}

func TestStarsStayInTheBrowserAndTravelAsALink(t *testing.T) {
	d := startWatched(t)
	d.visit("account=dee")
	d.click("#panel .star")
	d.visit("section=watchlist&list=stars")
	d.shows(items, "dee")
	d.click("#add")
	d.press("@cy.example #SPORT, jk" + kb.Enter)
	d.shows(items, "#sport,cy.example,dee")
	d.shows(".unknown .name", "jk")
	d.click(".unknown button")
	d.shows(".unknown", "")
	d.click("[data-key=cy] .star")
	d.shows(items, "#sport,dee")

	d.is("void (navigator.clipboard.writeText = (text) => window.copied = text)", "undefined")
	d.click(".items .copy")
	shared := d.value("copied")
	d.is("localStorage.clear()", "undefined")
	d.open(shared)
	d.shows(items, "#sport,dee")
	d.click("#keep")
	d.visit("section=watchlist&list=stars")
	d.shows(items, "#sport,dee")
}

func TestAnyIDCanBeStarred(t *testing.T) {
	const id = `Lovelace, "Ada"`
	d := start(t)
	d.Send(d.Fans(id, 3))
	d.visit("")
	d.click("#seeds a")
	d.click("#panel .star")
	d.visit("section=watchlist")
	d.shows(items+", "+drawn, id+","+id)
}
