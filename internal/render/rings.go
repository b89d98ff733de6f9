package render

import (
	"fmt"
	"io"
	"iter"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"bellwether/internal/analysis/rings"
	"bellwether/internal/formats/input"
	"bellwether/internal/question"
)

// A terminal shows so many rings, and so many accounts of each.
const (
	ringsShown    = 20
	accountsShown = 8
)

// handles gives the handle of each id that has one.
type handles map[string]string

func (h handles) show(id string) string { return called(id, h[id]) }

func (h handles) list(ids []string) string {
	var shown []string
	for _, id := range ids[:min(accountsShown, len(ids))] {
		shown = append(shown, h.show(id))
	}
	if more := len(ids) - len(shown); more > 0 {
		return fmt.Sprintf("%s and %d more", strings.Join(shown, ", "), more)
	}
	return strings.Join(shown, ", ")
}

// ringsForm has a row for each member of a ring, and for each account that one boosts.
func ringsForm(r *rings.Report) form {
	return form{func(w io.Writer) { ringsTable(w, r) }, []string{"ring", "role", "id", "name"}, func(row func(...any) bool) {
		for i, ring := range r.Rings {
			for _, id := range ring.Accounts {
				row(i+1, "member", id, r.Names[id])
			}
			for _, id := range ring.Boosts {
				row(i+1, "boosted", id, r.Names[id])
			}
		}
	}}
}

// ringsTable writes the largest rings, each with its evidence.
func ringsTable(out io.Writer, r *rings.Report) {
	names := handles(r.Names)
	for i, ring := range r.Rings[:min(ringsShown, len(r.Rings))] {
		fmt.Fprintf(out, "Ring %d: %s reshared %s together, %.0f times as often as chance.\n",
			i+1, input.Plural(len(ring.Accounts), "account"), input.Plural(ring.SharedPosts, "post"), ring.TimesChance)
		fmt.Fprintf(out, "  accounts  %s\n", names.list(ring.Accounts))
		for j, id := range ring.Boosts {
			fmt.Fprintf(out, "  boosts    %s, of whose resharers %.0f%% are in a ring\n", names.show(id), 100*ring.Support[j])
		}
		for _, post := range ring.Posts {
			fmt.Fprintf(out, "  post      %s  %s in %.0f s  %s%s\n", clock(post.Time),
				input.Plural(post.Accounts, "account"), post.Seconds, strings.TrimSpace(Printable(post.ID)+" from "+names.show(post.Source)), excerpt(post.Text))
		}
		fmt.Fprintln(out)
	}
	if len(r.Rings) == 0 {
		fmt.Fprintf(out, "No ring among %s, with a window of %v.\n", input.Plural(r.Resharers, "resharer"), r.Window)
	} else {
		fmt.Fprintf(out, "Coordinated: %d of %s, in %s, with a window of %v.\n"+
			"--format csv lists them all, and --format ignore gives the line that stops their reshares from counting in a view.\n",
			r.Coordinated, input.Plural(r.Resharers, "resharer"), input.Plural(len(r.Rings), "ring"), r.Window)
	}
}

// ignoreList writes the YAML key of a view that ignores the rings' members, as well as those it already does.
func ignoreList(w io.Writer, r question.Rings) error {
	var view struct {
		Ignore []string `yaml:"ignore,flow"`
	}
	view.Ignore = slices.Clone(r.Ignored)
	for _, ring := range r.Rings {
		view.Ignore = append(view.Ignore, ring.Accounts...)
	}
	return yaml.NewEncoder(w).Encode(view)
}

// pairsForm writes pairs as they come, since there can be very many.
func pairsForm(pairs iter.Seq[rings.Pair]) form {
	table := func(w io.Writer) {
		fmt.Fprintln(w, "POSTS  ACCOUNTS")
		pairs(func(p rings.Pair) bool {
			_, err := fmt.Fprintf(w, "%5d  %s  %s\n", p.Posts, Printable(p.A), Printable(p.B))
			return err == nil
		})
	}
	return form{table, []string{"a", "b", "posts"}, func(row func(...any) bool) {
		pairs(func(p rings.Pair) bool { return row(p.A, p.B, p.Posts) })
	}}
}
