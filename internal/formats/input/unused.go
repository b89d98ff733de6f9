package input

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"bellwether/pkg/step"
)

// part is what came of one file, member of an archive or sheet.
type part struct {
	name                        string
	steps, others               bool // it gave a step between two accounts; a follow or a removal
	selfSteps, refused, deleted bool
	cause                       error // why it was not read, or advice from a row that is no reshare
}

var errOnlyPosts = errors.New("it holds posts or handles, and no reshare")

func (p *part) add(record *step.Record) {
	switch {
	case record.Op == step.OpPost || record.Op == step.OpName:
		p.cause = errOnlyPosts
	case record.Op != step.OpStep:
		p.others = true
	case record.Source == record.Target:
		p.selfSteps = true
	default:
		p.steps = true
	}
}

// whyUnused says why the part gave no step, or returns "" if it was of use.
func (p *part) whyUnused() string {
	switch {
	case p.steps || p.others:
		return ""
	case p.refused:
		return "rows that were refused"
	case p.selfSteps:
		return "every reshare is from an account to itself"
	case p.deleted:
		return "every reshare is by or of a deleted account"
	case p.cause != nil:
		return p.cause.Error()
	}
	return "no row is a reshare"
}

// OnlySelfSteps reports whether there were steps, and each was from an account to itself.
func (r *Report) OnlySelfSteps() bool {
	return slices.ContainsFunc(r.parts, func(p part) bool { return p.selfSteps }) && !slices.ContainsFunc(r.parts, func(p part) bool { return p.steps })
}

// printUnused names the parts that gave no step, on one line for each cause.
func (r *Report) printUnused(w io.Writer) {
	const namesShown = 20
	var causes []string
	names := map[string][]string{}
	for i := range r.parts {
		cause := r.parts[i].whyUnused()
		if cause == "" {
			continue
		}
		if names[cause] == nil {
			causes = append(causes, cause)
		}
		names[cause] = append(names[cause], r.parts[i].name)
	}
	for _, cause := range causes {
		shown := names[cause]
		if len(shown) > namesShown {
			shown = append(shown[:namesShown], Commas(len(shown)-namesShown)+" more")
		}
		fmt.Fprintf(w, "no step from %s: %s\n", strings.Join(shown, ", "), cause)
	}
}
