package demo

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"golang.org/x/term"

	"bellwether/internal/render"
	"bellwether/internal/seeder"
	"bellwether/pkg/seedset"
)

const (
	shown    = 11 // seeds; the whole screen fits in 24 lines
	barWidth = 24
)

// screen shows the first view's top seeds. A terminal is redrawn in place; a pipe gets a table now and then.
type screen struct {
	out      *os.File
	terminal bool
	seeder   *seeder.Seeder

	recent []*seedset.Set // movement is measured from the first
	lines  int            // drawn last time
}

func newScreen(out *os.File, s *seeder.Seeder) *screen {
	return &screen{out: out, terminal: term.IsTerminal(int(out.Fd())), seeder: s}
}

// closed reports whether the screen was a terminal and is one no more.
func (s *screen) closed() bool { return s.terminal && !term.IsTerminal(int(s.out.Fd())) }

func (s *screen) show(ctx context.Context, sent, filled <-chan struct{}) {
	pause := 2 * time.Second
	if s.terminal {
		pause = 100 * time.Millisecond
	}
	ticker := time.NewTicker(pause)
	defer ticker.Stop()
	note, drawn := "", ""
	for {
		select {
		case <-ctx.Done():
			return
		case <-sent:
			note, sent = "The replay is over. The page is still being served.\n", nil
		case <-filled:
			filled = nil
		case <-ticker.C:
		}
		set, err := s.seeder.Latest(s.seeder.Seeding().AllViews()[0].Name)
		if err != nil || ctx.Err() != nil {
			continue
		}
		if n := len(s.recent); n == 0 || s.recent[n-1].Version != set.Version {
			s.recent = append(s.recent[max(0, n-5):], set)
		}
		text := table(set, s.recent[0]) + note
		if filled != nil {
			text += "Past days are still being worked out. Until then the page shows the nearest set of the replay.\n"
		}
		if text != drawn {
			s.draw(text)
			drawn = text
		}
	}
}

func (s *screen) draw(text string) {
	if !s.terminal {
		fmt.Fprintln(s.out, text)
		return
	}
	// Go back up, clear, and cut long lines short, so that the count of lines stays true.
	fmt.Fprintf(s.out, "%s\x1b[J\x1b[?7l%s\x1b[?7h", strings.Repeat("\x1b[F", s.lines), text)
	s.lines = strings.Count(text, "\n")
}

func table(set, earlier *seedset.Set) string {
	if len(set.Seeds) == 0 {
		return "Waiting for the first reshares.\n"
	}
	seeds := set.Seeds[:min(shown, len(set.Seeds))]
	width, top := len("ACCOUNT"), 0.0
	for _, seed := range seeds {
		width = max(width, min(40, len(render.Printable(cmp.Or(seed.Name, seed.ID)))))
		top = max(top, seed.Gain)
	}
	var b strings.Builder
	fmt.Fprintf(&b, "View %s as of %s, refreshed in %.1f ms\n\n", set.View, set.AsOf.Format(time.DateTime), 1000*set.RefreshSeconds)
	fmt.Fprintf(&b, "RANK        %-*s  %9s\n", width, "ACCOUNT", "GAIN")
	for _, seed := range seeds {
		bar := strings.Repeat("█", int(barWidth*seed.Gain/max(top, 1e-300)))
		fmt.Fprintf(&b, "%4d  %-4s  %-*.40s  %9s  %s\n", seed.Rank, movement(seed, earlier), width, render.Printable(cmp.Or(seed.Name, seed.ID)), render.Figure(seed.Gain), bar)
	}
	fmt.Fprintf(&b, "\n%s\n", render.Summary(set))
	return b.String()
}

func movement(seed seedset.Seed, earlier *seedset.Set) string {
	switch was := slices.Index(earlier.IDs(), seed.ID) + 1; {
	case was == 0:
		return "new"
	case was > seed.Rank:
		return fmt.Sprint("▲", was-seed.Rank)
	case was < seed.Rank:
		return fmt.Sprint("▼", seed.Rank-was)
	}
	return ""
}
