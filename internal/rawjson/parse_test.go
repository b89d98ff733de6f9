package rawjson

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"reflect"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
)

const sample = ` {"a": [1, -0.5e+3, "x\u00e9\n\ud83d\ude00", true, null, {}], "b\"": {"c": false}, "": []} `

// tree builds what encoding/json would.
func tree(v Value) any {
	switch v.Kind() {
	case Object:
		object := map[string]any{}
		for key, member := range v.Members() {
			object[key] = tree(member)
		}
		return object
	case Array:
		array := []any{}
		for _, item := range v.Members() {
			array = append(array, tree(item))
		}
		return array
	case String:
		return v.Text()
	case Number:
		return json.Number(v.Text())
	case Bool:
		return v.Raw() == "true"
	}
	return nil
}

func FuzzParse(f *testing.F) {
	for _, seed := range []string{sample, "", "01", "1.", "-", "[1,]", `{"a"}`, `{"a":1,}`, `"\x"`, `"\u12g4"`, "\"\t\"", "nul", "1 1", `"\ud83d"`, "[\x00]"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if strings.Count(text, "[")+strings.Count(text, "{") > maxDepth || strings.HasPrefix(text, "\ufeff") {
			return
		}
		v, err := new(Parser).Parse(text)
		if want := jsontext.Value(text).IsValid(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)); want != (err == nil) {
			t.Fatalf("got %v; valid is %v", err, want)
		}
		if !jsontext.Value(text).IsValid() {
			if v.Kind() == String && utf8.ValidString(v.Text()) {
				t.Fatalf("bad Unicode became %q", v.Text())
			}
			return
		}
		var want any
		reference := json.NewDecoder(strings.NewReader(text))
		reference.UseNumber()
		if err := reference.Decode(&want); err != nil || !reflect.DeepEqual(tree(v), want) {
			t.Fatalf("got %#v; want %#v, %v", tree(v), want, err)
		}
	})
}

func TestEveryPrefixIsCutShort(t *testing.T) {
	for n := range len(sample) - 1 {
		if _, err := new(Parser).Parse(sample[:n]); !errors.Is(err, io.ErrUnexpectedEOF) {
			t.Errorf("%q gave %v", sample[:n], err)
		}
	}
}

func TestGet(t *testing.T) {
	v, _ := new(Parser).Parse(sample)
	if got := v.Get("a", "1").Text(); got != "-0.5e+3" {
		t.Errorf("a.1 = %q", got)
	}
	if !v.Get("a", "4").Exists() || v.Get("a", "9", "x").Exists() || v.Get("c").Exists() {
		t.Error("null must exist, and what is absent or deeper must not")
	}
}

// BenchmarkParse sets the parser beside the least that an index built on jsontext would do: read every token.
func BenchmarkParse(b *testing.B) {
	const record = `{"cascade":"post-17","source":"ada","target":"bo","source_time":1772366400,"target_time":1772366460,"tags":["news"]}`
	b.Run("rawjson", func(b *testing.B) {
		var p Parser
		for b.Loop() {
			_, _ = p.Parse(record)
		}
	})
	b.Run("jsontext", func(b *testing.B) {
		var d jsontext.Decoder
		var text bytes.Buffer
		for b.Loop() {
			text.WriteString(record)
			d.Reset(&text, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
			for _, _ = d.ReadToken(); d.StackDepth() > 0; {
				_, _ = d.ReadToken()
			}
		}
	})
}
