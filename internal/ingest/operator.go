package ingest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"path/filepath"
	"strings"

	"bellwether/config"
	"bellwether/pkg/votes"
)

// Operator runs the commands on a data directory. Status, Verify and Backup
// also work while the service runs.
type Operator struct {
	Settings config.Ingest
	Log      *slog.Logger
}

// Status describes the store.
func (o Operator) Status(ctx context.Context) (Status, error) { return o.operate(ctx, "status", "") }

// Verify reads and checks the whole store.
func (o Operator) Verify(ctx context.Context) (Status, error) { return o.operate(ctx, "verify", "") }

// Backup copies the store into a new directory.
func (o Operator) Backup(ctx context.Context, to string) (Status, error) {
	to, err := filepath.Abs(to) // the service has its own working directory
	if err != nil {
		return Status{}, err
	}
	if dir, _ := filepath.Abs(o.Settings.DataDir); strings.HasPrefix(to+"/", dir+"/") {
		return Status{}, fmt.Errorf("%s is within the data directory: name one outside it", to)
	}
	return o.operate(ctx, "backup", to)
}

func (o Operator) operate(ctx context.Context, name, argument string) (status Status, err error) {
	err = whileLocked(ctx, func() (err error) {
		status, err = callService(ctx, o.Settings.DataDir, name, argument)
		if !errors.Is(err, errNotRunning) {
			return err
		}
		return o.withStore(votes.OpenToRead, func(store *votes.Store) (err error) {
			status, err = perform(ctx, store, name, argument)
			return err
		})
	})
	return status, err
}

// opener is [votes.OpenToRead] or, for a command that writes, [votes.OpenExisting].
type opener func(dir string, o votes.Options) (*votes.Store, error)

func (o Operator) withStore(open opener, f func(*votes.Store) error) error {
	store, err := open(o.Settings.DataDir, storeOptions(o.Settings, o.Log))
	if err != nil {
		return err
	}
	return cmp.Or(f(store), store.Close())
}

// Restore replaces the store with a backup.
func (o Operator) Restore(ctx context.Context, from string) (Status, error) {
	if err := votes.Restore(ctx, o.Settings.DataDir, from, storeOptions(o.Settings, o.Log)); err != nil {
		return Status{}, err
	}
	return o.Status(ctx)
}
