package votes

import (
	"bufio"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"

	"bellwether/pkg/voting"
)

// A feed is the magic, a version byte, the [Header] in JSON after its length, and then frames.
const (
	feedMagic   = "bellwether-feed"
	feedVersion = 4

	maxHeaderBytes = 1 << 30 // some ten million erased or hidden accounts
)

func encodeHeader(h Header) ([]byte, error) {
	text, err := json.Marshal(h)
	return append(binary.BigEndian.AppendUint32(append([]byte(feedMagic), feedVersion), uint32(len(text))), text...), err
}

// Feed reads what [Store.WriteFeed] writes.
type Feed struct {
	Header Header

	r      *bufio.Reader
	length [lengthBytes]byte
	spare  sync.Pool // of *Update
}

// OpenFeed reads a feed's header.
func OpenFeed(r io.Reader) (*Feed, error) {
	f := &Feed{r: bufio.NewReader(r), Header: Header{Standings: new(voting.Standings)}}
	var opening [len(feedMagic) + 1]byte
	if _, err := io.ReadFull(f.r, opening[:]); err != nil {
		return nil, fmt.Errorf("reading the feed: %w", err)
	}
	if string(opening[:len(feedMagic)]) != feedMagic {
		return nil, errors.New("this is not a feed of votes: check that the address is an ingester's")
	}
	if version := opening[len(feedMagic)]; version != feedVersion {
		return nil, fmt.Errorf("the feed is version %d and this build reads %d: run the same release of ingest and seeder", version, feedVersion)
	}
	n, err := f.nextLength(maxHeaderBytes)
	var text []byte
	if err == nil {
		text, err = io.ReadAll(io.LimitReader(f.r, int64(n))) // memory follows the bytes that come, not those promised
	}
	if err == nil {
		err = json.Unmarshal(text, &f.Header)
	}
	if err != nil {
		return nil, fmt.Errorf("reading the feed's header: %w", err)
	}
	return f, nil
}

func (f *Feed) nextLength(limit uint32) (uint32, error) {
	if _, err := io.ReadFull(f.r, f.length[:]); err != nil {
		return 0, err
	}
	n := binary.BigEndian.Uint32(f.length[:])
	if n > limit {
		return 0, fmt.Errorf("a frame of the feed has %d bytes, and the limit is %d", n, limit)
	}
	return n, nil
}

// Next waits for the next update, which is the caller's to keep. Its strings
// all share one allocation, so clone any that are kept for long. The error is
// [io.EOF] when the feed has ended between updates.
func (f *Feed) Next() (Update, error) {
	n, err := f.nextLength(maxFrameBytes)
	if err != nil {
		return Update{}, err
	}
	u, _ := f.spare.Get().(*Update)
	if u == nil {
		u = new(Update)
	}
	payload := slices.Grow(u.text[:0], int(n))[:n]
	if _, err := io.ReadFull(f.r, payload); errors.Is(err, io.EOF) {
		return Update{}, io.ErrUnexpectedEOF
	} else if err != nil {
		return Update{}, err
	}
	return decodeUpdate(payload, f.Header.Partitions, u.Changes)
}

// Recycle hands back an update, of which no string may be used again. That spares
// most of the garbage of a snapshot. Any goroutine may call it.
func (f *Feed) Recycle(u Update) { f.spare.Put(&u) }
