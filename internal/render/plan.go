package render

import (
	"cmp"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"io"
	"strconv"
	"text/tabwriter"

	"bellwether/pkg/engine"
)

// Plan writes a plan as a table, JSON or CSV.
func Plan(w io.Writer, format string, plan *engine.Plan) error {
	switch format {
	case "json":
		return json.NewEncoder(w).Encode(plan)
	case "csv":
		rows := seedRows(plan.Set.Seeds, true)
		rows[0] = append(rows[0], "cost")
		for i, seed := range plan.Seeds {
			rows[i+1] = append(rows[i+1], Exact(seed.Cost))
		}
		return csv.NewWriter(w).WriteAll(rows)
	}
	money := func(x float64) string { // without the error that sums of tenths leave
		x, _ = strconv.ParseFloat(strconv.FormatFloat(x, 'g', 12, 64), 64)
		return strconv.FormatFloat(x, 'f', -1, 64)
	}
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	if len(plan.Seeds) == 0 {
		fmt.Fprintf(table, "No candidate that would reach anyone costs %s or less.\n", money(plan.Budget))
		return table.Flush()
	}
	fmt.Fprintf(table, "RANK\tACCOUNT\t%10s\t%10s\n", "GAIN", "COST")
	for _, seed := range plan.Seeds {
		fmt.Fprintf(table, "%4d\t%s\t%10s\t%10s\n", seed.Rank, Printable(cmp.Or(seed.Name, seed.ID)), Figure(seed.Gain), money(seed.Cost))
	}
	fmt.Fprintf(table, "\n%10s\t%10s\t%10s\n", "BUDGET", "SPENT", "SPREAD")
	for _, point := range plan.Curve {
		fmt.Fprintf(table, "%10s\t%10s\t%10s\n", money(point.Budget), money(point.Cost), Figure(point.Spread))
	}
	fmt.Fprintf(table, "\nCosts %s of %s. %s\n%s\n", money(plan.Cost), money(plan.Budget), Summary(&plan.Set), plan.Note)
	return table.Flush()
}
