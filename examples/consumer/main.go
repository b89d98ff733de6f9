// Command consumer keeps a table in step with Bellwether's topics, as a warehouse's loader would. The table is a file
// of JSON lines, with each view's seeds, announced members and leading posts. docs/topics.md has the rules that it follows.
//
//	go run ./examples/consumer -brokers localhost:9092 -table seeds.jsonl
package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
)

func main() {
	brokers := flag.String("brokers", "localhost:9092", "Kafka brokers, with commas between")
	topic := flag.String("topic", "influencer-seeds", "the seeder's output topic")
	removals := flag.String("removals", "diffusion-steps.removals", "the ingester's topic of removals")
	path := flag.String("table", "seeds.jsonl", "the file to keep in step")
	flag.Parse()
	log.Fatal(follow(context.Background(), strings.Split(*brokers, ","), *topic, *removals, *path))
}

// follow reads every topic from its start, with no group. That gives the whole state again, so there are no offsets to keep.
func follow(ctx context.Context, brokers []string, topic, removals, path string) error {
	t := newTable()
	readers := map[string]func(*kgo.Record) error{
		topic: t.readSet, topic + ".changes": t.readChange, topic + ".trends": t.readTrends,
		topic + ".status": t.readStatus, removals: t.readRemoval,
	}
	client, err := kgo.NewClient(kgo.SeedBrokers(brokers...))
	if err != nil {
		return err
	}
	defer client.Close()
	// Old records may name a removed account, so nothing is written until the removals so far are known.
	unread, err := backlog(ctx, kadm.NewClient(client), removals)
	if err != nil {
		return fmt.Errorf("%s: %w", removals, err)
	}
	for name := range readers {
		client.AddConsumeTopics(name)
	}
	for ctx.Err() == nil {
		wait, stop := context.WithTimeout(ctx, time.Second) // silence changes the table too
		fetches := client.PollFetches(wait)
		stop()
		fetches.EachError(func(_ string, _ int32, err error) {
			if !errors.Is(err, wait.Err()) {
				log.Print(err) // the client tries again
			}
		})
		for record := range fetches.RecordsAll() {
			if err := readers[record.Topic](record); errors.Is(err, errNewSchema) {
				return fmt.Errorf("%s: %w", record.Topic, err)
			} else if err != nil {
				log.Printf("skipping offset %d of %s: %v", record.Offset, record.Topic, err)
			}
			if record.Topic == removals && record.Offset+1 >= unread[record.Partition] {
				delete(unread, record.Partition)
			}
		}
		if len(unread) == 0 {
			if err := save(path, t.rows(time.Now())); err != nil {
				return err
			}
		}
	}
	return ctx.Err()
}

// backlog returns the end of each partition that has records.
func backlog(ctx context.Context, admin *kadm.Client, topic string) (map[int32]int64, error) {
	starts, errStarts := admin.ListStartOffsets(ctx, topic)
	ends, errEnds := admin.ListEndOffsets(ctx, topic)
	unread := map[int32]int64{}
	for partition, end := range ends[topic] {
		if end.Offset > starts[topic][partition].Offset {
			unread[partition] = end.Offset
		}
	}
	return unread, errors.Join(errStarts, errEnds, ends.Error())
}

// save replaces the file at once, so that its readers never see half a table.
func save(path string, rows []row) error {
	var text bytes.Buffer
	for _, r := range rows {
		if err := json.NewEncoder(&text).Encode(r); err != nil {
			return err
		}
	}
	if err := os.WriteFile(path+".new", text.Bytes(), 0o600); err != nil {
		return err
	}
	return os.Rename(path+".new", path)
}
