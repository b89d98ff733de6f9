package page_test

import (
	_ "embed"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/chromedp/kb"

	"bellwether/internal/seeder/api/apitest"
	"bellwether/pkg/step"
)

// These scripts return the texts that are hard to read.
var (
	//go:embed testdata/contrast.js
	lowContrast string
	//go:embed testdata/overrun.js
	overrun string
)

// legible checks what is shown, in both themes.
func (b *tab) legible() {
	b.t.Helper()
	b.is(overrun, "")
	b.is(lowContrast, "")
}

// startCrowded has twelve seeds with long and wide names, who share their resharers.
func startCrowded(t *testing.T) (d suite, leader string) {
	d = start(t)
	d.setViews("{all: {k: 12}}")
	names := []string{strings.Repeat("微博热搜", 6), strings.Repeat("👩‍👩‍👧🎉", 8), strings.Repeat("W", 40), "did:plc:z72i7hdynmk6r22z27h6tvur"}
	var steps []step.Record
	for i := range 12 {
		source := fmt.Sprint(names[i%4], i)
		steps = append(steps, d.Fans(source, 24-i)...)
		for _, name := range names {
			steps = append(steps, d.Step(source, fmt.Sprint(name, "a", i%3)), d.Step(source, name+"b"))
		}
	}
	d.Send(steps)
	return d, d.Send(d.Fans(names[1]+"1", 10)).Seeds[0].ID
}

func TestLabelsFitAndStandOut(t *testing.T) {
	d, _ := startCrowded(t)
	for _, size := range [][2]int64{{1280, 800}, {360, 740}} {
		d.resize(size[0], size[1])
		d.visit("")
		d.says("#ranks", "…")
		d.legible()
		d.click("#seeds a")
		d.says("#panel .node", "…")
		d.legible()
	}
	d.resize(1280, 800)
	d.StopIngest()
	d.shows(state, "Stale")
	d.legible()
	d.StopSeeder()
	d.shows(state, "Disconnected")
	d.legible()
}

func TestTheKeyboardKeepsItsPlace(t *testing.T) {
	d, leader := startCrowded(t)
	const focused = "document.activeElement.querySelector('.name')?.textContent"
	d.resize(1280, 600)
	d.visit("")
	d.says(seeds, leader)
	d.press("j" + kb.Enter)
	d.says("#panel", "Overlaps")
	d.press(kb.PageDown)
	d.is("panel.scrollTop > 0", "true")
	d.press(kb.Escape)
	d.is(focused, leader)
	d.press("/x" + kb.Escape)
	d.is(focused, leader)

	d.resize(360, 640)
	for range 11 {
		d.press("j")
		d.is("document.activeElement.getBoundingClientRect().bottom <= time.getBoundingClientRect().top", "true")
	}
	d.is("(scrollTo(0, 900), scrollY)", "900")
	last := d.value(focused)
	d.press(kb.Enter)
	d.is("panel.offsetWidth", "360")
	for range 4 {
		d.press(kb.Tab)
		d.is("panel.contains(document.activeElement) || document.activeElement === document.body", "true")
	}
	d.click("#panel [aria-label=Close]")
	d.is(focused, last)
	d.is("scrollY", "900")
}

func TestALongListComesAHundredAtATime(t *testing.T) {
	d := start(t)
	d.setViews("{all: {k: 150}}")
	var steps []step.Record
	for i := range 150 {
		steps = append(steps, d.Fans(fmt.Sprint("source-", i), 1)...)
	}
	d.Send(steps)
	d.visit("")
	d.is(texts(seeds)+".length", "100")
	d.click("#seeds .more")
	d.is(texts(seeds)+".length", "150")
	d.shows("#seeds .more", "")
}

func TestShortenedLabelsTellAccountsApart(t *testing.T) {
	d := start(t)
	d.setViews("{all: {k: 7}}")
	var steps []step.Record
	for _, name := range []string{
		"azure-crane.accounts.social.example", "azure-curlew.accounts.social.example",
		"the-official-account-of-the-north.accounts.social.example", "the-official-account-of-the-south.accounts.social.example",
		"1234567890123456789012345678901", "1234567890123456789012345678902",
	} {
		steps = slices.Concat(steps, []step.Record{d.Step("ada", name)}, d.Fans(name, 3))
	}
	for i := range steps {
		steps[i].Cascade = "kites"
	}
	apitest.Keep(d.Send(steps))
	d.Send(d.Fans("ada", 1))
	d.resize(360, 740)
	for fragment, labels := range map[string]string{"": "#ranks .series text", "post=kites": ".branch text:first-of-type", "account=ada": ".node.first text"} {
		d.visit(fragment)
		d.is(fmt.Sprintf(`new Set(%s.filter((text) => text.includes("…"))).size`, texts(labels)), "6")
		d.says(labels, "azure-cr")
		d.says(labels, "azure-cu")
	}
}
