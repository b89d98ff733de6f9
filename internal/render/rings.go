package render

import (
	"bufio"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"io"
	"iter"
	"slices"
	"strconv"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"bellwether/internal/analysis/rings"
	"bellwether/internal/formats/input"
	"bellwether/internal/sheet"
)

// A terminal shows so many rings, and so many accounts of each.
const (
	ringsShown    = 20
	accountsShown = 8
)

// handles gives the handle of each id that has one.
type handles map[string]string

// show writes an account for a terminal: by its handle if it has one.
func (h handles) show(id string) string {
	if handle := h[id]; handle != "" {
		return Printable(handle)
	}
	return Printable(id)
}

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

// Rings writes the largest rings, each with its evidence.
func Rings(w io.Writer, r *rings.Report) error {
	out, names := bufio.NewWriter(w), handles(r.Names)
	for i, ring := range r.Rings[:min(ringsShown, len(r.Rings))] {
		fmt.Fprintf(out, "Ring %d: %s reshared %s together, %.0f times as often as chance.\n",
			i+1, input.Plural(len(ring.Accounts), "account"), input.Plural(ring.SharedPosts, "post"), ring.TimesChance)
		fmt.Fprintf(out, "  accounts  %s\n", names.list(ring.Accounts))
		for j, id := range ring.Boosts {
			fmt.Fprintf(out, "  boosts    %s, of whose resharers %.0f%% are in a ring\n", names.show(id), 100*ring.Support[j])
		}
		for _, post := range ring.Posts {
			fmt.Fprintf(out, "  post      %s  %s in %.0f s  %s\n", post.Time.Format(time.RFC3339),
				input.Plural(post.Accounts, "account"), post.Seconds, strings.TrimSpace(Printable(post.ID)+" from "+names.show(post.Source)))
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
	return out.Flush()
}

// RingsCSV writes a row for each member of a ring, and for each account that one boosts.
func RingsCSV(w io.Writer, r *rings.Report) error {
	rows := [][]string{{"ring", "role", "id", "name"}}
	for i, ring := range r.Rings {
		for j, id := range slices.Concat(ring.Accounts, ring.Boosts) {
			role := "member"
			if j >= len(ring.Accounts) {
				role = "boosted"
			}
			rows = append(rows, []string{strconv.Itoa(i + 1), role, sheet.Escape(id), sheet.Escape(r.Names[id])})
		}
	}
	return csv.NewWriter(w).WriteAll(rows)
}

// IgnoreList writes the YAML key of a view that ignores the rings' members, as well as those it already does.
func IgnoreList(w io.Writer, ignored []string, r *rings.Report) error {
	var view struct {
		Ignore []string `yaml:"ignore,flow"`
	}
	view.Ignore = slices.Clone(ignored)
	for _, ring := range r.Rings {
		view.Ignore = append(view.Ignore, ring.Accounts...)
	}
	return yaml.NewEncoder(w).Encode(view)
}

// Pairs writes pairs as they come, as a table, as CSV, or as JSON with one a line.
func Pairs(w io.Writer, format string, pairs iter.Seq[rings.Pair]) error {
	out := bufio.NewWriter(w)
	lines, table := json.NewEncoder(out), csv.NewWriter(out)
	write := func(p rings.Pair) error { return lines.Encode(p) }
	switch format {
	case "csv":
		fmt.Fprintln(out, "a,b,posts")
		write = func(p rings.Pair) error {
			return table.Write([]string{sheet.Escape(p.A), sheet.Escape(p.B), strconv.Itoa(p.Posts)})
		}
	case "table":
		fmt.Fprintln(out, "POSTS  ACCOUNTS")
		write = func(p rings.Pair) error {
			_, err := fmt.Fprintf(out, "%5d  %s  %s\n", p.Posts, Printable(p.A), Printable(p.B))
			return err
		}
	}
	for pair := range pairs {
		if err := write(pair); err != nil {
			return err
		}
	}
	table.Flush()
	return out.Flush()
}
