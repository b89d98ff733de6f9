package page_test

import (
	"fmt"
	"testing"

	"github.com/chromedp/chromedp/kb"

	"bellwether/pkg/step"
)

// startLong has forty seeds, of which source-0 leads.
func startLong(t *testing.T) suite {
	d := start(t)
	d.setViews("{all: {k: 40}}")
	var steps []step.Record
	for i := 39; i >= 0; i-- {
		steps = append(steps, d.Fans(fmt.Sprint("source-", i), 41-i)...)
	}
	d.Send(steps)
	return d
}

const leader = "#seeds li:first-child .name"

func TestTheListStaysWhereItIsScrolled(t *testing.T) {
	d := startLong(t)
	const place = "[seeds.scrollTop, scrollY].map(Math.round)"
	rising := 39
	for _, width := range []int64{1280, 360} {
		d.resize(width, 700)
		d.visit("")
		d.is(texts(seeds)+".length", "40")
		d.is("void (seeds.scrollTop = 100, scrollTo(0, 400))", "undefined")
		before := d.value(place)
		for range 3 {
			d.Send(d.Fans(fmt.Sprint("source-", rising), 500-10*rising))
			d.shows(leader, fmt.Sprint("source-", rising))
			// Rows that slid to their places would print over each other.
			d.is("new Promise(requestAnimationFrame).then(() => [document.getAnimations().length, "+place+"])", "0,"+before)
			rising--
		}
	}
}

func TestAPausedPageHoldsStillButForgetsAnErasedAccount(t *testing.T) {
	d := startLong(t)
	d.visit("")
	d.shows(leader, "source-0")
	d.click("#pause")
	d.shows(state, "Paused")
	d.Send(d.Fans("source-30", 200))
	d.Send([]step.Record{{Op: step.OpErase, Account: "source-0"}})
	d.is(`document.querySelector("[data-key=source-0]")`, "null")
	d.is(texts(leader)+` != "source-30"`, "true")
	d.click("#pause")
	d.shows(leader, "source-30")

	// The keyboard's row would leave the screen if the list went on moving.
	d.press("j")
	d.shows(state, "Paused")
	d.Send(d.Fans("source-31", 400))
	d.press("/source-31")
	d.shows("#matches .badge", "rank 1")
	d.press(kb.Escape)
	d.shows(leader+", #seeds :focus .name", "source-30")
	d.press(kb.Escape)
	d.shows(leader, "source-31")
	d.shows(state, "Live")
}

func TestAPhoneShowsThatAListScrollsAndHasRoomForAFinger(t *testing.T) {
	d := startLong(t)
	d.resize(360, 740)
	d.visit("")
	d.is("[seeds.scrollHeight > seeds.clientHeight, getComputedStyle(seeds).backgroundAttachment]", "true,local, local, scroll, scroll")
	d.is(`(state.firstChild.textContent = "No new steps for 15 minutes", theme.offsetTop == pause.offsetTop)`, "true")
	d.click("#seeds a")
	d.is(`((box) => [box.width, box.height])(document.querySelector("[aria-label=Close]").getBoundingClientRect())`, "44,44")
}
