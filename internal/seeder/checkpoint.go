package seeder

import (
	"bytes"
	"encoding/gob"
	"errors"
	"io/fs"
	"path/filepath"
	"time"

	"bellwether/internal/seeder/cache"
	"bellwether/pkg/snapshot"
	"bellwether/pkg/steplog"
	"bellwether/pkg/votes"
	"bellwether/pkg/voting"
)

// The names of what is deleted leave the cache within a few checkpoints.
const checkpointEvery = 10 * time.Second

// retryCacheAfter is long, as another try writes the whole log.
const retryCacheAfter = 10 * time.Minute

// checkpoint is what a restart goes on from: the log, and how far it had read each feed.
type checkpoint struct {
	Stream streamID
	Held   map[string]votes.Resume
	Log    []byte
}

func (s *Seeder) cache() cache.Dir {
	return cache.Dir(filepath.Join(s.settings.DataDir, ".cache")) // no view's name starts with a dot
}

func (s *Seeder) logOptions(params voting.Params) steplog.Options {
	weights := snapshot.Model(s.Seeding().Model.Model).Weighs()
	return steplog.Options{Params: params, Weights: weights, Standings: &s.removals.Standings, Storage: s.cache(), Compacting: s.compacting}
}

// compacting marks the sets as stale while a large log is numbered afresh, and its engines start again.
func (s *Seeder) compacting(rows int) {
	const aboutASecond = 1_000_000
	if rows > aboutASecond {
		s.session.loads++
		s.setStale(Loading, "letting go of the names that have expired")
	}
}

// restore starts a session from the last run's checkpoint, if that is whole.
func (s *Seeder) restore() {
	var c checkpoint
	var log *steplog.Log
	encoded, err := s.cache().Load()
	if errors.Is(err, fs.ErrNotExist) {
		return
	}
	if err == nil {
		err = gob.NewDecoder(bytes.NewReader(encoded)).Decode(&c)
	}
	if err == nil {
		log, err = steplog.Restore(s.logOptions(c.Stream.Params), c.Log)
	}
	if err != nil {
		s.log.Info("the cache is of no use, so the votes are loaded afresh", "reason", err)
		return
	}
	s.session = newSession(c.Stream, log)
	s.session.held = c.Held
}

// saveCheckpoint also lets go of what has expired or been deleted.
func (s *Seeder) saveCheckpoint() {
	current := s.session
	if current == nil || !current.unsaved && !current.log.Unwiped() {
		return
	}
	current.saved = time.Now()
	if time.Since(s.cacheFailed) < retryCacheAfter {
		current.log.Reclaim()
		_ = s.cache().Clear() // of the blocks since; the failure has been logged
		return
	}
	state, blocks, err := current.log.Checkpoint()
	var encoded bytes.Buffer
	if err == nil {
		err = gob.NewEncoder(&encoded).Encode(checkpoint{current.stream, current.held, state})
	}
	if err == nil {
		err = s.cache().Save(encoded.Bytes(), blocks)
	}
	current.unsaved = err != nil
	if err != nil { // the old files may name an account that has been erased since, and the history needs the room more
		s.cacheFailed = time.Now()
		s.log.Warn("cannot write the cache, so a restart will load the votes afresh", "error", errors.Join(err, s.cache().Clear()))
	}
}
