package api

import (
	"context"
	"fmt"
	"net/http"

	"bellwether/internal/render"
	"bellwether/internal/seeder"
	"bellwether/internal/seeder/history"
	"bellwether/internal/sheet"
	"bellwether/pkg/engine"
	"bellwether/pkg/seedset"
	"bellwether/pkg/step"
)

func (a *api) seeds(w http.ResponseWriter, r *request) (any, error) {
	set, err := a.setFor(r)
	if err != nil {
		return nil, err
	}
	// The writers fail only if the client has gone.
	switch r.format {
	case "", "json":
		return set, nil
	case "csv":
		attach(w, "text/csv; charset=utf-8", "seeds-"+r.view+".csv")
		_ = render.CSV(w, set.Seeds)
	case "xlsx":
		attach(w, "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet", "seeds-"+r.view+".xlsx")
		table := sheet.Table{Name: "Seeds", Header: []string{"rank", "id", "name", "gain", "audience", "as_of"}}
		for _, seed := range set.Seeds {
			table.Rows = append(table.Rows, []any{seed.Rank, seed.ID, seed.Name, seed.Gain, seed.Audience, set.AsOf})
		}
		_ = sheet.WriteWorkbook(w, table)
	default:
		return nil, r.wrongFormat("json, csv or xlsx")
	}
	return nil, nil
}

// setFor returns the set that a request asks for: the latest, or one from the history.
func (a *api) setFor(r *request) (*seedset.Set, error) {
	clock, when := history.Made, r.at
	switch {
	case r.tag != "" && (r.at.given || r.asOf.given):
		return nil, refuse(http.StatusBadRequest, "a tag's seeds are worked out for now; for their history, add a view of the tag")
	case r.tag != "":
		return a.tagSeeds(r)
	case r.at.given && r.asOf.given:
		return nil, refuse(http.StatusBadRequest, "give at, for when a set was made, or as_of, for the time of its steps; not both")
	case r.asOf.given:
		clock, when = history.Steps, r.asOf
	case !r.at.given:
		return a.Latest(r.view)
	}
	return readHistory(a, r, func(past *history.View) (*seedset.Set, error) {
		line := past.Timeline(clock)
		t := when.on(present(line))
		if set, err := line.At(t); set != nil || err != nil {
			return set, err
		}
		if first, _ := past.Timeline(history.Steps).Span(); clock == history.Made && !first.IsZero() && !t.Before(first) {
			return nil, fmt.Errorf("%w; as_of goes by the steps' own time, and has one", tooEarly(line, t))
		}
		return nil, tooEarly(line, t)
	})
}

func (a *api) tagSeeds(r *request) (set *seedset.Set, _ error) {
	err := a.ask(r, func(ctx context.Context, m *seeder.Moment) error {
		tagged, err := engine.Open(ctx, m.Spec(), m.Choice(), m.Stream.Tagged(r.tag))
		if err == nil {
			set = new(tagged.Seeds())
			set.View, set.TopicID, set.Offsets, set.Partial = m.Set.View, m.Set.TopicID, m.Set.Offsets, m.Set.Partial
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	if set.Steps == 0 {
		return nil, refuse(http.StatusNotFound, "no step of view %s within the horizon has the tag %s", r.view, step.Quote(r.tag))
	}
	set.Stale = a.Status().Stale != ""
	return set.Without(a.Omitted), nil
}

func (a *api) scores(_ http.ResponseWriter, r *request) (any, error) { return a.Scores(r.view) }
