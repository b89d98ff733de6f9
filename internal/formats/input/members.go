package input

import (
	"archive/zip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/url"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"bellwether/internal/formats/columns"
)

const (
	maxUnpackedBytes  = 4 << 30
	maxCompanionBytes = 64 << 20
)

// member is a file in a directory or a zip archive.
type member struct {
	path  string
	size  int64
	cause PassedOver // if it is not read
}

var (
	// dataName matches the files that may hold records. Hive's parts have no extension.
	dataName   = regexp.MustCompile(`(?i)^([^.]*\d[^.]*|.*\.(csv|tsv|tab|txt|dat|json|jsonl|ndjson|parquet|pq|avro|xlsx|xlsm))(\.gz|\.zstd?)?$|\.(gz|zstd?)$`)
	extensions = regexp.MustCompile(`(?i)(\.[a-z]+)?(\.gz|\.zstd?)?$`)
	docName    = regexp.MustCompile(`(?i)^(read_?me|licen[cs]e|notes?\b|~\$)`)
)

// exportFiles are the files that hold the reshares in a tool's archive, each with the companion that it needs beside it.
var exportFiles = []struct {
	name      *regexp.Regexp
	companion string
}{
	{regexp.MustCompile(`^(.*)tweets?(-part\d+)?\.js$`), "${1}account.js"}, // X's archive, whose owner it names
	{regexp.MustCompile(`^(.*)outbox\.json$`), "${1}actor.json"},           // Mastodon's, likewise
	{regexp.MustCompile(`^(.*)data_([^/]*\.json)$`), "${1}users_$2"},       // academictwitteR's pages, whose originals it has
}

// companionOf returns the path of the file that another would need beside it, or "".
func companionOf(name string) string {
	for _, f := range exportFiles {
		if f.name.MatchString(name) {
			return f.name.ReplaceAllString(name, f.companion)
		}
	}
	return ""
}

// withoutCompanions drops the paths that will be read along with another.
func withoutCompanions(paths []string) []string {
	companions := map[string]bool{}
	for _, name := range paths {
		companions[companionOf(name)] = true
	}
	return slices.DeleteFunc(slices.Clone(paths), func(name string) bool { return name != "" && companions[name] })
}

// listMembers returns the files that may hold records, in order of their paths, and the others.
func listMembers(files fs.FS) (members, skipped []member, err error) {
	var exported []member
	err = fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || name == "." {
			return err
		}
		base := entry.Name()
		switch hidden := (base[0] == '.' || base[0] == '_') && !strings.Contains(base, "="); {
		case base == "_delta_log" || base == ".hoodie":
			return errors.New("it is a Delta Lake or Hudi table, whose files hold deleted rows too; write the table out as plain Parquet")
		case hidden && entry.IsDir():
			return fs.SkipDir
		case hidden && base[0] == '_' && strings.Contains(base, ".") && dataName.MatchString(base):
			skipped = append(skipped, member{path: name, cause: "a name that begins with _ is read only if given"})
			return nil
		case hidden || entry.IsDir():
			return nil
		}
		info, err := fs.Stat(files, name)
		if err != nil {
			return err
		}
		if _, err := fs.Stat(files, companionOf(name)); err == nil {
			exported = append(exported, member{path: name, size: info.Size()})
		}
		if info.Mode().IsRegular() && dataName.MatchString(base) && !docName.MatchString(base) {
			members = append(members, member{path: name, size: info.Size()})
		} else {
			skipped = append(skipped, member{path: name, cause: "not a kind of file that holds records"})
		}
		return nil
	})
	switch {
	case err != nil:
		return nil, nil, err
	case exported != nil:
		return exported, besideExport(members, exported), nil
	case members == nil:
		return nil, nil, errors.New("it holds no file of records, such as a .csv, .json, .parquet, .avro or .xlsx file")
	}
	return members, skipped, nil
}

// besideExport returns the files of records that stand beside a tool's own. They are mostly its likes and lists.
func besideExport(members, exported []member) (others []member) {
	read := map[string]bool{}
	for _, m := range exported {
		read[m.path], read[companionOf(m.path)] = true, true
	}
	for _, m := range members {
		if !read[m.path] {
			others = append(others, member{path: m.path, cause: "no part of the archive's reshares, so read only if named"})
		}
	}
	return others
}

func totalSize(members []member) (size int64) {
	for _, m := range members {
		size += min(max(m.size, 0), 1<<50) // an archive may claim any size
	}
	return size
}

// readMembers reads a directory or an archive.
func (s *scanner) readMembers(files fs.FS) error {
	members, skipped, err := listMembers(files)
	if err != nil {
		return err
	}
	if size := totalSize(members); s.inArchive && size > maxUnpackedBytes {
		return fmt.Errorf("it unpacks to %.1f GiB, and the limit is %d; unzip it, and name the directory", float64(size)/(1<<30), maxUnpackedBytes>>30)
	}
	root := s.name
	for _, m := range skipped {
		s.passOver(path.Join(root, m.path), m.cause)
	}
	for _, m := range members {
		s.name = path.Join(root, m.path)
		if err := s.readMember(files.Open, m.path); err != nil {
			return err
		}
	}
	return nil
}

// readMember reads one file, with its companion and the columns in its path.
func (s *scanner) readMember(open func(string) (fs.File, error), name string) error {
	s.constants = partitionColumns(s.name)
	s.stem = extensions.ReplaceAllString(filepath.Base(name), "")
	s.companion = ""
	if companion, err := open(companionOf(name)); err == nil {
		defer companion.Close()
		text, err := io.ReadAll(io.LimitReader(utf8Text(companion), maxCompanionBytes))
		if err != nil {
			return fmt.Errorf("%s: %w", companionOf(name), err)
		}
		s.companion = strings.TrimSpace(archiveAssignment.ReplaceAllString(string(text), ""))
	}
	file, err := open(name)
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return pathErr.Err
	} else if err != nil {
		return err
	}
	defer file.Close()
	return s.part(func() error { return s.read(file) })
}

// partitionColumns reads the directories named COLUMN=VALUE, in which Hive and Spark keep a column out of the files.
func partitionColumns(name string) (constants []columns.Constant) {
	for directory := range strings.SplitSeq(path.Dir(name), "/") {
		column, value, found := strings.Cut(directory, "=")
		if unescaped, err := url.PathUnescape(value); err == nil {
			value = unescaped
		}
		if value == "__HIVE_DEFAULT_PARTITION__" {
			value = ""
		}
		if found {
			constants = append(constants, columns.Constant{Name: column, Value: value})
		}
	}
	return constants
}

// zip reads an archive, or a workbook, which is one too.
func (s *scanner) zip(file *io.SectionReader) error {
	archive, err := zip.NewReader(file, file.Size())
	if err != nil {
		return fmt.Errorf("the zip archive or workbook is damaged or cut off: %w", err)
	}
	for _, f := range archive.File {
		switch {
		case f.Name == "xl/workbook.xml":
			return s.workbook(file, archive)
		case f.Name == "xl/workbook.bin" || f.Name == "mimetype" || f.Name == "Index/Document.iwa":
			return errors.New("it is a kind of spreadsheet that is not read; save it as .xlsx, or as CSV UTF-8")
		case f.Flags&1 != 0:
			return errors.New("the zip archive has a password; unzip it, and name the directory")
		}
	}
	if s.inArchive {
		return errors.New("it is a zip archive within another; unzip the outer one, and name this")
	}
	s.inArchive = true
	defer func() { s.inArchive = false }()
	return s.readMembers(archive)
}
