package render

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"bellwether/pkg/engine"
)

const carriersShown = 3

type trendList struct {
	name  string
	items []engine.Trend
}

func trendsForm(t *engine.Trends) form {
	lists := []trendList{
		{"post", t.Posts}, {"tag", t.Tags}, {"rising post", t.Rising.Posts}, {"rising tag", t.Rising.Tags}, {"rising account", t.Rising.Accounts},
	}
	table := func(w io.Writer) {
		if len(t.Posts)+len(t.Tags) == 0 {
			fmt.Fprint(w, "No post or tag has two resharers. A post is a step's cascade, and tags are its tags.\n\n")
		}
		for _, list := range lists {
			list.write(w)
		}
		if !t.AsOf.IsZero() {
			fmt.Fprintf(w, "Expected is the accounts forecast for the next %s, and audience those of the last half-life.\n"+
				"Latest is those of the last %s, and growth sets that against what is usual. Surprise is how far beyond chance it is.\n"+
				"The resharers run from %s. A tag's carriers are of the last half-life or, with an audience under 50, of the whole horizon.\n",
				Span(t.Ahead), Span(t.Window), clock(t.History.From))
		}
	}
	header := []string{"list", "rank", "id", "name", "audience", "expected", "growth", "carrier_1", "carrier_2", "carrier_3", "latest", "new", "surprise", "text"}
	return form{table, header, func(row func(...any) bool) {
		for _, list := range lists {
			for i, x := range list.items {
				c := slices.Concat(x.Carriers, make([]engine.Carrier, carriersShown))
				row(list.name, i+1, x.ID, x.Name, x.Audience, x.Expected, x.Growth, c[0].ID, c[1].ID, c[2].ID, x.Latest, x.New, x.Surprise, x.Text)
			}
		}
	}}
}

// write starts each row with the figure that orders the list.
func (l trendList) write(w io.Writer) {
	if len(l.items) == 0 {
		return
	}
	rising := strings.HasPrefix(l.name, "rising")
	headings := "EXPECTED\tAUDIENCE"
	if rising {
		headings = "SURPRISE\t  LATEST"
	}
	headings += "\tGROWTH\tRESHARERS"
	if slices.ContainsFunc(l.items, func(t engine.Trend) bool { return len(t.Carriers) > 0 }) {
		headings += "\tCARRIERS"
	}
	fmt.Fprintf(w, "%s\t%s\n", strings.ToUpper(l.name), headings)
	for _, item := range l.items {
		order, count, growth := item.Expected, item.Audience, fmt.Sprintf("%.1f×", item.Growth)
		if rising {
			order, count = item.Surprise, item.Latest
		}
		if item.New {
			growth = "new"
		}
		fmt.Fprintf(w, "%s\t%8s\t%8d\t%6s\t%s", called(item.ID, item.Name), Figure(order), count, growth, sparkline(item.Counts))
		for i, c := range item.Carriers[:min(carriersShown, len(item.Carriers))] {
			fmt.Fprintf(w, "%s%s (%d)", []string{"\t", ", "}[min(i, 1)], called(c.ID, c.Name), c.Reach)
		}
		fmt.Fprintln(w, excerpt(item.Text))
	}
	fmt.Fprintln(w)
}

func sparkline(counts []int) string {
	bars, most := []rune("·▁▂▃▄▅▆▇█"), slices.Max(append([]int{1}, counts...))
	var line strings.Builder
	for _, n := range counts {
		line.WriteRune(bars[(n*(len(bars)-1)+most-1)/most])
	}
	return line.String()
}
