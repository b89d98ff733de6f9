package load

import (
	"fmt"
	"io"

	"bellwether/internal/formats/input"
	"bellwether/pkg/dataset"
)

// warnOfStrays points out the few steps that lie far from the rest, since a mistyped date looks just so.
func warnOfStrays(usual dataset.Span, stderr io.Writer) {
	if usual.Before > 0 {
		fmt.Fprintf(stderr, "Most steps begin at %s, with %s long before. The default half-life leaves those out, unless you add --keep-strays.\n",
			usual.First, input.Plural(usual.Before, "step"))
	}
	if usual.After > 0 {
		fmt.Fprintf(stderr, "Most steps end at %s, with %s long after. Those count and set the clock to %s, so check their dates.\n",
			usual.Last, input.Plural(usual.After, "step"), usual.Clock)
	}
}
