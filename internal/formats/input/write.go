package input

import (
	"bufio"
	"io"
	"iter"

	"github.com/go-json-experiment/json/jsontext"

	"bellwether/internal/formats/columns"
	"bellwether/pkg/step"
)

// WriteJSONLines writes one record a line.
func WriteJSONLines(w io.Writer, records iter.Seq[step.Record]) error {
	out := bufio.NewWriterSize(w, chunkBytes)
	for record := range records {
		if _, err := out.Write(append(record.AppendJSON(out.AvailableBuffer()), '\n')); err != nil {
			return err
		}
	}
	return out.Flush()
}

// WriteCSV writes a table that [File.Scan] reads back as the same records. It
// has the five columns of a step, and those others that some record uses, which
// it goes through the records twice to find.
func WriteCSV(w io.Writer, records iter.Seq[step.Record]) error {
	return WriteCSVLike(w, records, records)
}

// WriteCSVLike is [WriteCSV] for records that use no other columns than some examples do.
func WriteCSVLike(w io.Writer, examples, records iter.Seq[step.Record]) error {
	used := [step.NumFields]bool{true, true, true, true, true}
	for r := range examples {
		used[step.FieldID] = used[step.FieldID] || r.ID != ""
		used[step.FieldOp] = used[step.FieldOp] || r.Op != step.OpStep
		used[step.FieldAccount] = used[step.FieldAccount] || r.Account != ""
		used[step.FieldSourceName] = used[step.FieldSourceName] || r.SourceName != ""
		used[step.FieldTargetName] = used[step.FieldTargetName] || r.TargetName != ""
		used[step.FieldName] = used[step.FieldName] || r.Name != ""
		used[step.FieldText] = used[step.FieldText] || r.Text != ""
		used[step.FieldReason] = used[step.FieldReason] || r.Reason != ""
		used[step.FieldTags] = used[step.FieldTags] || len(r.Tags) > 0
	}
	out := bufio.NewWriterSize(w, chunkBytes)
	write := func(text func(step.Field) string) error {
		row := out.AvailableBuffer()
		for field := range step.NumFields {
			if used[field] {
				row = append(appendText(row, text(field)), ',')
			}
		}
		row[len(row)-1] = '\n'
		_, err := out.Write(row)
		return err
	}
	if err := write(step.Field.String); err != nil {
		return err
	}
	for record := range records {
		fields := record.Fields()
		if err := write(func(field step.Field) string { return cellOf(&fields, field) }); err != nil {
			return err
		}
	}
	return out.Flush()
}

func cellOf(fields *step.Fields, field step.Field) string {
	if field != step.FieldTags {
		return fields.Text[field]
	}
	if len(fields.Tags) == 0 {
		return ""
	}
	list := append(make([]byte, 0, 64), '[')
	for _, tag := range fields.Tags {
		list, _ = jsontext.AppendQuote(list, tag) // a record holds only valid UTF-8
		list = append(list, ',')
	}
	list[len(list)-1] = ']'
	return string(list)
}

// appendText is [appendCell], which it spares the usual ids and times.
func appendText(row []byte, text string) []byte {
	for i, c := range []byte(text) {
		if plain := 'a' <= c && c <= 'z' || '0' <= c && c <= '9' || i > 0 && (c == '-' || c == '.'); !plain {
			return appendCell(row, text)
		}
	}
	if columns.MayBeGap(text) {
		return appendCell(row, text)
	}
	return append(row, text...)
}
