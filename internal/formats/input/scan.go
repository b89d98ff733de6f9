// Package input reads files of records as people really have them: text tables, workbooks, JSON,
// Parquet and Avro, compressed or not, alone or in directories and zip archives.
//
// It goes row by row. Package columns makes records of a table's rows, and package decode of a
// platform's events. What takes all the records to see, such as repeats, belongs to package load.
package input

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"time"

	"bellwether/config"
	"bellwether/internal/formats/columns"
	"bellwether/internal/formats/decode"
	"bellwether/pkg/step"
)

// File is a file to read, and how.
type File struct {
	Path     string // "-" is standard input
	Follows  bool   // its rows are follows, unless they have an op
	Options  config.Files
	Progress io.Writer // if not nil, gets a copy of the bytes as they are read

	shared *shared // nil for a file that is read alone
}

// shared is what one file's rows tell about those of the next.
type shared struct {
	tables columns.Seen
	events decode.Memory
}

// Origin says where rows come from, and how they were read.
type Origin struct {
	Name   string // of the file, or of the member of an archive, or of the sheet
	Format string // "" until that is settled
}

// PassedOver is the error of a [Row] that stands for a whole file or sheet, of which no row was read. It says why.
type PassedOver string

func (p PassedOver) Error() string { return string(p) }

// Row is what became of one row or event.
type Row struct {
	Record step.Record // a row of an activation log is a step without a source
	Err    error       // nil, a [PassedOver], or what [columns.Output] takes
	Line   int
	Origin *Origin
}

// List returns the files of follows and then those of steps, having checked
// that all are there. Their size is -1 if one is a pipe.
func List(paths []string, options config.Files) (files []File, size int64, err error) {
	stdin, shared := false, new(shared)
	for i, path := range slices.Concat(options.Follows, withoutCompanions(paths)) {
		if path == "-" && stdin {
			return nil, 0, errors.New("standard input is named twice, and can be read only once")
		}
		stdin = stdin || path == "-"
		file := File{Path: path, Follows: i < len(options.Follows), Options: options, shared: shared}
		n, err := file.Size()
		if err != nil {
			return nil, 0, err
		}
		files = append(files, file)
		if n < 0 || size < 0 {
			size = -1
		} else {
			size += n
		}
	}
	return files, size, nil
}

// Name is what messages call the file.
func (f File) Name() string {
	if f.Path == "-" {
		return "standard input"
	}
	return f.Path
}

// Size returns the length of the file or of a directory's files, or -1 for a pipe, which may have no end.
func (f File) Size() (int64, error) {
	info, err := os.Stat(f.Path)
	if f.Path == "-" {
		info, err = os.Stdin.Stat()
	}
	switch {
	case err != nil:
		return 0, fmt.Errorf("%s: %w", f.Name(), errors.Unwrap(err))
	case info.IsDir():
		members, _, err := listMembers(os.DirFS(f.Path))
		if err != nil {
			return 0, fmt.Errorf("%s: %w", f.Name(), err)
		}
		return totalSize(members), nil
	case !info.Mode().IsRegular():
		return -1, nil
	}
	return info.Size(), nil
}

// Scan passes every row to use, in order and in batches, which use must not
// keep. No row waits for more input. Decompressing, parsing and use overlap.
// The error is use's, or says why the file as a whole cannot be read.
func (f File) Scan(ctx context.Context, use func([]Row) error) error {
	size, err := f.Size()
	if err != nil {
		return err
	}
	if f.shared == nil {
		f.shared = new(shared)
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	const batches = 8
	s := &scanner{File: f, name: f.Name(), ctx: ctx, live: size < 0, full: make(chan []Row, batches), free: make(chan []Row, batches)}
	for range batches - 1 {
		s.free <- nil
	}
	s.latest = step.Latest(time.Now())
	go func() {
		defer close(s.full)
		s.err = s.readPath()
		s.flush()
	}()
	for {
		select {
		case <-ctx.Done(): // the reader may be blocked on a pipe, so do not wait for it
			return ctx.Err()
		case rows, more := <-s.full:
			if !more {
				if s.err != nil && ctx.Err() == nil {
					return fmt.Errorf("%s: %w", s.name, s.err)
				}
				return ctx.Err()
			}
			if err := use(rows); err != nil {
				return err
			}
			s.free <- rows[:0]
		}
	}
}

// scanner is the parsing side of one Scan.
type scanner struct {
	File
	ctx        context.Context
	live       bool      // the file is a pipe
	latest     step.Time // renewed as input arrives
	rows       []Row
	full, free chan []Row
	err        error

	name      string             // of the file, member or sheet that is being read
	stem      string             // its file's name, without directory or extensions
	constants []columns.Constant // from its path
	companion string             // the JSON of the file that it needs beside it
	inArchive bool
	emitted   int // rows
	origin    *Origin
	table     *columns.Reader // nil until the file proves to be a table
}

const batchRows = 1024

// startTable begins to read the current file or sheet as a table.
func (s *scanner) startTable(table columns.Table) error {
	if format := s.Options.InputFormat; !s.Follows && isPlatform(format) {
		return fmt.Errorf("it is a table, and --input-format %s reads JSON; leave that flag out", format)
	}
	table.Follows, table.File, table.Constants = s.Follows, s.stem, s.constants
	s.table = columns.NewReader(table, s.Options, &s.shared.tables, s)
	return nil
}

// part reads one file or sheet, and names it if it has no row.
func (s *scanner) part(read func() error) error {
	before := s.emitted
	s.table, s.origin = nil, &Origin{Name: s.name}
	if err := read(); err != nil || s.emitted > before {
		return err
	}
	if s.table != nil {
		s.passOver(s.name, "no rows below the header")
	} else {
		s.passOver(s.name, "no rows")
	}
	return nil
}

func (s *scanner) passOver(name string, cause PassedOver) {
	s.origin = &Origin{Name: name}
	s.Emit(1, &step.Record{}, cause)
}

func isPlatform(format string) bool {
	return format == "bluesky" || format == "x" || format == "mastodon"
}

// Begin, Emit and Latest make the scanner a [columns.Output].
func (s *scanner) Begin(format string) {
	s.origin = &Origin{s.name, format}
}

func (s *scanner) Latest() step.Time { return s.latest }

func (s *scanner) Emit(line int, record *step.Record, err error) {
	s.rows = slices.Grow(s.rows, 1)[:len(s.rows)+1]
	row := &s.rows[len(s.rows)-1] // it is filled in place, as a record is large
	row.Record = *record
	row.Err = err
	row.Line = line
	row.Origin = s.origin
	s.emitted++
	if len(s.rows) == batchRows {
		s.flush()
	}
}

func (s *scanner) flush() {
	if len(s.rows) == 0 {
		return
	}
	select {
	case s.full <- s.rows:
	case <-s.ctx.Done():
	}
	select {
	case s.rows = <-s.free:
	case <-s.ctx.Done():
		s.rows = nil
	}
}
