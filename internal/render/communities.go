package render

import (
	"fmt"
	"io"

	"bellwether/internal/analysis/communities"
	"bellwether/internal/formats/input"
	"bellwether/internal/question"
)

// communitiesForm has a row for every account.
func communitiesForm(c question.Coverage) form {
	return form{func(w io.Writer) { communitiesTable(w, c.Report) }, []string{"id", "name", "community", "camp", "resharers"}, func(row func(...any) bool) {
		c.Members(func(n communities.Node) bool { return row(n.ID, n.Name, n.Community, n.Camp, n.Resharers) })
	}}
}

// communitiesTable writes the largest communities, and says what the seeds miss.
func communitiesTable(table io.Writer, r *communities.Report) {
	names := handles(r.Names)
	fmt.Fprintln(table, "COMMUNITY\tCAMP\tACCOUNTS\tSEEDS\tCOVERED\tMOST RESHARED")
	for _, c := range r.Communities {
		fmt.Fprintf(table, "%9d\t%4d\t%8d\t%5d\t%6.0f%%\t%s\n", c.ID, c.Camp, c.Size, len(c.Seeds), 100*c.Covered, names.list(c.Leaders))
	}
	fmt.Fprintf(table, "\nThe largest %d of %d, among %s; modularity %.2f. Covered accounts are seeds or have reshared one.\n",
		len(r.Communities), r.Count, input.Plural(r.Accounts, "account"), r.Modularity)
	if len(r.Camps) > 1 {
		fmt.Fprintf(table, "They fall into %d camps that seldom reshare each other:\n", len(r.Camps))
		for _, camp := range r.Camps {
			fmt.Fprintf(table, "  camp %d has %.0f%% of the accounts and %s\n", camp.ID, 100*float64(camp.Size)/float64(r.Accounts), input.Plural(camp.Seeds, "seed"))
		}
	}
	if r.Missed > 0 {
		missed := r.Communities[r.Missed-1]
		fmt.Fprintf(table, "The largest with no seed is community %d.", missed.ID)
		if best := missed.Best; best != nil {
			fmt.Fprintf(table, " Its best account is %s, which would cover %d more of its %d.", names.show(best.ID), best.Adds, missed.Size)
		}
		fmt.Fprintln(table)
	}
}
