package render

import (
	"strings"
	"testing"

	"bellwether/internal/analysis/post"
)

func TestAStoryShowsItsWholeTextPrintably(t *testing.T) {
	long := strings.Repeat("Kites over the café. ", 10)
	for text, want := range map[string]string{
		long + "\nThe\tend": long + "The end",
		long + "\x1b[2J":    `"` + long + `\x1b[2J"`,
	} {
		var table strings.Builder
		storyForm(&post.Story{ID: "p1", Text: text}).table(&table)
		if !strings.HasPrefix(table.String(), "Post\tp1  "+want+"\n") {
			t.Errorf("got %q; want the text %q", table.String(), want)
		}
	}
}
