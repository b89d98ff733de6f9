package votes

import (
	"bytes"
	"encoding/json"
	"reflect"
	"testing"
)

func FuzzFeed(f *testing.F) {
	f.Add(sampleFeed(f))
	f.Fuzz(func(t *testing.T, wire []byte) {
		updates, _ := readFeed(wire)
		changes := 0
		for _, u := range updates {
			changes += len(u.Changes)
		}
		if changes*minVoteBytes > len(wire) {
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
	fuzzCodec(f, func(v []Vote) []byte { return appendBlock(nil, v...) }, func(b []byte) ([]Vote, error) { return decodeBlock(nil, b) }, sampleVotes)
}

func FuzzBlockKey(f *testing.F) {
	fuzzCodec(f, blockKey.bytes, decodeBlockKey, blockKey{partition: 300, column: columnVotes, class: 2, first: -5, last: 5, sequence: 9})
}

func FuzzIDRow(f *testing.F) {
	fuzzCodec(f, func(r idRow) []byte { return r.encode() }, decodeIDRow, idRow{idVote, sampleVotes[0], 300}, idRow{kind: idAwaited, Vote: Vote{Time: epoch}})
}

func FuzzFollowRow(f *testing.F) {
	fuzzCodec(f, func(r followRow) []byte { return r.encode() }, decodeFollowRow, followRow{"ada", "bo", []word{{300, true, 9, epoch, epoch + 1}, {}}})
}

func FuzzState(f *testing.F) {
	encode := func(st *state) []byte {
		text, _ := json.Marshal(st)
		return text
	}
	fuzzCodec(f, encode, decodeState, newState(testOptions(nil)))
}
