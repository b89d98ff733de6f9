package main

import (
	"context"
	"log/slog"
	"os"
	"os/signal"
	"syscall"

	"bellwether/internal/process/memory"
	"bellwether/internal/seeder"
	"bellwether/internal/seeder/api"
)

type runCommand struct{}

func (runCommand) Run(ctx context.Context, r *root, log *slog.Logger) error {
	hangups := make(chan os.Signal, 1)
	signal.Notify(hangups, syscall.SIGHUP)
	s, err := seeder.New(ctx, r.Settings, log)
	if err != nil {
		return err
	}
	api.Register(s)
	go func() {
		for range hangups {
			edited := new(root)
			_, err := program.Parse(edited, os.Args[1:])
			if err == nil {
				err = edited.Settings.Seeding.Webhooks.CheckSecrets()
			}
			if err == nil {
				err = s.Server.SetTokens(edited.Settings.Seeding.Tokens)
			}
			if err != nil {
				log.Error("the edit is refused, and the old views run on", "error", err)
			} else {
				s.Reload(ctx, edited.Settings.Seeding)
			}
		}
	}()
	return memory.Within(s.MemoryLimit(), func() error { return s.Run(ctx) })
}
