package render

import (
	"fmt"
	"io"
	"strconv"

	"bellwether/pkg/engine"
)

func planForm(plan *engine.Plan) form {
	table := func(w io.Writer) {
		if len(plan.Seeds) == 0 {
			fmt.Fprintf(w, "No candidate that would reach anyone costs %s or less.\n", money(plan.Budget))
			return
		}
		fmt.Fprintf(w, "RANK\tACCOUNT\t%10s\t%10s\n", "GAIN", "COST")
		for _, seed := range plan.Seeds {
			fmt.Fprintf(w, "%4d\t%s\t%10s\t%10s\n", seed.Rank, called(seed.ID, seed.Name), Figure(seed.Gain), money(seed.Cost))
		}
		fmt.Fprintf(w, "\n%10s\t%10s\t%10s\n", "BUDGET", "SPENT", "SPREAD")
		for _, point := range plan.Curve {
			fmt.Fprintf(w, "%10s\t%10s\t%10s\n", money(point.Budget), money(point.Cost), Figure(point.Spread))
		}
		fmt.Fprintf(w, "\nCosts %s of %s. %s\n%s\n", money(plan.Cost), money(plan.Budget), Summary(&plan.Set), plan.Note)
	}
	return form{table, []string{"rank", "id", "gain", "name", "cost"}, func(row func(...any) bool) {
		for _, seed := range plan.Seeds {
			row(seed.Rank, seed.ID, seed.Gain, seed.Name, seed.Cost)
		}
	}}
}

// money writes a cost without the error that sums of tenths leave.
func money(x float64) string {
	x, _ = strconv.ParseFloat(strconv.FormatFloat(x, 'g', 12, 64), 64)
	return strconv.FormatFloat(x, 'f', -1, 64)
}
