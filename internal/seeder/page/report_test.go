package page_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/chromedp/kb"

	"bellwether/pkg/step"
)

// openReport downloads the report of the period shown, and opens it as a file.
func (d suite) openReport() {
	d.t.Helper()
	path := filepath.Join(d.t.TempDir(), "report.html")
	if err := os.WriteFile(path, d.download("#report", "report-all-*-to-2025-03-05T1200.html"), 0o600); err != nil {
		d.t.Fatal(err)
	}
	d.open("file://" + path)
}

func TestAReportStandsAlone(t *testing.T) {
	const script = "</script><script>document.title='run'</script>"
	d := start(t)
	d.Send(d.ring("client", 40, members...))
	d.Send(on(2, d.post(script, "big", 400, markup)))
	d.Send(on(3, d.post("gone", "erased", 50)))
	d.Send(on(5, d.post("bo", "bigger", 900, "sport"), d.post("cy", "large", 800), d.post("dee", "fair", 700)))
	d.Send([]step.Record{{Op: step.OpErase, Account: "gone"}})
	d.visit("range=7d")
	d.says(seeds, "bo")
	d.openReport()
	before := len(d.requested())
	d.open(d.value("location.href"))

	d.says(".days tbody tr:first-child", "client")
	d.is(texts(".days tbody td:nth-child(2) .name")+".slice(-3)", "client,"+script+",bo") // as from a file: the day of the erased account has no set
	d.shows(".tile:first-child strong", "3,160 ")
	d.shows(".leaders .name", "bo,cy,dee,"+script+",client")
	d.says(".seeds", "The forecast at the end")
	d.is(texts(".posts .value")+".slice(0, 3)", "900,800,700")
	d.shows(".tags .who", "#sport,#"+markup)
	d.shows(".ring h2", "5 accounts")
	d.says(".how", "Spread is the number of different accounts")
	d.is("[document.title, document.images.length, /gone|erased/.test(data.textContent)]", "Bellwether report: all,1,false")
	for _, address := range d.requested()[before:] {
		if strings.HasPrefix(address, "http") {
			t.Errorf("the report asked for %s", address)
		}
	}
	d.legible()
	d.resize(360, 740)
	d.legible()

	d.click(".posts .row")
	d.says("#panel .verdict", "900 accounts have reshared it")
	d.legible()
	d.press(kb.Escape)
	d.click(".ring [data-key='Posts that show it'] .row")
	d.says("#panel .boost", "A ring of 5 accounts")
	d.click("#panel [aria-label=Close]")
	d.shows("#panel", "")
}

func TestAReportSetsItsPeriodBesideTheOneBefore(t *testing.T) {
	d := start(t)
	d.setViews("{all: {ignore: bot}}")
	d.Send(on(2, d.Fans("cy", 1)))
	d.Send(on(4, d.Fans("ada", 30), d.Fans("bo", 10)))
	d.Send(on(5, d.Fans("ada", 20), d.Fans("bo", 40)))
	d.visit("range=24h")
	d.says(seeds, "bo")
	d.openReport()
	d.shows(".tile:first-child strong", "60 +50%")
	d.shows(".rose .row", "bo10 → 40")
	d.shows(".fell .row", "ada30 → 20")
	d.says(".about", "This view ignores 1 account")
}

func TestThreePressesSaveOneReportOfThePeriodAskedFor(t *testing.T) {
	d := startDays(t)
	d.visit("as_of=2025-03-03&range=7d")
	d.shows(seeds, "bo,ada")
	d.is(`void report.addEventListener("click", () => setTimeout(() => (report.click(), report.click())), { once: true })`, "undefined")
	d.download("#report", "report-all-7d-to-2025-03-03T0000.html")
	d.is("report.ariaBusy", "null")
	asked := slices.DeleteFunc(slices.Clone(d.requested()), func(address string) bool { return !strings.Contains(address, "/v1/report") })
	if len(asked) != 1 || !strings.HasSuffix(asked[0], "from=2025-02-24T00%3A00%3A00.000Z&to=2025-03-03T00%3A00%3A00.000Z") {
		t.Errorf("the page asked for %q", asked)
	}
}
