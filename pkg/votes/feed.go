package votes

import (
	"context"
	"io"
	"time"
)

const heartbeatEvery = time.Second

// WriteFeed writes a header, a snapshot of the claimed partitions and then an
// update for each commit, for [OpenFeed] to read. For the partitions that it can
// resume, it writes only what has changed since the cursor. It flushes w after each if w
// has a Flush method. It returns why the feed ended, which may be
// [ErrFeedChanged], [ErrFeedSlow] or [ErrClosed].
//
// A write that blocks holds up nothing but this call: give w a deadline.
func (s *Store) WriteFeed(ctx context.Context, w io.Writer, from Resume) error {
	ctx, end := s.within(ctx)
	defer end(nil)
	sub := &subscriber{wake: make(chan struct{}, 1), end: end}

	// The snapshot is read apart from the writing, so that it can always let go.
	pieces, read := make(chan []byte), make(chan struct{})
	go func() {
		defer close(read)
		if err := s.use(func() error { return s.readSnapshot(ctx, sub, from, pieces) }); err != nil {
			end(err)
		}
	}()
	context.AfterFunc(ctx, func() {
		<-read
		s.feeds.unsubscribe(sub)
	})
	for whole := false; !whole; {
		select {
		case wire := <-pieces:
			if err := send(w, wire); err != nil {
				return err
			}
		case <-read:
			whole = true
		}
	}

	heartbeat := time.NewTimer(heartbeatEvery)
	defer heartbeat.Stop()
	for due := false; ctx.Err() == nil; {
		if wire := s.feeds.nextFrame(sub, due); wire != nil {
			if err := send(w, wire); err != nil {
				return err
			}
			heartbeat.Reset(heartbeatEvery)
			due = false
			continue
		}
		select {
		case <-sub.wake:
		case <-heartbeat.C:
			due = true
		case <-ctx.Done():
		}
	}
	return context.Cause(ctx)
}

func send(w io.Writer, wire []byte) error {
	if _, err := w.Write(wire); err != nil {
		return err
	}
	switch w := w.(type) {
	case interface{ Flush() error }:
		return w.Flush()
	case interface{ Flush() }:
		w.Flush()
	}
	return nil
}
