package api

import (
	"bytes"
	"context"
	"errors"
	"net/http"
	"time"

	"bellwether/internal/analysis/report"
	"bellwether/internal/seeder"
	"bellwether/internal/seeder/history"
	"bellwether/pkg/step"
)

const reportPeriod = 7 * 24 * time.Hour

func (a *api) report(w http.ResponseWriter, r *request) (any, error) {
	if !a.downloads.TryAcquire(1) {
		return nil, errDownloads
	}
	defer a.downloads.Release(1)
	data, err := a.reportData(r)
	if err != nil {
		return nil, err
	}
	var file bytes.Buffer
	if err := report.Write(&file, data); errors.Is(err, report.ErrEmpty) {
		return nil, refusal{err, http.StatusNotFound}
	} else if err != nil {
		return nil, err
	}
	attach(w, "text/html; charset=utf-8", "report-"+r.view+".html")
	_, _ = file.WriteTo(newDownload(w)) // it fails only if the client has gone
	return nil, nil
}

func (a *api) reportData(r *request) (report.Data, error) {
	data, err := readHistory(a, r, func(past *history.View) (report.Data, error) { return reportSets(past, r) })
	if err != nil {
		return data, err
	}
	card, err := a.Scores(r.view)
	if err != nil {
		return data, err
	}
	data.View, data.MadeAt, data.Links, data.Rounds = r.view, time.Now().UTC(), a.Seeding().Links, card.Rounds
	if a.Source != nil {
		if data.Source = a.Source().File; a.Source().Synthetic {
			data.Source = "synthetic data"
		}
	}
	from, to := step.At(data.From), step.At(data.To)
	err = a.ask(r, func(ctx context.Context, m *seeder.Moment) (err error) {
		data.Activity, err = report.Summarize(ctx, m.Steps(), from, to)
		return err
	})
	return data, err
}

// reportSets begins a report with its period and sets.
func reportSets(past *history.View, r *request) (data report.Data, _ error) {
	r.clock = history.Steps
	p, err := periodOf(past, r, reportPeriod)
	if err != nil {
		return data, err
	}
	oldest, newest := p.Span()
	if oldest.IsZero() || p.to.Before(oldest) {
		return data, tooEarly(p.Timeline, p.to)
	}
	times, err := report.Times(step.At(p.from), step.At(p.to), step.At(oldest), step.At(newest), r.every)
	if err != nil {
		return data, refusal{err, http.StatusBadRequest}
	}
	// Steps may be older than the first set, so the period starts where it was asked to.
	data.From, data.To = p.from, times[len(times)-1].UTC()
	for _, t := range times {
		if set, err := p.At(t.UTC()); err != nil {
			return data, err
		} else if set != nil {
			data.Sets = append(data.Sets, set)
		}
	}
	return data, nil
}
