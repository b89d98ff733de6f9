package api

import (
	"cmp"
	"errors"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"bellwether/config"
	"bellwether/internal/process/httpd"
	"bellwether/internal/question"
	"bellwether/internal/seeder/history"
	"bellwether/pkg/step"
)

const (
	maxLimit      = 100 // of changes and of additions
	maxPoints     = 500
	defaultPoints = 60
	maxNodes      = 100_000
)

// request has the query's values, checked. A parameter means the same on every route that takes it.
// Ids travel in the query, since proxies and browsers rewrite a path that has slashes or dots.
type request struct {
	*http.Request
	question.Query
	token     string // its name; "" for the seeder's own, or none
	view      string
	at, after question.Time
	clock     history.Clock // "" if absent
	points    int
}

// parse reads a query that may have only the given parameters. Of those, id and q are required.
func parse(raw *http.Request, params []string) (*request, error) {
	r := &request{Request: raw, view: config.DefaultView, points: defaultPoints}
	if grant := httpd.GrantOf(raw); grant != nil {
		r.token = grant.Name
	}
	values, err := url.ParseQuery(raw.URL.RawQuery)
	if err != nil {
		return r, refuse(http.StatusBadRequest, "the query is not percent-encoded: %v", err)
	}
	for _, name := range slices.Sorted(maps.Keys(values)) {
		switch given := values[name]; {
		case !slices.Contains(params, name):
			return r, refuse(http.StatusBadRequest, "unknown parameter %s; this route takes %s",
				step.Quote(name), cmp.Or(strings.Join(params, ", "), "none"))
		case len(given) > 1:
			return r, refuse(http.StatusBadRequest, "%s is given twice", name)
		case given[0] == "": // as a form sends an absent value
		default:
			if err := r.set(name, given[0]); err != nil {
				return r, refuse(http.StatusBadRequest, "%s is %s; %v", name, step.Quote(given[0]), err)
			}
		}
	}
	for _, name := range params {
		if (name == "id" || name == "q") && values.Get(name) == "" {
			return r, refuse(http.StatusBadRequest, "%s is missing", name)
		}
	}
	return r, nil
}

func (r *request) set(name, text string) (err error) {
	switch name {
	case "view":
		r.view = text
	case "nodes": // fewer than a command may draw
		r.Nodes, err = question.Count(text, 1, maxNodes)
	case "points":
		r.points, err = question.Count(text, 1, maxPoints)
	case "clock":
		r.clock = history.Clock(text)
		if r.clock != history.Made && r.clock != history.Steps {
			err = errors.New("it must be made or steps")
		}
	case "at":
		err = r.at.UnmarshalText([]byte(text))
	case "after":
		err = r.after.UnmarshalText([]byte(text))
	default:
		err = r.Set(name, text)
	}
	return err
}

// format returns the one that is asked for among some, or else the first.
func (r *request) format(formats ...string) (string, error) {
	if r.Format != "" && !slices.Contains(formats, r.Format) {
		last := len(formats) - 1
		return "", question.Wrongf("format is %s; it must be %s or %s", step.Quote(r.Format), strings.Join(formats[:last], ", "), formats[last])
	}
	return cmp.Or(r.Format, formats[0]), nil
}

// afterVersion is the version that after stands for, or 0.
func (r *request) afterVersion() int64 {
	if !r.after.Given {
		return 0
	}
	return r.after.On(time.Now()).UnixMicro()
}
