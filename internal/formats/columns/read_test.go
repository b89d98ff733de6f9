package columns_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/alecthomas/kong"

	"bellwether/config"
	"bellwether/internal/formats/columns"
	"bellwether/internal/formats/input"
	"bellwether/pkg/step"
)

// read scans some files as one command would, with its flags.
func read(t *testing.T, flags []string, contents ...string) (rows []input.Row, err error) {
	t.Helper()
	var options config.Files
	if _, err := kong.Must(&options).Parse(flags); err != nil {
		t.Fatal(err)
	}
	options.SourceOptional = slices.ContainsFunc(contents, func(content string) bool { return strings.Contains(content, "timestamp_share") })
	var paths []string
	for i, content := range contents {
		paths = append(paths, filepath.Join(t.TempDir(), fmt.Sprint(i)))
		if err := os.WriteFile(paths[i], []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	files, _, err := input.List(paths, options)
	for i := 0; i < len(files) && err == nil; i++ {
		err = files[i].Scan(t.Context(), func(batch []input.Row) error {
			rows = append(rows, batch...)
			return nil
		})
	}
	return rows, err
}

// spell writes a step as SOURCE>TARGET, a refusal as its reason, a row that --where leaves out as x, and any other row as a dash.
func spell(rows []input.Row) string {
	var words []string
	for _, row := range rows {
		switch refusal, refused := errors.AsType[*step.Refusal](row.Err); {
		case refused:
			words = append(words, string(refusal.Reason))
		case errors.As(row.Err, new(input.PassedOver)):
		case errors.As(row.Err, new(columns.LeftOut)):
			words = append(words, "x")
		case row.Err != nil:
			words = append(words, "-")
		case row.Record.Op != step.OpStep:
			words = append(words, row.Record.Op.String())
		default:
			words = append(words, row.Record.Source+">"+row.Record.Target)
		}
	}
	return strings.Join(words, " ")
}

// table makes lines of the rows, and puts a time in place of each %T.
func table(rows ...string) string {
	return strings.ReplaceAll(strings.Join(rows, "\n")+"\n", "%T", "1772366400")
}
