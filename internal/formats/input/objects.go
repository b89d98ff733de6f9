package input

import (
	"slices"
	"strings"

	"bellwether/config"
	"bellwether/internal/formats/columns"
	"bellwether/internal/formats/decode"
	"bellwether/internal/rawjson"
	"bellwether/pkg/step"
)

// maxKeys is how many distinct keys of a file's objects become columns.
const maxKeys = 1024

// objects makes records of a file's JSON objects. The first record shows what they all are:
// a platform's events, records as a topic holds them, or else the rows of a table.
type objects struct {
	*scanner
	text   *text
	parser rawjson.Parser

	decoder *decode.Decoder // for either of the first two
	where   []columns.Filter

	keys    []string // the table's columns
	indexes map[string]int
	cells   []columns.Cell
}

// list is a run of objects, in an array or on the lines of a file.
type list struct{ holdsRecords bool }

// item reads an object that is a record, or a wrapper around records, such as {"steps": […]}.
func (j *objects) item(l *list, line int, value string) error {
	if !l.holdsRecords {
		object, _ := j.parser.Parse(value)
		l.holdsRecords = j.isRecord(object)
		if !l.holdsRecords {
			lists := j.recordLists(object)
			if lists == nil && j.table == nil { // so that a message can list the keys of its rows
				lists = listsOfObjects(object)
			}
			if lists != nil || isEmptyPage(object) {
				return j.unwrap(line, value, lists)
			}
		}
	}
	return j.record(line, value)
}

func (j *objects) isRecord(v rawjson.Value) bool {
	if v.Kind() != rawjson.Object {
		return false
	}
	keys, cells := members(v)
	found, _ := columns.Match(keys, cells, j.Follows, j.Options)
	return found > 1 || j.platform(v) != "" || v.Get("op").Exists()
}

func members(object rawjson.Value) (keys []string, cells []columns.Cell) {
	for key, member := range object.Members() {
		if len(keys) < maxKeys {
			keys = append(keys, key)
			cells = append(cells, columns.JSONCell(member))
		}
	}
	return keys, cells
}

// recordLists returns the arrays of records at any depth within a value.
func (j *objects) recordLists(v rawjson.Value) (lists []rawjson.Value) {
	if j.isRecord(v.Get("0")) || j.isRecord(v.Get("1")) { // pandas may write a list as an object with such keys
		return []rawjson.Value{v}
	}
	for _, member := range v.Members() {
		lists = append(lists, j.recordLists(member)...)
	}
	return lists
}

// listsOfObjects returns the array of objects that makes up most of an object, if one does.
func listsOfObjects(object rawjson.Value) []rawjson.Value {
	for _, member := range object.Members() {
		if member.Kind() == rawjson.Array && member.Get("0").Kind() == rawjson.Object && 2*len(member.Raw()) > len(object.Raw()) {
			return []rawjson.Value{member}
		}
	}
	return nil
}

func isEmptyPage(object rawjson.Value) bool {
	for key, member := range object.Members() {
		if member.Raw() == "[]" && slices.Contains([]string{"items", "data", "results", "records", "steps", "messages"}, key) {
			return true
		}
	}
	return false
}

// unwrap reads the items of some lists that are parts of value.
func (j *objects) unwrap(line int, value string, lists []rawjson.Value) error {
	var items []string // the parser is needed again for each
	for _, list := range lists {
		for _, item := range list.Members() {
			items = append(items, item.Raw())
		}
	}
	for _, item := range items {
		at := strings.Index(value, item)
		line += strings.Count(value[:at], "\n")
		value = value[at:]
		if err := j.record(line, item); err != nil {
			return err
		}
	}
	return nil
}

// platform names the platform that the object is an event of, if that is for the file to say.
func (j *objects) platform(object rawjson.Value) string {
	o := j.Options
	if j.Follows || object.Get("target").Exists() || object.Get("op").Exists() || o.InputFormat == "steps" || o.InputFormat == "activations" ||
		o.Columns != (config.Columns{}) {
		return ""
	}
	name := decode.Platform(object)
	if keys, _ := members(object); name != "" {
		if _, flattened := columns.Match(keys, nil, false, o); flattened {
			return ""
		}
	}
	return name
}

var decoderFormats = map[string]string{"bluesky": "Bluesky events", "x": "X's JSON", "mastodon": "Mastodon's JSON", "steps": "steps"}

func (j *objects) startDecoder(format string) {
	j.decoder, _ = decode.New(config.Input{InputFormat: format, Quotes: j.Options.Quotes}) // only an activation log fails
	j.decoder.Memory = &j.shared.events
	j.where = columns.Filters(j.Options.Where)
	j.Begin(decoderFormats[format])
	switch {
	case j.companion == "":
	case strings.HasPrefix(j.companion, "{") && format == "x":
		_ = j.decoder.Include(j.companion) // if it is damaged, each retweet is refused for want of its original
	default:
		j.decoder.Decode(j.companion, j.latest) // it names the archive's owner
	}
}

// isPlainStep reports whether an object is a step that a topic could hold, and no flag says to read it otherwise.
func (j *objects) isPlainStep(object rawjson.Value) bool {
	var has [step.NumFields]bool
	for key, member := range object.Members() {
		if field, known := step.FieldLike(key); known {
			has[field] = field != step.FieldTargetTime || !columns.MayBeNumberedDate(member.Text())
		}
	}
	o := j.Options
	return has[step.FieldSource] && has[step.FieldTarget] && has[step.FieldTargetTime] &&
		!j.Follows && j.constants == nil && o.Columns == config.Columns{} && o.Where == nil && o.AccountsAre != "handles" && o.InputFormat != "activations"
}

func (j *objects) record(line int, value string) error {
	if j.decoder != nil {
		j.event(line, value)
		return nil
	}
	object, _ := j.parser.Parse(value)
	if object.Kind() != rawjson.Object || len(value) > step.MaxBytes {
		_, err := new(step.Decoder).Fields(value) // to say what is wrong with it
		return j.refuse(line, err)
	}
	if j.table == nil {
		if format := j.platform(object); format != "" {
			j.startDecoder(format)
			return j.record(line, value)
		}
		if holdsWholeColumns(object) {
			return j.refuse(line, step.Refuse(step.WrongFormat, `the object holds whole columns; write one object a record, as pandas does with orient="records"`))
		}
		if j.isPlainStep(object) {
			j.startDecoder("steps")
			return j.record(line, value)
		}
		if record, err := new(step.Decoder).Decode(value, j.latest); err == nil && record.Op != step.OpStep && j.Options.Columns == (config.Columns{}) {
			j.Emit(line, &record, nil) // it does not show what the steps are like
			return nil
		}
		if err := j.startTable(columns.Table{Open: true}); err != nil {
			return err
		}
		j.indexes = map[string]int{}
	}
	return j.row(line, object)
}

// holdsWholeColumns recognises what pandas writes by default, and with orient="split".
func holdsWholeColumns(object rawjson.Value) bool {
	for _, member := range object.Members() {
		if !member.Get("0").Exists() {
			return false
		}
	}
	return object.Raw() != "{}"
}

func (j *objects) event(line int, value string) {
	var object rawjson.Value
	if j.where != nil {
		object, _ = j.parser.Parse(value)
	}
	for _, outcome := range j.decoder.Decode(value, j.latest) {
		if outcome.Record.Op == step.OpStep && !j.meetsWhere(object, outcome.Record.Tags) {
			outcome = decode.Outcome{Err: errNoEventWanted}
		}
		j.Emit(line, &outcome.Record, outcome.Err)
	}
}

// meetsWhere looks at the event's own keys. If it has none called tags, that name means its step's.
func (j *objects) meetsWhere(event rawjson.Value, tags []string) bool {
	for i := range j.where {
		f := &j.where[i]
		member := event.Get(strings.Split(f.Column, ".")...)
		if f.Column == "tags" && !member.Exists() {
			if !f.AdmitsTags(tags) {
				return false
			}
		} else if !f.Admits(columns.JSONCell(member)) {
			return false
		}
	}
	return true
}

const errNoEventWanted = columns.LeftOut("no reshare meets --where, which looks at each JSON value as a whole, and not within a page of events")

// row reads an object as a row of a table whose columns are all the keys so far.
func (j *objects) row(line int, object rawjson.Value) error {
	clear(j.cells)
	width, next := len(j.keys), 0
	for key, member := range object.Members() {
		known := next < len(j.keys) && j.keys[next] == key // objects mostly keep one order
		if !known {
			next, known = j.indexes[key]
		}
		if !known && len(j.keys) == maxKeys {
			continue
		} else if !known {
			next = len(j.keys)
			j.keys = append(j.keys, strings.Clone(key))
			j.cells = append(j.cells, columns.Cell{})
			j.indexes[j.keys[next]] = next
		}
		j.cells[next] = columns.JSONCell(member)
		next++
	}
	if len(j.keys) > width {
		j.table.Widen(j.keys)
	}
	return j.table.Add(columns.Row{Line: line, Cells: j.cells})
}

func (j *objects) refuse(line int, err error) error {
	if j.table != nil {
		return j.table.Add(columns.Row{Line: line, Err: err})
	}
	j.Emit(line, &step.Record{}, err)
	return nil
}
