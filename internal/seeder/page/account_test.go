package page_test

import (
	"bytes"
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/chromedp/chromedp/kb"
	"github.com/xuri/excelize/v2"

	"bellwether/pkg/step"
)

func TestThePanelAgreesWithTheListWhileStepsArrive(t *testing.T) {
	d := start(t)
	d.Send(d.Fans("ada", 12), d.Fans("bo", 9), d.Fans("cy", 6), d.Fans("dee", 4))
	d.visit("account=dee")
	d.says(".verdict", "Not a seed")
	d.is(`(window.seen = new Set(), window.wrong = [], new MutationObserver(() => {
		const row = document.querySelector("#seeds [aria-current]"), said = document.querySelector(".verdict").textContent;
		const listed = row ? "Rank " + row.querySelector(".rank").textContent : "Not a seed";
		seen.add(said);
		if (!said.startsWith(listed) || row && !said.includes("adds " + row.querySelector(".gain").textContent)) wrong.push(said);
	}).observe(document.body, {subtree: true, childList: true, characterData: true}))`, "undefined")
	for round := range 8 {
		d.Send(d.Fans("dee", 4), d.Fans([]string{"ada", "bo", "cy"}[round%3], 2))
		d.is("new Promise(requestAnimationFrame).then(() => wrong)", "")
	}
	d.says(".verdict", "Rank 1")
	d.is("[wrong.length, seen.size > 2]", "0,true")
}

func TestThePanelSaysWhyAnAccountIsNoSeed(t *testing.T) {
	d := start(t)
	d.setViews("{one: {k: 1}, pins: {k: 2, pin: [cy, bo]}, typo: {pin: nobody}, picky: {exclude: ada}}")
	twins := append(d.Fans("ada", 6), d.Fans("bo", 6)...)
	for i := range twins {
		twins[i].TargetTime = twins[0].TargetTime
	}
	d.Send(twins, d.Fans("cy", 2))
	for fragment, reason := range map[string]string{
		"view=one&account=bo":      "It ties with ada for the last place",
		"view=one&account=cy":      "short.",
		"view=one&account=zed":     "No recent step of this view mentions it",
		"view=pins&account=ada":    "Pinned accounts fill every place",
		"view=pins&account=bo":     "Rank 2, pinned by this view",
		"view=typo&account=nobody": "Not a seed. No recent step",
		"view=picky&account=ada":   "This view excludes it",
	} {
		d.visit(fragment)
		d.says(".verdict", reason)
	}
	d.visit("view=typo")
	d.shows(".seeds .unknown .name", "nobody")
	d.shows(seeds, "ada,bo,cy")
}

func TestALinkMayNameAnAccountByItsHandle(t *testing.T) {
	d := start(t)
	d.Send(on(1, d.Fans("17", 5), []step.Record{{Op: step.OpName, Account: "17", Name: "Ada.example"}}))
	d.Send(on(2, d.Fans("bo", 1)))
	for _, fragment := range []string{"account=ada.example", "account=@Ada.example&as_of=2025-03-01T13:00:00Z"} {
		d.visit(fragment)
		d.says(".verdict", "Rank 1")
		d.shows("#panel .id", "17")
	}
}

func TestAnOpenSearchForgetsAnErasedAccount(t *testing.T) {
	d := start(t)
	d.Send(d.Fans("ada", 5), d.Fans("adam", 3))
	d.visit("")
	d.shows(seeds, "ada,adam")
	d.press("/ada")
	d.shows("#matches .name", "ada,adam")
	d.Send([]step.Record{{Op: step.OpErase, Account: "adam"}})
	d.shows("#matches .name", "ada")
}

func TestTheGraphHasATrueCaptionAndAKey(t *testing.T) {
	d := start(t)
	var steps []step.Record
	for i := range 30 {
		near, far := fmt.Sprint("near-", i), fmt.Sprint("far-", i)
		steps = append(steps, d.Step("ada", near), d.Step("bo", near), d.Step(near, far), d.Step("cy", far))
	}
	d.Send(steps)
	d.visit("account=ada")
	const graph = "#panel [data-key=Neighbourhood] "
	d.says(graph+".legend", "Reshares it")
	drawn, _ := strconv.Atoi(d.value(`document.querySelectorAll(".node").length`))
	d.shows(graph+"header p", fmt.Sprint(drawn, " accounts on its strongest paths"))
}

func TestDurationsAreInWords(t *testing.T) {
	d := start(t)
	d.visit("")
	d.is(`import("./static/format.js").then((f) => ["14062935s", "5190h", "3d", "1h", "24h", "36h", "90m", "150m", "10s", "1.5s", "500ms"].map(f.within).join("; ").replaceAll("in the next ", ""))`,
		"163 days; 216 days; 3 days; hour; day; 36 hours; 90 minutes; 2.5 hours; 10 seconds; 2 seconds; second")
}

func TestASeedSinceDatesFromItsReturn(t *testing.T) {
	d := start(t)
	d.setViews("{all: {k: 1}}")
	d.visit("account=ada")
	for day, leader := range []string{"ada", "bo", "ada"} {
		d.Send(on(day+1, d.Fans(leader, 5<<(2*day))))
		d.shows(seeds, leader)
	}
	d.says(".verdict", "a seed in every set since 3 Mar 2025, 12:00")
}

func TestSearchFindsAnyAccountHoweverItIsTyped(t *testing.T) {
	d := start(t)
	d.Send(d.Fans("ada", 3), []step.Record{d.Step("ada", "NASA")})
	for _, typed := range []string{"nasa", "@NASA", " Nas"} {
		d.visit("")
		d.shows(seeds, "ada")
		d.press("/" + typed + kb.Enter)
		d.shows("#panel h2", "NASA")
	}
}

func TestNoCellOfTheCSVRunsAsAFormula(t *testing.T) {
	d := start(t)
	d.Send(d.Fans("semi;=2+2", 3))
	d.visit("")
	if text := string(d.download("#csv", "seeds-all.csv")); !strings.Contains(text, "2+2") || strings.Contains(text, ";=") {
		t.Errorf("the download is %q", text)
	}
}

func TestTheWorkbookKeepsIDsAsText(t *testing.T) {
	d := start(t)
	d.Send(d.Fans("1234567890123456789", 9), d.Fans("zoë", 4))
	d.visit("")
	d.says(seeds, "zoë")
	d.shows("#xlsx", "Workbook for spreadsheets")
	book, err := excelize.OpenReader(bytes.NewReader(d.download("#xlsx", "seeds-all.xlsx")))
	if err != nil {
		t.Fatal(err)
	}
	for cell, want := range map[string]string{"B2": "1234567890123456789", "B3": "zoë"} {
		got, _ := book.GetCellValue("Seeds", cell)
		if kind, _ := book.GetCellType("Seeds", cell); got != want || kind != excelize.CellTypeSharedString && kind != excelize.CellTypeInlineString {
			t.Errorf("%s is %q, of type %d; want the text %q", cell, got, kind, want)
		}
	}
}
