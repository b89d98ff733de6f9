package render

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"

	"bellwether/internal/sheet"
	"bellwether/pkg/engine"
)

type trendList struct {
	name  string
	items []engine.Trend
}

func trendLists(t *engine.Trends) []trendList {
	return []trendList{
		{"post", t.Posts}, {"tag", t.Tags}, {"rising post", t.Rising.Posts}, {"rising tag", t.Rising.Tags}, {"rising account", t.Rising.Accounts},
	}
}

// trendRows has a row for each item, with its three first carriers.
func trendRows(t *engine.Trends) [][]string {
	rows := [][]string{{"list", "rank", "id", "name", "audience", "expected", "growth", "carrier_1", "carrier_2", "carrier_3"}}
	for _, list := range trendLists(t) {
		for i, item := range list.items {
			var carriers [3]string
			for j := range min(len(carriers), len(item.Carriers)) {
				carriers[j] = sheet.Escape(item.Carriers[j].ID)
			}
			rows = append(rows, append([]string{
				list.name, strconv.Itoa(i + 1), sheet.Escape(item.ID), sheet.Escape(item.Name),
				strconv.Itoa(item.Audience), Exact(item.Expected), Exact(item.Growth),
			}, carriers[:]...))
		}
	}
	return rows
}

func trendTables(w io.Writer, t *engine.Trends) error {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	if len(t.Posts)+len(t.Tags) == 0 {
		fmt.Fprint(table, "No post or tag has two resharers. A post is a step's cascade, and tags are its tags.\n\n")
	}
	for _, list := range trendLists(t) {
		if len(list.items) == 0 {
			continue
		}
		fmt.Fprintf(table, "%s\tEXPECTED\tAUDIENCE\tGROWTH\tRESHARERS\t%s\n", strings.ToUpper(list.name), carriersHeading(list.items))
		for _, item := range list.items {
			var carriers []string
			for _, c := range item.Carriers[:min(3, len(item.Carriers))] {
				carriers = append(carriers, fmt.Sprintf("%s (%d)", Printable(cmp.Or(c.Name, c.ID)), c.Reach))
			}
			fmt.Fprintf(table, "%s\t%8s\t%8d\t%5.1f×\t%s\t%s\n", Printable(cmp.Or(item.Name, item.ID)),
				Figure(item.Expected), item.Audience, item.Growth, sparkline(item.Counts), strings.Join(carriers, ", "))
		}
		fmt.Fprintln(table)
	}
	if !t.AsOf.IsZero() {
		fmt.Fprintf(table, "As of %s. Expected is the accounts forecast for the next %v, and audience those of the last half-life.\n"+
			"Growth sets the last %v against what is usual. The resharers run from %s.\n"+
			"Carriers are counted over the last half-life or, with an audience under 50, over the whole horizon.\n",
			t.AsOf.Format(time.RFC3339), t.Ahead.Rough(), t.History.Step.Times(4).Rough(), t.History.From.Format(time.RFC3339))
	}
	return table.Flush()
}

func carriersHeading(items []engine.Trend) string {
	if slices.ContainsFunc(items, func(t engine.Trend) bool { return len(t.Carriers) > 0 }) {
		return "CARRIERS"
	}
	return ""
}

func sparkline(counts []int) string {
	bars, most := []rune("·▁▂▃▄▅▆▇█"), max(1, slices.Max(counts))
	var line strings.Builder
	for _, n := range counts {
		line.WriteRune(bars[(n*(len(bars)-1)+most-1)/most])
	}
	return line.String()
}
