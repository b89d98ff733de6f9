package send

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/twmb/franz-go/pkg/kfake"

	"bellwether/config"
	"bellwether/internal/testkit/kafkatest"
	"bellwether/pkg/duration"
	"bellwether/pkg/step"
	"bellwether/pkg/voting"
)

func TestAPipeIsSentAsItComes(t *testing.T) {
	for name, lines := range map[string][]string{
		"table": {"source,target,time\na,b,1\n", "a,c,2\n"},
		"JSON":  {`{"source":"a","target":"b","time":1}` + "\n", `{"source":"a","target":"c","time":2}` + "\n"},
	} {
		t.Run(name, func(t *testing.T) {
			k := kafkatest.New(t)
			topic := k.Topic(1)
			writer, err := k.Writer(topic)
			if err != nil {
				t.Fatal(err)
			}
			defer writer.Close()
			r, w, err := os.Pipe()
			if err != nil {
				t.Fatal(err)
			}
			defer r.Close()
			defer w.Close()
			ctx, stop := context.WithCancel(t.Context())
			done := make(chan error)
			go func() {
				done <- (&Sender{Writer: writer}).Files(ctx, []string{fmt.Sprint("/dev/fd/", r.Fd())}, config.Files{}, io.Discard)
			}()
			for i, line := range lines {
				fmt.Fprint(w, line)
				if got, want := string(k.Read(topic, i+1)[i].Key), "bc"[i:i+1]; got != want {
					t.Errorf("key = %s; want %s", got, want)
				}
			}
			stop()
			if err := <-done; !errors.Is(err, context.Canceled) {
				t.Errorf("stopping with the pipe open gave %v", err)
			}
		})
	}
}

// lines is a writer that another goroutine can wait on.
type lines chan string

func (l lines) Write(p []byte) (int, error) {
	l <- string(p)
	return len(p), nil
}

func TestALongOutageLosesNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		network := new(kfake.VirtualNetwork)
		start := func() *kafkatest.Kafka {
			k := kafkatest.NewFake(t, kfake.ListenFn(network.Listen), kfake.Ports(9092))
			k.Dial = network.DialContext
			return k
		}
		k := start()
		writer, err := k.Writer("steps")
		if err != nil {
			t.Fatal(err)
		}
		defer writer.Close()
		notes := make(lines, 100)
		sender := Sender{Writer: writer, Notes: notes}
		err = sender.Records(t.Context(), func(yield func(step.Record) bool) {
			yield(step.Record{Source: "a", Target: "b", TargetTime: 1})
			k.Read("steps", 1)
			time.Sleep(time.Second)
			k.Fake.Close()
			yield(step.Record{Source: "a", Target: "c", TargetTime: 2})
			time.Sleep(5 * time.Minute)
			k = start() // it has no topics
		})
		if err != nil || sender.Sent != 2 || string(k.Read("steps", 1)[0].Key) != "c" {
			t.Errorf("it sent %d records, and ended with %v", sender.Sent, err)
		}
		close(notes)
		var all strings.Builder
		for note := range notes {
			all.WriteString(note)
		}
		said := all.String()
		if !regexp.MustCompile(`(?s)^Waiting for Kafka.*Still waiting.*again.\n$`).MatchString(said) || strings.Contains(said, "topic not found") {
			t.Errorf("it said:\n%s", said)
		}
	})
}

func TestPaceFollowsEventTime(t *testing.T) {
	p, now := pacer{speed: 60}, time.Unix(1000, 0)
	for _, c := range []struct {
		record        step.Record
		elapsed, want time.Duration
	}{
		{step.Record{Op: step.OpFollow}, 0, 0},
		{step.Record{TargetTime: 600e6}, 0, 0},
		{step.Record{TargetTime: 720e6}, 0, 2 * time.Second},
		{step.Record{TargetTime: 780e6}, 2500 * time.Millisecond, 500 * time.Millisecond},
	} {
		now = now.Add(c.elapsed)
		if got := p.wait(&c.record, func() time.Time { return now }); got != c.want {
			t.Errorf("%+v waits %v; want %v", c.record, got, c.want)
		}
	}
}

func TestAFailedWriteStopsAnEndlessProducer(t *testing.T) {
	broken, next := errors.New("broken"), 0
	err := Pipe(t.Context(), func(_ context.Context, put func(int) error) (err error) {
		for i := 0; err == nil; i++ {
			err = put(i)
		}
		return err
	}, func(_ context.Context, batch []int) error {
		for _, n := range batch {
			if n != next {
				return fmt.Errorf("got %d before %d", n, next)
			}
			next++
			if next == 3*batchSize {
				return broken
			}
		}
		return nil
	})
	if !errors.Is(err, broken) {
		t.Errorf("got %v", err)
	}
}

func TestWarningsOfLateStepsAndOfAJump(t *testing.T) {
	const hour = step.Time(3600e6)
	for _, c := range []struct {
		times []step.Time
		want  string
	}{
		{[]step.Time{9 * hour, 11 * hour, 12 * hour}, ""},
		{[]step.Time{8 * hour, 7 * hour}, "too late to count.*\nIn all, 2 steps"},
		{[]step.Time{12 * hour, 20 * hour}, "^A step of 1970-01-01T12:00:00Z expires every earlier one.*\n$"},
	} {
		var out strings.Builder
		w := &ClockWatch{Reading: voting.Reading{Params: voting.Params{Horizon: duration.Duration(time.Hour)}, Clock: 10 * hour}, out: &out}
		for _, at := range c.times {
			w.note(&step.Record{Source: "a", Target: "b", TargetTime: at})
		}
		w.Finish()
		if !regexp.MustCompile(cmp.Or(c.want, "^$")).MatchString(out.String()) {
			t.Errorf("%v gave %q", c.times, out.String())
		}
	}
}
