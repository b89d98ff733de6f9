package render

import (
	"fmt"
	"io"
	"math"
	"strings"

	"bellwether/internal/analysis/activity"
	"bellwether/internal/analysis/post"
	"bellwether/internal/formats/input"
	"bellwether/internal/question"
)

// explanationForm's rows are the accounts that one reaches most.
func explanationForm(x question.Explanation) form {
	table := func(w io.Writer) {
		switch name := called(x.ID, x.Name); {
		case x.Rank > 0:
			fmt.Fprintf(w, "%s is seed %d, with a gain of %s.\n", name, x.Rank, Figure(x.Gain))
		case x.Excluded:
			fmt.Fprintf(w, "%s is not a seed, as the view excludes it. It would gain %s.\n", name, Figure(x.Gain))
		default:
			fmt.Fprintf(w, "%s is not a seed. It would gain %s, which is %s short of the last.\n", name, Figure(x.Gain), Figure(x.Shortfall))
		}
		for _, part := range x.Parts {
			fmt.Fprintf(w, "  %s\t%10s\n", part.Name, Figure(part.Gain))
		}
		fmt.Fprintf(w, "\nResharers\t%d within the horizon, %d in the last half-life  %s\n", x.Support.Resharers, x.Audience, sparkline(x.History.Counts))
		if ring := x.Support.Ring; ring != nil && *ring > 0 {
			fmt.Fprintf(w, "In a ring\t%.0f%% of them\n", 100**ring)
		}
		line(w, "Shares with", len(x.Overlaps), func(i int) string { return called(x.Overlaps[i].ID, x.Overlaps[i].Name) })
		line(w, "Reaches most", len(x.Reaches), func(i int) string { return called(x.Reaches[i].ID, x.Reaches[i].Name) })
		line(w, "Tags", len(x.Tags), func(i int) string {
			return fmt.Sprintf("%s (%d)", called(x.Tags[i].ID, x.Tags[i].Name), x.Tags[i].Audience)
		})
		for _, p := range x.Posts {
			fmt.Fprintf(w, "Post\t%s (%d)%s\n", Printable(p.ID), p.Audience, excerpt(p.Text))
		}
		fmt.Fprintln(w)
	}
	return form{table, []string{"id", "name", "reach"}, func(row func(...any) bool) {
		for _, r := range x.Reaches {
			row(r.ID, r.Name, r.Reach)
		}
	}}
}

// line writes the first few of n items after a label, if there are any.
func line(w io.Writer, label string, n int, item func(int) string) {
	var items []string
	for i := range min(n, accountsShown) {
		items = append(items, item(i))
	}
	if n > 0 {
		fmt.Fprintf(w, "%s\t%s\n", label, strings.Join(items, ", "))
	}
}

// excerpt is the start of a post's text, to end a line with.
func excerpt(text string) string {
	const most = 60
	runes := []rune(strings.Join(strings.Fields(text), " "))
	if len(runes) > most {
		runes = append(runes[:most], '…')
	}
	return wholeText(string(runes))
}

// wholeText is all of a post's text, to end a line with.
func wholeText(text string) string {
	return strings.TrimRight("  "+Printable(strings.Join(strings.Fields(text), " ")), " ")
}

// storyForm's rows are the nodes of the post's tree.
func storyForm(s *post.Story) form {
	table := func(w io.Writer) {
		fmt.Fprintf(w, "Post\t%s%s\nAuthor\t%s\n", Printable(s.ID), wholeText(s.Text), called(s.Author, s.AuthorName))
		fmt.Fprintf(w, "Resharers\t%s, from %s to %s  %s\n", input.Commas(s.Resharers), clock(s.FirstAt), clock(s.LastAt), sparkline(s.Counts))
		fmt.Fprintf(w, "Depth\t%s from the author\n", input.Plural(s.Depth, "hop"))
		if s.Expected != nil {
			fmt.Fprintf(w, "Expected\t%s in the next %s (%s)\n", input.Plural(int(math.Round(*s.Expected)), "account"), Span(s.Ahead), likely(s.Range))
		}
		line(w, "First", len(s.First), func(i int) string { return called(s.First[i].ID, s.First[i].Name) })
		line(w, "Carriers", len(s.Carriers), func(i int) string {
			return fmt.Sprintf("%s (%d)", called(s.Carriers[i].ID, s.Carriers[i].Name), s.Carriers[i].Reach)
		})
		line(w, "Communities", len(s.Communities), func(i int) string { return fmt.Sprintf("%d (%d)", s.Communities[i].ID, s.Communities[i].Resharers) })
		line(w, "Rings", len(s.Rings), func(i int) string {
			return fmt.Sprintf("%d (%d of its %d)", s.Rings[i].Ring, s.Rings[i].Resharers, s.Rings[i].Size)
		})
		fmt.Fprintln(w)
	}
	return form{table, []string{"node", "parent", "id", "name", "at", "accounts", "below", "depth"}, func(row func(...any) bool) {
		for i, n := range s.Tree {
			row(i, n.Parent, n.ID, n.Name, n.At, n.Accounts, n.Below, n.Depth)
		}
	}}
}

func activityForm(a *activity.Activity) form {
	before := func(n int) any { // a figure of a period that is partly lost would show growth where there was none
		if a.Before.Partial {
			return ""
		}
		return n
	}
	table := func(w io.Writer) {
		fmt.Fprintln(w, "ACCOUNT OR TAG\t   REACH\t  BEFORE\tRESHARERS\t  BEFORE\tOVER TIME")
		for _, item := range a.Items {
			name := called(item.ID, item.Name)
			if item.Kind == "tag" {
				name = "#" + name
			}
			fmt.Fprintf(w, "%s\t%8d\t%8v\t%9d\t%8v\t%s\n", name, item.Reach, before(item.Before.Reach), item.Resharers, before(item.Before.Resharers), sparkline(item.Counts))
		}
		fmt.Fprintf(w, "\nFrom %s to %s: %s among %s. Together, these reached %d.\n",
			clock(a.From), clock(a.To), input.Plural(a.Steps, "step"), input.Plural(a.Accounts, "account"), a.Together)
		switch {
		case a.Partial && !a.HeldFrom.IsZero():
			fmt.Fprintf(w, "The steps begin at %s, so this is only a part of the period.\n", clock(a.HeldFrom))
		case a.Before.Partial:
			fmt.Fprintln(w, "The steps do not cover the period before.")
		default:
			fmt.Fprintf(w, "The equal period before had %s among %s.\n", input.Plural(a.Before.Steps, "step"), input.Plural(a.Before.Accounts, "account"))
		}
	}
	return form{table, []string{"kind", "id", "name", "reach", "resharers", "reach_before", "resharers_before"}, func(row func(...any) bool) {
		for _, item := range a.Items {
			row(item.Kind, item.ID, item.Name, item.Reach, item.Resharers, before(item.Before.Reach), before(item.Before.Resharers))
		}
	}}
}
