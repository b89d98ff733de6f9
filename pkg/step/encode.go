package step

import "github.com/go-json-experiment/json/jsontext"

// AppendJSON appends the record as one line of JSON, without the line break.
// Ids are strings, times are Unix seconds, and absent fields are left out.
func (r *Record) AppendJSON(dst []byte) []byte {
	start := len(dst)
	if r.Op != OpStep {
		dst = appendText(dst, FieldOp, r.Op.String())
	}
	dst = appendText(dst, FieldCascade, r.Cascade)
	dst = appendText(dst, FieldSource, r.Source)
	dst = appendText(dst, FieldTarget, r.Target)
	if r.Op == OpStep && r.SourceTime != NoTime {
		dst = r.SourceTime.AppendUnix(appendKey(dst, FieldSourceTime))
	}
	if r.Dated() {
		dst = r.TargetTime.AppendUnix(appendKey(dst, FieldTargetTime))
	}
	dst = appendText(dst, FieldID, r.ID)
	dst = appendText(dst, FieldAccount, r.Account)
	dst = appendText(dst, FieldSourceName, r.SourceName)
	dst = appendText(dst, FieldTargetName, r.TargetName)
	dst = appendText(dst, FieldName, r.Name)
	dst = appendText(dst, FieldText, r.Text)
	dst = appendText(dst, FieldReason, r.Reason)
	if len(r.Tags) > 0 {
		dst = append(appendKey(dst, FieldTags), '[')
		for _, tag := range r.Tags {
			dst = append(appendString(dst, tag), ',')
		}
		dst[len(dst)-1] = ']'
	}
	dst[start] = '{' // in place of the first key's comma
	return append(dst, '}')
}

func appendKey(dst []byte, field Field) []byte {
	return append(append(append(dst, `,"`...), field.String()...), `":`...)
}

func appendText(dst []byte, field Field, text string) []byte {
	if text == "" {
		return dst
	}
	return appendString(appendKey(dst, field), text)
}

func appendString(dst []byte, text string) []byte {
	dst, _ = jsontext.AppendQuote(dst, text) // a Record holds only valid UTF-8
	return dst
}
