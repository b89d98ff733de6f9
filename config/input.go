package config

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"bellwether/pkg/step"
)

// Input says what records look like, on a topic or in a file.
type Input struct {
	InputFormat string  `default:"auto" enum:"auto,steps,activations,bluesky,x,mastodon" help:"What the records are: ${enum}. Auto recognises a file by its content, and takes a topic to hold steps."`
	Columns     Columns `placeholder:"FIELD=NAME,…" help:"Where fields are, if not under their own names: a header, a column number or a JSON path, as in source=author.id,target_time=ts. file() is the file's name, and constant(x) is x. With no name, as in id=, the field is left unset."`
	Quotes      bool    `help:"Count quote posts on Bluesky, X and Mastodon as reshares."`
}

// Validate checks that the settings fit together.
func (in Input) Validate() error {
	switch in.InputFormat {
	case "bluesky", "x", "mastodon":
		if in.Columns != (Columns{}) {
			return fmt.Errorf("columns cannot be used with input-format %s, whose fields are fixed", in.InputFormat)
		}
	}
	return nil
}

// Files holds the flags of every command that reads files of steps.
type Files struct {
	Input       `embed:""`
	Where       Where    `placeholder:"COLUMN=VALUE" help:"Take only such rows for reshares, as in type=retweet or type=retweet,quote. != gives the opposite, * is any value, and a list matches by any item. May be repeated."`
	AccountsAre string   `default:"auto" enum:"auto,handles,ids" help:"What names the accounts in a table: ${enum}. Among handles, Ada and @ada are one account."`
	Follows     []string `placeholder:"FILE" sep:"none" help:"File of source,target pairs, in which target follows source. May be repeated."`
	Reroute     bool     `help:"Credit each reshare to the followed account that took part most recently before it, if any. For X and Mastodon, which name only the author."`
	DateOrder   string   `default:"auto" enum:"auto,dmy,mdy,ymd,days,seconds" help:"How to read dates that leave a doubt: dmy or mdy for 01/02/2026, ymd for 20260201, days for a spreadsheet's 46054.5, or seconds if such numbers are no dates."`
	KeepStrays  bool     `help:"Take every time as it is: let one long before all the others stretch the default half-life."`
	KeepGoing   bool     `help:"Go on even if over 1% of the rows are refused."`

	// SourceOptional is set by a command that needs to know only who shared which post, and when.
	SourceOptional bool `kong:"-"`
}

// Validate checks that the settings fit together.
func (f Files) Validate() error {
	if f.Reroute && len(f.Follows) == 0 {
		return errors.New("reroute needs the follow graph: add --follows FILE")
	}
	if len(f.Where) > 0 && strings.Index(f.Where[0], "=") < 1 {
		return fmt.Errorf("where is %q; write COLUMN=VALUE, as in type=retweet", f.Where[0])
	}
	return f.Input.Validate()
}

// Columns gives, by field, the header, column number or JSON path that holds it, or "".
type Columns [step.NumFields]string

// Unset is the place of a field that is to have no column.
const Unset = "-"

// String gives the text that [Columns.UnmarshalText] reads.
func (c Columns) String() string {
	var items []string
	for field, place := range c {
		if place == Unset {
			items = append(items, step.Field(field).String()+"=")
		} else if place != "" {
			items = append(items, step.Field(field).String()+"="+place)
		}
	}
	return strings.Join(items, ",")
}

// UnmarshalText reads FIELD=NAME pairs, or the fields in the order of a
// file's columns, with _ for a column to pass over. A YAML mapping arrives as
// its text, so a colon and a line break also separate.
func (c *Columns) UnmarshalText(text []byte) error {
	*c = Columns{}
	items := strings.Split(strings.ReplaceAll(strings.Trim(string(text), "{}[] \n"), "\n", ","), ",")
	for i, item := range items {
		name := strings.TrimPrefix(item, "- ")
		place := strconv.Itoa(i + 1)
		if cut := strings.IndexAny(item, "=:"); cut >= 0 {
			name, place = item[:cut], strings.Trim(item[cut+1:], ` "'`)
		}
		name = strings.ToLower(strings.Trim(name, ` "'`))
		switch name {
		case "", "_":
			continue
		case "user": // as an activation log calls them
			name = "target"
		case "time":
			name = "target_time"
		}
		field, known := step.FieldNamed(name)
		switch {
		case !known:
			return fmt.Errorf("%q is not a field; write FIELD=NAME, where FIELD is cascade, source, target, source_time, target_time, tags, text, id, source_name, target_name, op, account, name or reason", name)
		case place == "" && (field == step.FieldTarget || field == step.FieldTargetTime):
			return fmt.Errorf("%s= needs the name of a column", name)
		case c[field] != "":
			return fmt.Errorf("%s is given twice", name)
		}
		c[field] = cmp.Or(place, Unset)
	}
	return nil
}
