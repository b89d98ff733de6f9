package benchdata

import (
	"crypto/sha256"
	"encoding/base32"
	"encoding/binary"
	"flag"
	"iter"
	"math/rand/v2"
	"strings"
	"testing"

	"bellwether/pkg/step"
)

var shape = flag.String("shape", "bluesky", "what generated records look like: bluesky, short (the same with short names) or plain (no ids, in order)")

// Shaped makes generated steps look like a platform's, as the flag -shape says. Every step
// gets an id, 2% are retracted later, and 5% come up to 10,000 records late. Bluesky's
// also have DIDs for accounts and URIs for posts.
func Shaped(tb testing.TB, steps iter.Seq[step.Record]) iter.Seq[step.Record] {
	switch *shape {
	case "plain":
		return steps
	case "short":
		return withIDs(steps)
	case "bluesky":
		return withIDs(withLongNames(steps))
	}
	tb.Fatalf("-shape is %q; it must be bluesky, short or plain", *shape)
	return nil
}

func withIDs(steps iter.Seq[step.Record]) iter.Seq[step.Record] {
	return func(yield func(step.Record) bool) {
		random, delayed, now := rand.New(rand.NewPCG(1, 19)), map[int][]step.Record{}, 0
		delay := func(r step.Record, most int) {
			due := now + 1 + random.IntN(most)
			delayed[due] = append(delayed[due], r)
		}
		for r := range steps {
			now++
			r.ID = tid(r.TargetTime, random.Uint64())
			if random.IntN(50) == 0 {
				delay(step.Record{Op: step.OpRetract, Target: r.Target, ID: r.ID}, 100_000)
			}
			if random.IntN(20) == 0 {
				delay(r, 10_000)
			} else if !yield(r) {
				return
			}
			for _, r := range delayed[now] {
				if !yield(r) {
					return
				}
			}
			delete(delayed, now)
		}
	}
}

func withLongNames(steps iter.Seq[step.Record]) iter.Seq[step.Record] {
	return func(yield func(step.Record) bool) {
		uris := map[string]string{}
		for r := range steps {
			r.Source = did(r.Source)
			r.Target = did(r.Target)
			if uris[r.Cascade] == "" { // a cascade's first step is from its author
				uris[r.Cascade] = "at://" + r.Source + "/app.bsky.feed.post/" + tid(r.SourceTime, uint64(len(uris)))
			}
			r.Cascade = uris[r.Cascade]
			if !yield(r) {
				return
			}
		}
	}
}

func did(name string) string {
	sum := sha256.Sum256([]byte(name))
	return "did:plc:" + strings.ToLower(base32.StdEncoding.EncodeToString(sum[:15]))
}

var sortable = base32.NewEncoding("234567abcdefghijklmnopqrstuvwxyz").WithPadding(base32.NoPadding)

// tid is a record key of the AT Protocol: microseconds and ten more bits, in 13 characters.
func tid(at step.Time, clock uint64) string {
	return sortable.EncodeToString(binary.BigEndian.AppendUint64(make([]byte, 2, 10), uint64(at)<<10|clock&1023))[3:]
}
