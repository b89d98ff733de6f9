package step

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

// The limits of a record.
const (
	MaxBytes = 8 << 20 // of a whole value or line, which may be a page of many events
	MaxText  = 512     // bytes of an account, a handle, an id or a tag
	MaxTags  = 64

	MaxPostText = 300 // characters that are kept of a post's text

	maxCascade = 4096 // bytes; a cascade is often named by its URL
)

// Field is one field of a record.
type Field uint8

// The fields, in the order in which they are written.
const (
	FieldCascade Field = iota
	FieldSource
	FieldTarget
	FieldSourceTime
	FieldTargetTime
	FieldID
	FieldOp
	FieldAccount
	FieldSourceName
	FieldTargetName
	FieldName
	FieldText
	FieldReason
	FieldTags
	NumFields
)

var fieldNames = [NumFields]string{
	"cascade", "source", "target", "source_time", "target_time", "id", "op", "account", "source_name", "target_name", "name", "text", "reason", "tags",
}

func (f Field) String() string { return fieldNames[f] }

// FieldNamed returns the field with exactly this name.
func FieldNamed(name string) (Field, bool) {
	if name == "" {
		return 0, false
	}
	field := fieldsByShape[shapeOf(name)]
	return field, fieldNames[field] == name
}

// shapeOf differs for each field's name. Every key of every record is looked up by it.
func shapeOf(name string) uint8 { return name[0] + 3*name[len(name)*2/3] + 16*uint8(len(name)) }

var fieldsByShape = func() (fields [256]Field) {
	for field := range NumFields {
		fields[shapeOf(fieldNames[field])] = field
	}
	return fields
}()

// FieldLike returns the field whose name this is, apart from letter case and from any '_', '-' or
// space after the first letter. Databases keep their own fields, such as _id, behind an underscore.
func FieldLike(name string) (Field, bool) {
	var folded [len("targettime")]byte
	n := 0
	for i := range len(name) {
		switch c := name[i]; {
		case i > 0 && (c == '_' || c == '-' || c == ' '):
		case n == len(folded):
			return 0, false
		default:
			folded[n] = c | 0x20
			n++
		}
	}
	i := slices.IndexFunc(foldedNames, func(known string) bool { return known == string(folded[:n]) })
	return Field(i), i >= 0
}

var foldedNames = strings.Fields(strings.ReplaceAll(strings.Join(fieldNames[:], " "), "_", ""))

var opNames = [NumOps]string{"step", "follow", "unfollow", "retract", "erase", "name", "hide", "unhide", "purge", "post", "delete"}

func (o Op) String() string { return opNames[o] }

// Fields is a record as text, from whatever format, before it is checked.
// An empty string is an absent field.
type Fields struct {
	Text [FieldTags]string // by Field
	Tags []string

	times [2]Time // of the source and the target, from [Fields.SetTime]
	typed [2]bool
}

// SetTime gives source_time or target_time a value that was never text. Spelling it would take longer than the rest of an Avro record does.
func (f *Fields) SetTime(field Field, t Time) {
	f.times[field-FieldSourceTime], f.typed[field-FieldSourceTime] = t, true
}

// Record checks the fields that the op uses, and ignores the rest. The error
// is a [*Refusal]. A step later than latest is refused.
func (f *Fields) Record(latest Time) (r Record, err error) {
	err = f.Fill(&r, latest)
	return r, err
}

// Fill is [Fields.Record] for a caller that reads many rows into one record. After an error the record is zero.
func (f *Fields) Fill(r *Record, latest Time) (err error) {
	c := checker{f, &err}
	*r = Record{}
	r.Op = c.op()
	r.SourceTime = NoTime
	switch r.Op {
	case OpStep:
		r.Source = c.required(FieldSource)
		r.Target = c.required(FieldTarget)
		r.Cascade = c.id(FieldCascade)
		r.ID = c.id(FieldID)
		r.SourceTime = c.time(FieldSourceTime)
		r.TargetTime = c.when(latest, true)
		if r.SourceTime.StandsForNone(r.TargetTime) {
			r.SourceTime = NoTime
		}
		r.Tags = c.tags()
		r.SourceName = c.handle(FieldSourceName)
		r.TargetName = c.handle(FieldTargetName)
		if r.Cascade != "" { // a text belongs to a post
			r.Text = PostText(c.Text[FieldText])
		}
	case OpFollow, OpUnfollow:
		r.Source = c.required(FieldSource)
		r.Target = c.required(FieldTarget)
	case OpRetract:
		r.Target = c.required(FieldTarget)
		r.ID = c.required(FieldID)
	case OpErase:
		r.Account = c.required(FieldAccount)
	case OpName:
		r.Account = c.required(FieldAccount)
		r.TargetTime = c.when(latest, false)
		r.Name = c.handle(FieldName)
		if r.Name == "" {
			c.refuse(MissingField, "name is missing, or is not text of at most %d bytes", MaxText)
		}
	case OpHide, OpUnhide:
		r.Account = c.required(FieldAccount)
		r.TargetTime = c.when(latest, false)
		r.Reason = c.handle(FieldReason)
	case OpPurge:
		r.Account = c.required(FieldAccount)
		r.TargetTime = c.when(latest, true)
		if r.TargetTime == 0 {
			c.refuse(BadTime, "target_time is 0; a purge needs the time at which the account was deleted")
		}
	case OpPost:
		r.Cascade = c.required(FieldCascade)
		r.TargetTime = c.when(latest, false)
		r.Text = PostText(c.Text[FieldText])
		if c.Text[FieldSource] != "" {
			r.Source = c.required(FieldSource)
		}
	case OpDelete:
		r.Cascade = c.required(FieldCascade)
		r.TargetTime = c.when(latest, false)
	}
	if err != nil {
		*r = Record{}
	}
	return err
}

// checker keeps the first refusal among a record's fields.
type checker struct {
	*Fields
	err *error // a pointer, or else the fields would follow the error to the heap
}

func (c checker) refuse(reason Reason, format string, args ...any) {
	if *c.err == nil {
		*c.err = Refuse(reason, format, args...)
	}
}

func (c checker) op() Op {
	text := c.Text[FieldOp]
	if text == "" {
		return OpStep
	}
	i := slices.IndexFunc(opNames[:], func(name string) bool { return strings.EqualFold(name, text) })
	if i < 0 {
		c.refuse(BadOp, "op is %s; it must be one of %s", Quote(text), strings.Join(opNames[:], ", "))
	}
	return Op(max(0, i))
}

func (c checker) required(field Field) string {
	if c.Text[field] == "" {
		c.refuse(MissingField, "%s is missing", field)
	} else if (field == FieldSource || field == FieldTarget) && isPlaceholder(c.Text[field]) {
		c.refuse(DeletedAccount, "%s is %s, which stands for every account that is gone; leave such records out", field, Quote(c.Text[field]))
	}
	return c.id(field)
}

// isPlaceholder reports whether text is what a platform shows in place of an account's name.
func isPlaceholder(text string) bool {
	switch text[0] {
	case '[', '(', '<':
		return slices.Contains([]string{"deleted", "removed", "suspended", "unavailable", "unknown"}, strings.ToLower(strings.Trim(text, "[]()<>")))
	}
	return text == "Deleted Account"
}

// handle returns a handle or a reason that can be shown, or none. A bad one is no reason to lose a step.
func (c checker) handle(field Field) string {
	if text := c.Text[field]; text != "" && len(text) <= MaxText && isUTF8(text) {
		return text
	}
	return ""
}

// PostText returns what is kept of a post's text.
func PostText(text string) string {
	if !isUTF8(text) {
		text = strings.ToValidUTF8(text, "\uFFFD")
	}
	if len(text) <= MaxPostText {
		return text
	}
	characters := 0
	for i := range text {
		if characters == MaxPostText {
			return text[:i]
		}
		characters++
	}
	return text
}

// when returns target_time, or 0 if it is absent.
func (c checker) when(latest Time, required bool) Time {
	t := c.time(FieldTargetTime)
	switch {
	case t == NoTime && required:
		c.refuse(MissingField, "target_time is missing")
	case t == NoTime:
		return 0
	case t > latest:
		c.refuse(FutureTime, "target_time %s is %s, which is in the future; check the date, the zone and the sender's clock",
			Quote(cmp.Or(c.Text[FieldTargetTime], string(t.AppendUnix(nil)))), t)
	}
	return t
}

func (c checker) id(field Field) string {
	text, limit := c.Text[field], MaxText
	if field == FieldCascade {
		limit = maxCascade
	}
	if len(text) > limit {
		c.refuse(BadID, "%s is %d bytes long; the limit is %d", field, len(text), limit)
		return ""
	}
	if text == "" {
		return ""
	}
	if !isUTF8(text) {
		c.refuse(BadUTF8, "%s %s is not valid Unicode; write it as UTF-8", field, Quote(text))
	}
	if text[0] > '9' { // no number starts so
		return text
	}
	id, exact := unfloat(text)
	if !exact {
		c.refuse(RoundedID, "%s %s has been rounded, as spreadsheets round long numbers; export the ids again as text", field, Quote(text))
	}
	return id
}

func isUTF8(text string) bool { return asciiOnly(text) || utf8.ValidString(text) }

// unfloat undoes what a trip through floating point does to an integer id: 17.0
// and 1.7e+01 are 17. It reports false if digits may be lost. An exponent with
// neither a point nor a sign, as in 12e45, is how hexadecimal looks and no float does.
func unfloat(text string) (id string, exact bool) {
	number := strings.TrimPrefix(text, "-")
	n := digits(number)
	if n == 0 || n == len(number) {
		return text, true
	}
	whole, rest, fraction := number[:n], number[n:], ""
	pointed := rest[0] == '.' || rest[0] == ','
	if pointed {
		end := 1 + digits(rest[1:])
		fraction, rest = rest[1:end], rest[end:]
	}
	if number[n:] != ".0" {
		if rest == "" || rest[0]|0x20 != 'e' {
			return text, true
		}
		exponent, signed := strings.CutPrefix(rest[1:], "+")
		if exponent == "" || digits(exponent) < len(exponent) || !pointed && !signed {
			return text, true
		}
		shift, err := strconv.Atoi(exponent)
		if err != nil || shift > len(fraction) || strings.Trim(fraction[shift:], "0") != "" {
			return text, false
		}
		whole += fraction[:shift]
	}
	value, err := strconv.ParseUint(whole, 10, 64)
	return text[:len(text)-len(number)] + whole, err == nil && value < 1<<53
}

// digits counts the decimal digits that text starts with.
func digits(text string) int {
	for i := range len(text) {
		if text[i]-'0' > 9 {
			return i
		}
	}
	return len(text)
}

func (c checker) time(field Field) Time {
	text := c.Text[field]
	if c.typed[field-FieldSourceTime] {
		return c.times[field-FieldSourceTime]
	} else if text == "" {
		return NoTime
	}
	t, err := ParseTime(text)
	if err != nil {
		c.refuse(BadTime, "%s %s %v", field, Quote(text), err)
	}
	return t
}

// Tag returns a tag as records and views hold it: without a hashtag's sign, as platforms give it.
func Tag(text string) string {
	if text != "" && text[0] != '#' && text[0] < utf8.RuneSelf { // most have no sign, and this runs for every step
		return text
	}
	return strings.TrimLeft(text, "#＃")
}

func (c checker) tags() []string {
	if len(c.Tags) > MaxTags {
		c.refuse(BadTags, "there are %d tags; the limit is %d", len(c.Tags), MaxTags)
	}
	clean := true
	for _, tag := range c.Tags {
		clean = clean && tag != "" && len(Tag(tag)) == len(tag)
		if len(tag) > MaxText {
			c.refuse(BadTags, "a tag is %d bytes long; the limit is %d", len(tag), MaxText)
		} else if !isUTF8(tag) {
			c.refuse(BadUTF8, "the tag %s is not valid Unicode; write it as UTF-8", Quote(tag))
		}
	}
	if clean && len(c.Tags) > 0 {
		return c.Tags
	}
	var tags []string // a copy, since rows may share their list
	for _, tag := range c.Tags {
		if Tag(tag) != "" {
			tags = append(tags, Tag(tag))
		}
	}
	return tags
}
