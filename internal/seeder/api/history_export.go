package api

import (
	"cmp"
	"encoding/csv"
	"io"
	"iter"
	"math"
	"net/http"
	"strconv"
	"time"

	"github.com/parquet-go/parquet-go"

	"bellwether/internal/render"
	"bellwether/internal/sheet"
	"bellwether/pkg/seedset"
)

// historyRow is one seed of one set. The optional columns are null where the set lacks them.
type historyRow struct {
	View       string    `parquet:"view,dict"`
	AsOf       time.Time `parquet:"as_of,optional,timestamp(microsecond)"`
	ComputedAt time.Time `parquet:"computed_at,timestamp(microsecond)"`
	Version    int64     `parquet:"version,optional"`
	Model      string    `parquet:"model,dict"`
	Settings   string    `parquet:"settings,optional,dict"`
	Ahead      float64   `parquet:"ahead_seconds,optional"`
	Spread     float64   `parquet:"spread"`
	Rank       int32     `parquet:"rank"`
	ID         string    `parquet:"id,dict"`
	Name       string    `parquet:"name,optional,dict"`
	Gain       float64   `parquet:"gain"`
	Audience   int64     `parquet:"audience"`
	Pinned     bool      `parquet:"pinned"`
}

func historyRows(set *seedset.Set) (rows []historyRow) {
	for _, seed := range set.Seeds {
		rows = append(rows, historyRow{
			set.View, set.AsOf, set.ComputedAt, set.Version, set.Model.Name, set.Settings, time.Duration(set.Model.Ahead).Seconds(), set.Spread,
			int32(seed.Rank), seed.ID, seed.Name, seed.Gain, int64(seed.Audience), seed.Pinned,
		})
	}
	return rows
}

func (r *historyRow) cells() []string {
	return []string{
		r.View, optional(r.AsOf, timeCell), timeCell(r.ComputedAt), optional(r.Version, intCell), r.Model, r.Settings,
		optional(r.Ahead, render.Exact), render.Exact(r.Spread), intCell(int64(r.Rank)), sheet.Escape(r.ID), sheet.Escape(r.Name),
		render.Exact(r.Gain), intCell(r.Audience), strconv.FormatBool(r.Pinned),
	}
}

func timeCell(t time.Time) string { return t.UTC().Format("2006-01-02T15:04:05.000000Z") }
func intCell(n int64) string      { return strconv.FormatInt(n, 10) }

func optional[T comparable](value T, cell func(T) string) string {
	var zero T
	if value == zero {
		return ""
	}
	return cell(value)
}

// exportHistory sends every set kept of a period, by default the whole history, with a row for each seed.
func (a *api) exportHistory(w http.ResponseWriter, r *request) (any, error) {
	past, err := a.History(r.view)
	if err != nil {
		return nil, err
	}
	p, err := periodOf(past, r, math.MaxInt64)
	if err != nil {
		return nil, err
	}
	format, err := r.format("csv", "parquet")
	if err != nil {
		return nil, err
	}
	write := writeHistoryCSV
	if format == "parquet" {
		write = writeHistoryParquet
	}
	if !a.downloads.take(r, 0) {
		return nil, errDownloads
	}
	defer a.downloads.leave(r)
	attach(w, "history-"+r.view, format)
	if write(newDownload(w), p.Between(p.from, p.to)) != nil {
		panic(http.ErrAbortHandler) // breaks the connection, so that a part is not taken for the whole
	}
	return nil, nil
}

func writeHistoryCSV(w io.Writer, sets iter.Seq2[*seedset.Set, error]) error {
	var header []string
	for _, column := range parquet.SchemaOf(historyRow{}).Fields() {
		header = append(header, column.Name())
	}
	out := csv.NewWriter(w)
	_ = out.Write(header) // out.Error reports it
	for set, err := range sets {
		if err := cmp.Or(err, out.Error()); err != nil {
			return err
		}
		for _, row := range historyRows(set) {
			_ = out.Write(row.cells())
		}
	}
	out.Flush()
	return out.Error()
}

func writeHistoryParquet(w io.Writer, sets iter.Seq2[*seedset.Set, error]) error {
	out := parquet.NewGenericWriter[historyRow](w, parquet.Compression(&parquet.Snappy), parquet.MaxRowsPerRowGroup(100_000))
	for set, err := range sets {
		if err == nil {
			_, err = out.Write(historyRows(set))
		}
		if err != nil {
			return err
		}
	}
	return out.Close()
}
