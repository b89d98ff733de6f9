package input

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"bellwether/internal/formats/columns"
)

const (
	maxPageBytes  = 128 << 20
	maxValueBytes = 64 << 10 // more than any field may hold
)

// parquet reads every column of the first rows, and then only those that are needed. A row's number stands for its line.
func (s *scanner) parquet(file *io.SectionReader) (err error) {
	defer func() { // the library panics on some damaged files
		if cause := recover(); cause != nil {
			err = fmt.Errorf("the Parquet file is damaged: %v", cause)
		}
	}()
	table, err := parquet.OpenFile(file, file.Size(), parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true))
	if err != nil {
		return fmt.Errorf("the Parquet file is damaged or cut off: %w", err)
	}
	var names []string
	for _, path := range table.Schema().Columns() {
		leaf, _ := table.Schema().Lookup(path...)
		names = append(names, parquetName(path, leaf.MaxRepetitionLevel > 0))
	}
	if err := s.startTable(columns.Table{Names: names}); err != nil {
		return err
	}
	line := 0
	for i, group := range table.RowGroups() {
		var huge []int
		for column, chunk := range table.Metadata().RowGroups[i].Columns {
			if s.table.Uses(column) && hasHugePage(file, &chunk.MetaData) {
				huge = append(huge, column)
			}
		}
		if err := s.rowGroup(group, huge, line); err != nil {
			return err
		}
		line += int(group.NumRows())
	}
	return s.table.Close()
}

// parquetName drops the levels that writers put between a list and its items, so tags.list.element is tags.
func parquetName(path []string, inList bool) string {
	keys := slices.DeleteFunc(slices.Clone(path[1:]), func(key string) bool {
		return inList && slices.Contains([]string{"list", "element", "item", "bag", "array", "array_element"}, key)
	})
	return strings.Join(slices.Insert(keys, 0, path[0]), ".")
}

// hasHugePage reads the headers of a chunk's pages, because a page is decompressed whole.
func hasHugePage(file io.ReaderAt, chunk *format.ColumnMetaData) bool {
	if chunk.TotalUncompressedSize <= maxPageBytes {
		return false
	}
	pages := bufio.NewReader(io.NewSectionReader(file, cmp.Or(chunk.DictionaryPageOffset, chunk.DataPageOffset), chunk.TotalCompressedSize))
	for headers := thrift.NewDecoder(new(thrift.CompactProtocol).NewReader(pages)); ; {
		var header format.PageHeader
		if headers.Decode(&header) != nil { // the end, or damage that reading will report
			return false
		}
		if header.UncompressedPageSize > maxPageBytes {
			return true
		}
		_, _ = pages.Discard(int(header.CompressedPageSize)) // the next header fails too
	}
}

// rowGroup does not open the columns that have a huge page.
func (s *scanner) rowGroup(group parquet.RowGroup, huge []int, line int) error {
	var open []*parquetColumn
	cells := make([]columns.Cell, len(group.ColumnChunks()))
	for i, path := range group.Schema().Columns() {
		if slices.Contains(huge, i) {
			cells[i] = columns.Cell{Text: fmt.Sprintf("%d MiB for a page of Parquet; look for a huge value, or write smaller pages", maxPageBytes>>20), Form: columns.TooLarge}
		} else if s.table.Uses(i) {
			chunk := group.ColumnChunks()[i]
			leaf, _ := group.Schema().Lookup(path...)
			c := &parquetColumn{index: i, kind: chunk.Type(), list: leaf.MaxRepetitionLevel > 0, reader: parquet.NewColumnChunkValueReader(chunk)}
			defer c.reader.Close()
			open = append(open, c)
		}
	}
	for n := range int(group.NumRows()) {
		for _, c := range open {
			var err error
			cells[c.index], err = c.next()
			if err != nil {
				return fmt.Errorf("row %d: the Parquet file is damaged: %w", line+n+1, err)
			}
		}
		if err := cmp.Or(s.table.Add(columns.Row{Line: line + n + 1, Cells: cells}), s.ctx.Err()); err != nil {
			return err
		}
		if n == batchRows {
			open = slices.DeleteFunc(open, func(c *parquetColumn) bool { return !s.table.Uses(c.index) })
		}
	}
	return nil
}

// parquetColumn reads the values of one column, row by row.
type parquetColumn struct {
	index  int
	kind   parquet.Type
	list   bool
	reader parquet.ColumnChunkValueReader
	buffer [256]parquet.Value
	values []parquet.Value
	err    error
}

// more reports whether there is a value in c.values.
func (c *parquetColumn) more() bool {
	for len(c.values) == 0 && c.err == nil {
		var n int
		n, c.err = c.reader.ReadValues(c.buffer[:])
		c.values = c.buffer[:n]
	}
	return len(c.values) > 0
}

var valueTooLarge = columns.Cell{Text: fmt.Sprintf("%d KiB", maxValueBytes>>10), Form: columns.TooLarge}

// next takes the next row's value, or its list.
func (c *parquetColumn) next() (columns.Cell, error) {
	if !c.more() {
		return columns.Cell{}, c.err
	}
	var list []byte
	size := 0
	for n := 0; n == 0 || c.list && c.more() && c.values[0].RepetitionLevel() > 0; n++ {
		value := c.values[0]
		c.values = c.values[1:]
		size++
		if value.Kind() == parquet.ByteArray {
			size += len(value.ByteArray())
		}
		switch {
		case size > maxValueBytes, value.IsNull(): // every row may point to one huge value in a dictionary, so it is not copied
		case !c.list:
			return columns.Cell{Text: c.text(value), Form: columns.Exact}, nil
		default:
			list, _ = jsontext.AppendQuote(append(list, ','), c.text(value)) // bad UTF-8 is replaced
		}
	}
	switch {
	case size > maxValueBytes:
		return valueTooLarge, nil
	case list == nil:
		return columns.Cell{}, nil
	}
	return columns.Cell{Text: "[" + string(list[1:]) + "]", Form: columns.Nested}, nil
}
