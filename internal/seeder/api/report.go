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
	"bellwether/internal/seeder/page"
	"bellwether/pkg/step"
)

const reportPeriod = 7 * 24 * time.Hour

func (a *api) report(w http.ResponseWriter, r *request) (any, error) {
	if !a.downloads.TryAcquire(1) {
		return nil, errDownloads
	}
	defer a.downloads.Release(1)
	data, err := a.reportData(r)
	switch {
	case errors.Is(err, report.ErrEmpty):
		return nil, refusal{err, http.StatusNotFound}
	case errors.Is(err, report.ErrPeriod):
		return nil, refusal{err, http.StatusBadRequest}
	case err != nil:
		return nil, err
	}
	var file bytes.Buffer
	if err := report.Write(&file, data, page.Files); err != nil {
		return nil, err
	}
	attach(w, "text/html; charset=utf-8", "report-"+r.view+".html")
	_, _ = file.WriteTo(newDownload(w)) // it fails only if the client has gone
	return nil, nil
}

func (a *api) reportData(r *request) (data *report.Data, _ error) {
	r.clock = history.Steps
	p, err := readHistory(a, r, func(past *history.View) (period, error) { return periodOf(past, r, reportPeriod) })
	if err != nil {
		return nil, err
	}
	card, err := a.Scores(r.view)
	if err != nil {
		return nil, err
	}
	err = a.ask(r, func(ctx context.Context, m *seeder.Moment) (err error) {
		data, err = report.Make(ctx, report.Query{
			From: step.At(p.from), To: step.At(p.to), Every: r.every,
			Spec: m.Spec(), Choice: m.Choice(), Steps: m.Stream, History: p.Timeline, Rounds: card.Rounds,
		})
		return err
	})
	if err != nil {
		return nil, err
	}
	data.View, data.MadeAt, data.Links = r.view, time.Now().UTC(), a.Seeding().Links
	if a.Source != nil {
		data.Source = a.Source().File
		if a.Source().Synthetic {
			data.Source = "synthetic data"
		}
	}
	return data, nil
}
