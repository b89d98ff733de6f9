package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/twmb/franz-go/pkg/kgo"

	"bellwether/config"
	"bellwether/internal/seeder/api/apitest"
	"bellwether/internal/testkit/seedtest"
	"bellwether/pkg/step"
	"bellwether/pkg/stream"
)

func spell(rows []row) string {
	var words []string
	for _, r := range rows {
		words = append(words, strings.TrimSuffix(fmt.Sprintf("%s/%s/%s/%s", r.View, r.Kind, r.ID, r.State), "/current"))
	}
	return strings.Join(words, " ")
}

// start runs a consumer until the test ends, and returns a way to wait for its table.
func start(t *testing.T, p *apitest.Pipeline) (await func(want string)) {
	path := filepath.Join(t.TempDir(), "seeds.jsonl")
	var running sync.WaitGroup
	t.Cleanup(running.Wait)
	running.Go(func() {
		err := follow(t.Context(), p.Kafka.Brokers, p.Settings.OutTopic, inputTopic(p)+".removals", path)
		if !errors.Is(err, context.Canceled) {
			t.Error(err)
		}
	})
	return func(want string) {
		t.Helper()
		seedtest.Await(t, func() error {
			text, _ := os.ReadFile(path) // it is missing at first
			var rows []row
			for line := range bytes.Lines(text) {
				rows = append(rows, row{})
				if err := json.Unmarshal(line, &rows[len(rows)-1]); err != nil {
					t.Fatal(err)
				}
			}
			if got := spell(rows); got != want {
				return fmt.Errorf("the table has\n%s\nwant\n%s", got, want)
			}
			return nil
		})
	}
}

func inputTopic(p *apitest.Pipeline) string { return strings.TrimSuffix(p.Settings.OutTopic, "-seeds") }

func TestTheTableFollowsThePipeline(t *testing.T) {
	p := apitest.Start(t, "")
	post := func(id, author string, n int, tags ...string) []step.Record {
		steps := p.Fans(author, n, tags...)
		for i := range steps {
			steps[i].Cascade = id
		}
		return steps
	}
	p.Send(post("song", "cy", 10), post("poem", "bo", 20), post("match", "ada", 30, "sport"))
	await := start(t, p)
	const all = "all/seed/ada all/seed/bo all/seed/cy all/member/ada all/member/bo all/member/cy all/post/match all/post/poem all/post/song"
	await(all + " sport/seed/ada sport/member/ada sport/post/match")

	seeding := p.Settings.Seeding
	seeding.Views = config.Views{}
	p.Reload(t.Context(), seeding)
	await(all)

	// With the seeder gone, only the topic of removals can tell the consumer.
	p.StopSeeder()
	remove := func(text string) { p.Kafka.Write(inputTopic(p), stream.Message{Value: []byte(text)}) }
	remove(`{"op":"erase", "account":"ada"}`)
	remove(`{"op":"delete", "cascade":"song"}`)
	remove(`{"op":"hide", "account":"bo", "reason":"suspended"}`)
	await("all/seed/cy all/member/cy")
	remove(`{"op":"unhide", "account":"bo", "reason":"suspended"}`)
	remove(`{"op":"purge", "account":"cy", "target_time":"2025-03-02T00:00:00Z"}`)
	await("all/seed/bo all/member/bo all/post/poem")
	start(t, p)("all/seed/bo all/member/bo all/post/poem")

	schema := jsonschema.NewCompiler().MustCompile("../../schema/removal.json")
	for _, record := range p.Kafka.Read(inputTopic(p)+".removals", 5) {
		var value any
		_ = json.Unmarshal(record.Value, &value) // nil fails the schema
		if err := schema.Validate(value); err != nil {
			t.Errorf("%s: %v", record.Value, err)
		}
	}
}

func TestWhatThePipelineSeldomSends(t *testing.T) {
	now := time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)
	table := newTable()
	for _, c := range []struct {
		read        func(*kgo.Record) error
		value, want string
	}{
		{table.readSet, `{"version":20, "seeds":[{"id":"ada"}], "catching_up":true, "later_field":1}`, "all/seed/ada/stale"},
		{table.readStatus, `{"publishes":["all"], "now":"2026-03-01T11:59:29Z"}`, "all/seed/ada/stale"},
		{table.readStatus, `{"publishes":["all"], "now":"2026-03-01T11:59:50Z"}`, "all/seed/ada/catching_up"},
		{table.readSet, `{"version":21, "seeds":[{"id":"bo"}]}`, "all/seed/bo"},
		{table.readSet, `{"version":19, "seeds":[{"id":"older"}]}`, "all/seed/bo"},
		{table.readStatus, `{"publishes":[], "stale":true}`, "all/seed/bo"},
		{table.readStatus, `{"publishes":["all"], "warnings":[{"kind":"publish"}], "now":"2026-03-01T11:59:55Z"}`, "all/seed/bo/stale"},
		{table.readStatus, `{"publishes":["all"], "warnings":[{"kind":"alerts"}], "now":"2026-03-01T11:59:56Z"}`, "all/seed/bo"},
		{table.readTrends, `{"version":1, "posts":[{"id":"17"}]}`, "all/seed/bo all/post/17"},
		{table.readRemoval, `{"op":"erase", "account":"17"}`, "all/seed/bo all/post/17"},
		{table.readRemoval, `{"op":"delete", "cascade":"17"}`, "all/seed/bo"},
		{table.readStatus, `{"publishes":["all"], "stale":true, "now":"2026-03-01T11:59:59Z"}`, "all/seed/bo/stale"},
		{table.readRemoval, `{"op":"unhide", "account":"bo", "at":"2026-03-01T11:00:00Z"}`, "all/seed/bo/stale"},
		{table.readRemoval, `{"op":"hide", "account":"bo", "at":"2026-03-01T10:00:00Z"}`, "all/seed/bo/stale"},
		{table.readRemoval, `{"op":"hide", "account":"bo", "reason":"other", "at":"2026-03-01T10:00:00Z", "sequence":1}`, ""},
		{table.readRemoval, `{"op":"unhide", "account":"bo", "reason":"other", "at":"2026-03-01T10:00:00Z", "sequence":1}`, ""},
		{table.readRemoval, `{"op":"unhide", "account":"bo", "reason":"other", "at":"2026-03-01T10:00:00Z", "sequence":9}`, "all/seed/bo/stale"},
		{table.readRemoval, `{"op":"hide", "account":"bo", "reason":"other", "at":"2026-03-01T10:00:00Z", "sequence":8}`, "all/seed/bo/stale"},
	} {
		err := c.read(&kgo.Record{Key: []byte("all"), Value: []byte(c.value)})
		if got := spell(table.rows(now)); err != nil || got != c.want {
			t.Errorf("after %s: %q and %v; want %q", c.value, got, err, c.want)
		}
	}
	if err := table.readSet(&kgo.Record{Value: []byte(`{"schema":2, "seeds":"changed"}`)}); !errors.Is(err, errNewSchema) {
		t.Errorf("a new schema gave %v", err)
	}
}
