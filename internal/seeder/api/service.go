package api

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"bellwether/internal/analysis/report"
	"bellwether/internal/evaluate/score"
	"bellwether/internal/question"
	"bellwether/internal/seeder"
	"bellwether/internal/seeder/history"
	"bellwether/pkg/seedset"
)

// service is the seeder as the question of one request sees it. It implements [question.Service].
type service struct {
	api     *api
	request *request
	reading bool // it has one of the places of those that read the steps
}

// present waits for a place, as each question that reads the steps may take much memory.
func (s *service) present(ctx context.Context) (question.Moment, error) {
	if !s.reading {
		if !s.api.questions.take(s.request, maxQueued) {
			return question.Moment{}, errBusy
		}
		s.reading = true
		s.api.Answering.Add(1)
	}
	m, err := s.api.Moment(ctx, s.request.view)
	if err != nil {
		return question.Moment{}, err
	}
	set := *m.Set
	set.Stale = s.api.Status().Stale != ""
	return question.Moment{Stream: m.Stream, Spec: m.Spec(), Choice: m.Choice(), Reader: m.WithTrendWeights(), Set: &set}, nil
}

func (s *service) release() {
	if s.reading {
		s.api.questions.leave(s.request)
		s.api.Answering.Add(-1)
	}
}

func (s *service) Removed(made time.Time) question.Removed { return s.api.Removed(made) }

func (s *service) Trends(ctx context.Context) (*question.Trends, error) {
	return await(ctx, s, s.api.Trends)
}

func (s *service) Rings(ctx context.Context) (*question.Rings, error) {
	return await(ctx, s, s.api.Rings)
}

func (s *service) Communities(ctx context.Context) (*question.Partition, error) {
	return await(ctx, s, s.api.Communities)
}

// await returns a view's result of an analysis. It waits a while for the first, unless there are no votes to work from.
func await[T any](ctx context.Context, s *service, get func(view string) (*T, error)) (*T, error) {
	ctx, cancel := context.WithTimeout(ctx, maxWait)
	defer cancel()
	for {
		news := s.api.News()
		result, err := get(s.request.view)
		if !errors.Is(err, seeder.ErrLoading) || s.api.Status().Stale != "" {
			return result, err
		}
		select {
		case <-news:
		case <-ctx.Done():
			return nil, refuse(http.StatusServiceUnavailable, "this is being worked out for the first time; ask again")
		}
	}
}

func (s *service) Set() (set *seedset.Set, asked time.Time, err error) {
	r := s.request
	clock, when := history.Made, r.at
	if r.AsOf.Given {
		clock, when = history.Steps, r.AsOf
	}
	if !when.Given {
		set, err = s.api.Latest(r.view)
		return set, asked, err
	}
	set, err = readHistory(s.api, r, func(past *history.View) (*seedset.Set, error) {
		line := past.Timeline(clock)
		asked = when.On(present(line))
		if set, err := line.At(asked); set != nil || err != nil {
			return set, err
		}
		if first, _ := past.Timeline(history.Steps).Span(); clock == history.Made && !first.IsZero() && !asked.Before(first) {
			return nil, fmt.Errorf("%w; as_of goes by the steps' own time, and has one", tooEarly(line, asked))
		}
		return nil, tooEarly(line, asked)
	})
	return set, asked, err
}

func (s *service) Past() (report.History, []score.Round, error) {
	card, err := s.api.Scores(s.request.view)
	if err != nil {
		return nil, nil, err
	}
	line, err := readHistory(s.api, s.request, func(past *history.View) (history.Timeline, error) { return past.Timeline(history.Steps), nil })
	return line, card.Rounds, err
}
