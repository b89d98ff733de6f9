package steplog

import (
	"context"
	"iter"

	"bellwether/pkg/step"
)

// Chunk is some steps as columns of equal length, numbered as in [Step]. They must not be changed or kept.
type Chunk struct {
	Source, Target, Post, Tags []uint32
	Time                       []step.Time
}

// Chunks yields the steps of [Steps.All], some thousands at a time. A short loop over a column can wait for
// many look-ups in a large table at once, which makes it several times as quick as one over whole steps.
func (s Steps) Chunks() iter.Seq[Chunk] {
	return func(yield func(Chunk) bool) {
		var picked Chunk
		for seg, rows := range s.scan() {
			n := len(seg.times)
			c := Chunk{seg.columns[Source][:n], seg.columns[Target][:n], seg.columns[Post][:n], seg.columns[tagList][:n], seg.times}
			if len(rows) < n {
				picked = Chunk{
					gather(picked.Source, c.Source, rows), gather(picked.Target, c.Target, rows),
					gather(picked.Post, c.Post, rows), gather(picked.Tags, c.Tags, rows), gather(picked.Time, c.Time, rows),
				}
				c = picked
			}
			if len(rows) > 0 && !yield(c) {
				return
			}
		}
	}
}

// gather copies some rows of a column into a buffer.
func gather[T any](buffer, column []T, rows []uint16) []T {
	buffer = buffer[:0]
	for _, i := range rows {
		buffer = append(buffer, column[i])
	}
	return buffer
}

// ChunksUntil is [Steps.Chunks] for a long pass. It asks ctx before each chunk, and stops short if that has ended.
func (s Steps) ChunksUntil(ctx context.Context) iter.Seq[Chunk] {
	return func(yield func(Chunk) bool) {
		for c := range s.Chunks() {
			if ctx.Err() != nil || !yield(c) {
				return
			}
		}
	}
}
