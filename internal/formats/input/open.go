package input

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"regexp"
	"time"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"bellwether/internal/formats/decode"
	"bellwether/pkg/step"
)

const (
	chunkBytes = 64 << 10
	// quietPipe is how long a table's first rows wait for more of them before it is settled how to read it.
	quietPipe = 200 * time.Millisecond
)

// unreadable lists the signatures of files that people may well try.
var unreadable = []struct{ magic, advice string }{
	{"\xd0\xcf\x11\xe0", "it is an old or password-protected Excel workbook; save it as .xlsx with no password, or as CSV UTF-8"},
	{"\xfd7zX", "it is compressed with xz; pipe it in through xz -dc"},
	{"BZh9", "it is compressed with bzip2; pipe it in through bzip2 -dc"},
	{"SQLite format", "it is a SQLite database; export the table as CSV"},
	{"ARROW1", "it is an Arrow file; export it as Parquet"},
	{"X\n\x00\x00\x00", "it is an .rds file, which only R reads; export the table with write.csv"},
	{"RDX2\n", "it is an R workspace; export the table with write.csv"},
	{"RDX3\n", "it is an R workspace; export the table with write.csv"},
	{"\x80\x04\x95", "it is a Python pickle; export the table as CSV or Parquet"},
	{"\x80\x05\x95", "it is a Python pickle; export the table as CSV or Parquet"},
	{"<stata_dta>", "it is a Stata file; export the table as CSV"},
	{"$FL2", "it is an SPSS file; export the table as CSV"},
	{"7z\xbc\xaf", "it is a 7-Zip archive; unpack it, and name the directory"},
	{"Rar!\x1a", "it is a RAR archive; unpack it, and name the directory"},
	{"%PDF-", "it is a PDF document; export the table as CSV"},
}

// readPath reads the file, directory or pipe that the user named.
func (s *scanner) readPath() error {
	if s.Path == "-" {
		return s.part(func() error { return s.read(os.Stdin) })
	}
	if info, err := os.Stat(s.Path); err == nil && info.IsDir() {
		return s.readMembers(os.DirFS(s.Path))
	}
	return s.readMember(func(name string) (fs.File, error) { return os.Open(name) }, s.Path)
}

// read tells a file's kind by its first bytes, and parses it.
func (s *scanner) read(file fs.File) error {
	var source io.Reader = file
	if s.Progress != nil && !s.inArchive {
		source = io.TeeReader(file, s.Progress)
	}
	raw := bufio.NewReaderSize(source, chunkBytes)
	decompressed, err := decompress(raw)
	if err != nil {
		return err
	}
	content := bufio.NewReaderSize(decompressed, chunkBytes)
	for _, kind := range unreadable {
		if startsWith(content, kind.magic) {
			return errors.New(kind.advice)
		}
	}
	var indexed func(*io.SectionReader) error // for a kind of file whose index is at its end
	switch {
	case startsWith(content, "PAR1"):
		indexed = s.parquet
	case startsWith(content, "PK\x03\x04"), startsWith(content, "PK\x05\x06"):
		indexed = s.zip
	case startsWith(content, "Obj\x01"):
		return s.avro(content)
	default:
		return s.text(content)
	}
	info, err := file.Stat()
	if seekable, ok := file.(io.ReaderAt); ok && err == nil && content == raw && !s.live {
		return indexed(io.NewSectionReader(seekable, 0, info.Size()))
	}
	return throughTempFile(content, indexed)
}

// throughTempFile gives read a copy of r that it can read in any order.
func throughTempFile(r io.Reader, read func(*io.SectionReader) error) error {
	file, err := os.CreateTemp("", "bellwether-*")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	defer file.Close()
	size, err := io.CopyN(file, r, maxUnpackedBytes+1)
	if err == nil {
		return fmt.Errorf("piped or gzipped, such a file is limited to %d GiB; name the plain file instead", maxUnpackedBytes>>30)
	} else if !errors.Is(err, io.EOF) {
		return err
	}
	return read(io.NewSectionReader(file, 0, size))
}

func (s *scanner) text(content io.Reader) (err error) {
	t := &text{chunk: s.readAhead(utf8Text(content)), newline: '\n'}
	first := t.first()
	if start := archiveAssignment.FindString(t.head()); start != "" {
		t.skip(start)
		first = t.first()
	}
	if first == '{' || first == '[' && t.opensJSONArray() || decode.IsEventStream(t.head()) {
		err = s.json(t)
	} else {
		err = s.delimited(t)
	}
	if t.err != nil && !errors.Is(t.err, io.EOF) {
		return t.err
	}
	if err != nil || s.table == nil {
		return err
	}
	return s.table.Close()
}

// archiveAssignment is what makes a script of each JSON file in an archive from X.
var archiveAssignment = regexp.MustCompile(`^window\.YTD\.[\w.]+ *=`)

func utf8Text(r io.Reader) io.Reader {
	return transform.NewReader(r, unicode.BOMOverride(transform.Nop))
}

// startsWith waits for no more of a pipe than it takes to tell.
func startsWith(r *bufio.Reader, magic string) bool {
	for n := 1; n <= len(magic); n++ {
		if head, _ := r.Peek(n); string(head) != magic[:n] {
			return false
		}
	}
	return true
}

func decompress(r *bufio.Reader) (io.Reader, error) {
	switch {
	case startsWith(r, "\x1f\x8b"):
		z, err := gzip.NewReader(r)
		return compressed{z}, damaged(err)
	case startsWith(r, "\x28\xb5\x2f\xfd"), startsWith(r, "\x50\x2a\x4d\x18"): // the second is pzstd's
		// Pushshift's dumps need a window of 2 GiB. One decoder needs no goroutine, and so no Close.
		z, err := zstd.NewReader(r, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(2<<30))
		return compressed{z}, damaged(err)
	}
	return r, nil
}

// compressed says in plain words why decompressing failed.
type compressed struct{ io.Reader }

func (c compressed) Read(p []byte) (int, error) {
	n, err := c.Reader.Read(p)
	return n, damaged(err)
}

func damaged(err error) error {
	switch {
	case err == nil, errors.Is(err, io.EOF):
		return err
	case errors.Is(err, io.ErrUnexpectedEOF):
		return errors.New("the compressed data is cut off; to use what is there, decompress it first")
	}
	return fmt.Errorf("cannot decompress it: %w", err)
}

// readAhead moves the work of r, which is decompression, to another core. It returns the source of a [text].
func (s *scanner) readAhead(r io.Reader) func() (string, error) {
	chunks := make(chan string, 16)
	var err error // set before chunks is closed
	go func() {
		defer close(chunks)
		for buffer := make([]byte, chunkBytes); err == nil; {
			n := 0
			for err == nil && n < len(buffer) && (n == 0 || !s.live) {
				var more int
				more, err = r.Read(buffer[n:])
				n += more
			}
			select {
			case chunks <- string(buffer[:n]):
			case <-s.ctx.Done():
				err = s.ctx.Err()
			}
		}
	}()
	return func() (string, error) {
		var quiet <-chan time.Time // rows must not wait for a pipe that has stopped
		s.flush()
		if s.live && s.table != nil && s.table.Holding() {
			quiet = time.After(quietPipe)
		}
		var chunk string
		var more bool
		select {
		case chunk, more = <-chunks:
		case <-quiet:
			if err := s.table.Settle(); err != nil {
				return "", err
			}
			s.flush()
			chunk, more = <-chunks
		}
		if !more {
			return "", err
		}
		s.latest = step.Latest(time.Now())
		return chunk, nil
	}
}
