package render

import (
	"encoding/csv"
	"fmt"
	"io"
	"strconv"
	"text/tabwriter"

	"bellwether/internal/analysis/communities"
	"bellwether/internal/formats/input"
	"bellwether/internal/sheet"
)

// Communities writes the largest communities, and says what the seeds miss.
func Communities(w io.Writer, r *communities.Report) error {
	table, names := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0), handles(r.Names)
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
	return table.Flush()
}

// CommunitiesCSV writes a row for every account.
func CommunitiesCSV(w io.Writer, p *communities.Partition) error {
	out := csv.NewWriter(w)
	_ = out.Write([]string{"id", "name", "community", "camp", "resharers"}) // an error stays until it is asked for
	for n := range p.Accounts {
		_ = out.Write([]string{sheet.Escape(n.ID), sheet.Escape(n.Name), strconv.Itoa(n.Community), strconv.Itoa(n.Camp), strconv.Itoa(n.Resharers)})
	}
	out.Flush()
	return out.Error()
}
