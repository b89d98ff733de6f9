package votes

import (
	"bytes"
	"encoding/json"
	"reflect"
	"testing"

	"bellwether/pkg/step"
	"bellwether/pkg/voting"
)

func FuzzFeed(f *testing.F) {
	f.Add(sampleFeed(f))
	f.Fuzz(func(t *testing.T, wire []byte) {
		updates, _ := readFeed(wire)
		changes := 0
		for _, u := range updates {
			changes += len(u.Changes)
		}
		if changes*minEntryBytes > len(wire) {
			t.Errorf("%d changes from %d bytes", changes, len(wire))
		}
	})
}

// fuzzCodec checks that whatever decodes survives another trip.
func fuzzCodec[T any](f *testing.F, encode func(T) []byte, decode func([]byte) (T, error), seeds ...T) {
	for _, seed := range seeds {
		f.Add(encode(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		first, err := decode(data)
		if err != nil || len(data) == 0 {
			return
		}
		again, err := decode(encode(first))
		if err != nil || !bytes.Equal(encode(first), encode(again)) {
			t.Errorf("%+v came back as %+v, %v", first, again, err)
		}
	})
	for _, seed := range seeds {
		if got, err := decode(encode(seed)); err != nil || !reflect.DeepEqual(got, seed) {
			f.Errorf("%+v came back as %+v, %v", seed, got, err)
		}
	}
}

func FuzzBlock(f *testing.F) {
	encode := func(votes []Vote) []byte {
		var w blockWriter
		for i := range votes {
			w.add(step.OpStep, &votes[i])
		}
		return w.bytes
	}
	fuzzCodec(f, encode, func(block []byte) (votes []Vote, _ error) {
		err := new(blockReader).eachVote(block, &positions{}, func(v *Vote) { votes = append(votes, *v) })
		return votes, err
	}, sampleVotes)
}

func FuzzHandleRow(f *testing.F) {
	fuzzCodec(f, func(r handleRow) []byte { return r.encode() }, decodeHandleRow, handleRow{"ada", voting.Handle{Name: "Ada", Time: epoch}, voting.Order{Time: epoch, Sequence: 9}, voting.Called("Ad")})
}

func FuzzFollowRow(f *testing.F) {
	fuzzCodec(f, func(r followRow) []byte { return r.encode() }, decodeFollowRow, followRow{"ada", "bo", []followRecord{{300, true, 9, epoch, epoch + 1}, {}}})
}

func FuzzState(f *testing.F) {
	encode := func(st *state) []byte {
		text, _ := json.Marshal(st)
		return text
	}
	fuzzCodec(f, encode, decodeState, newState(testOptions(nil)))
}
