package api_test

import (
	"cmp"
	"encoding"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"go.yaml.in/yaml/v3"

	"bellwether/internal/question"
	"bellwether/internal/seeder/api"
	"bellwether/pkg/seedset"
	"bellwether/pkg/step"
)

var schemaDir = must(filepath.Abs("../../../schema"))

func readSchemaFile[T any](name string) (document T) {
	must(0, yaml.Unmarshal(must(os.ReadFile(filepath.Join(schemaDir, name))), &document))
	return document
}

var (
	compiling sync.Mutex
	compiler  = func() *jsonschema.Compiler {
		c := jsonschema.NewCompiler()
		c.AssertFormat()
		must(0, c.AddResource(schemaDir+"/openapi.yaml", readSchemaFile[any]("openapi.yaml")))
		return c
	}()
)

func compile(place string) (*jsonschema.Schema, error) {
	compiling.Lock()
	defer compiling.Unlock()
	return compiler.Compile(schemaDir + "/" + place)
}

func validate(place, text string) error {
	schema, err := compile(place)
	if err != nil {
		return err
	}
	value, err := jsonschema.UnmarshalJSON(strings.NewReader(text))
	if err != nil {
		return err
	}
	return schema.Validate(value)
}

func answerSchema(pattern, contentType string) string {
	method, path, _ := strings.Cut(pattern, " ")
	escape := strings.NewReplacer("/", "~1").Replace
	return fmt.Sprintf("openapi.yaml#/paths/%s/%s/responses/200/content/%s/schema", escape(path), strings.ToLower(method), escape(contentType))
}

type parameter struct {
	Ref      string `yaml:"$ref"`
	Name, In string
	Required bool
	Schema   struct{ Minimum, Maximum int }
}

var openAPI = readSchemaFile[struct {
	Paths      map[string]map[string]struct{ Parameters []parameter }
	Components struct{ Parameters map[string]parameter }
}]("openapi.yaml")

// parameters returns what the OpenAPI file says that a route's query takes.
func parameters(pattern string) (all []parameter) {
	method, path, _ := strings.Cut(pattern, " ")
	for _, p := range openAPI.Paths[path][strings.ToLower(method)].Parameters {
		if p.Ref != "" {
			p = openAPI.Components.Parameters[filepath.Base(p.Ref)]
		}
		if p.In == "query" {
			all = append(all, p)
		}
	}
	return all
}

func TestOpenAPIHasExactlyTheRoutesAndTheirParameters(t *testing.T) {
	described := map[string][]string{}
	for path, operations := range openAPI.Paths {
		for method := range operations {
			pattern := strings.ToUpper(method) + " " + path
			described[pattern] = nil
			for _, p := range parameters(pattern) {
				described[pattern] = append(described[pattern], p.Name)
			}
		}
	}
	if !reflect.DeepEqual(described, api.Routes()) {
		t.Errorf("described: %v\nserved:    %v", described, api.Routes())
	}
}

func TestParametersHaveTheLimitsDescribed(t *testing.T) {
	c := start(t)
	c.Send(c.Fans("ada", 3))
	for pattern := range api.Routes() {
		right := usual(pattern, "ada")
		with := func(name string, value any) call {
			return call{path: fmt.Sprintf("%s&%s=%v", right.path, name, value), body: right.body}
		}
		accepted := []call{right}
		c.refused(with("veiw", "all"), http.StatusBadRequest, `unknown parameter "veiw"`)
		for _, p := range parameters(pattern) {
			switch {
			case p.Required:
				c.refused(usual(pattern, ""), http.StatusBadRequest, p.Name+" is missing")
			case p.Name == "view":
				c.refused(with("view", "../all"), http.StatusNotFound, "there is no view")
			case p.Schema.Maximum > 0:
				accepted = append(accepted, with(p.Name, p.Schema.Minimum), with(p.Name, p.Schema.Maximum))
				c.refused(with(p.Name, p.Schema.Minimum-1), http.StatusBadRequest, "whole number")
				c.refused(with(p.Name, p.Schema.Maximum+1), http.StatusBadRequest, "whole number")
			}
		}
		for _, call := range accepted {
			if a := c.do(call); a.status != http.StatusOK {
				t.Errorf("%s answered %d with %s", call.path, a.status, a.body)
			}
		}
	}
}

func TestSchemasHaveExactlyTheFieldsOfTheCode(t *testing.T) {
	values := map[string][]any{"set.json": {seedset.Set{}}, "change.json": {seedset.Change{}}, "trends.json": {question.Trends{}}}
	for pattern, params := range api.Routes() {
		place := answerSchema(pattern, "application/json")
		if _, err := compile(place); err == nil || api.Answers[pattern] != nil {
			values[place] = []any{api.Answers[pattern]}
			if slices.Contains(params, "as_of") {
				values[place] = append(values[place], question.Origin{})
			}
		}
	}
	for place, parts := range values {
		fields := map[string]string{}
		for _, part := range parts {
			maps.Copy(fields, codedFields(reflect.TypeOf(part)))
		}
		if described, coded := describedShape(must(compile(place))), objectShape(fields); described != coded {
			t.Errorf("%s\ndescribed: %s\ncoded:     %s", place, described, coded)
		}
	}
}

// A shape spells a JSON type, such as {id:string rank?:integer seeds:[number]}.
func objectShape(fields map[string]string) string {
	var spelled []string
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		spelled = append(spelled, name+":"+fields[name])
	}
	return "{" + strings.Join(spelled, " ") + "}"
}

func describedShape(schema *jsonschema.Schema) string {
	fields := map[string]string{}
	for parts := []*jsonschema.Schema{schema}; len(parts) > 0; parts = parts[1:] {
		s := parts[0]
		parts = append(parts, s.AllOf...)
		if s.Ref != nil {
			parts = append(parts, s.Ref)
		}
		for name, property := range s.Properties {
			if !slices.Contains(s.Required, name) {
				name += "?"
			}
			fields[name] = cmp.Or(fields[name], describedShape(property)) // the outer one stands, as in Go
		}
		if values, isMap := s.AdditionalProperties.(*jsonschema.Schema); isMap {
			return "map of " + describedShape(values)
		} else if s.Items2020 != nil {
			return "[" + describedShape(s.Items2020) + "]"
		} else if s.Types != nil && s.Types.String() != "[object]" {
			return strings.Join(s.Types.ToStrings(), "|")
		}
	}
	return objectShape(fields)
}

func codedShape(t reflect.Type) string {
	switch zero := reflect.Zero(t); {
	case t.Implements(reflect.TypeFor[encoding.TextMarshaler]()), t.Kind() == reflect.String:
		return "string"
	case t.Kind() == reflect.Bool:
		return "boolean"
	case zero.CanInt():
		return "integer"
	case zero.CanFloat():
		return "number"
	case t.Kind() == reflect.Pointer:
		return codedShape(t.Elem())
	case t.Kind() == reflect.Slice:
		return "[" + codedShape(t.Elem()) + "]"
	case t.Kind() == reflect.Map:
		return "map of " + codedShape(t.Elem())
	}
	return objectShape(codedFields(t))
}

func codedFields(t reflect.Type) map[string]string {
	fields := map[string]string{}
	for _, field := range reflect.VisibleFields(t) {
		if name, option, _ := strings.Cut(field.Tag.Get("json"), ","); field.IsExported() && !field.Anonymous && name != "-" {
			if option != "" {
				name += "?"
			}
			fields[name] = codedShape(field.Type)
		}
	}
	return fields
}

func TestPublishedRecordsFitTheirSchemas(t *testing.T) {
	c := start(t)
	c.Send(c.Fans("ada", 3))
	for place, topic := range map[string]string{"set.json": c.Settings.OutTopic, "change.json": c.Settings.ChangesTopic(), "trends.json": c.Settings.TrendsTopic(), "status.json": c.Settings.StatusTopic()} {
		for _, record := range c.Kafka.Read(topic, 1) {
			if err := validate(place, string(record.Value)); err != nil {
				t.Errorf("%s: %v", record.Value, err)
			}
		}
	}
}

// Each field of each kind of record takes each of many values, and the reader and the schema must agree.
func TestRecordSchemaAcceptsWhatTheReaderDoes(t *testing.T) {
	document := readSchemaFile[struct {
		OneOf    []struct{ Properties map[string]any } `yaml:"oneOf"`
		Examples []map[string]any                      // one of each kind, in order
	}]("record.json")
	absent, long := new(int), func(n int) string { return strings.Repeat("x", n) }
	general := []any{absent, nil, "", 17, "1772366460", 1.5, true, map[string]any{}, []int{1}, []string{}, []string{"a", ""}}
	texts := []any{"ada", long(step.MaxText), long(step.MaxText + 1), long(4096), long(4097)}
	particular := map[string][]any{
		"op":          {"step", "follow", "unfollow", "retract", "erase", "delete"},
		"source_time": {"2026-03-01T12:00:00Z"}, "target_time": {"2026-03-01T12:00:00Z"},
		"tags": {make([]string, step.MaxTags), make([]string, step.MaxTags+1), []any{texts[1]}, []any{texts[2]}},
	}
	described := map[string]bool{}
	for i, kind := range document.OneOf {
		for field := range kind.Properties {
			described[field] = true
			values, found := particular[field]
			if !found {
				values = texts
			}
			for _, value := range slices.Concat(general, values) {
				record := maps.Clone(document.Examples[i])
				record[field] = value
				if value == absent {
					delete(record, field)
				}
				text := string(must(json.Marshal(record)))
				_, read := new(step.Decoder).Decode(text, 2e15)
				if valid := validate("record.json", text); (read == nil) != (valid == nil) {
					t.Errorf("%.200s\nreader: %v\nschema: %.300v", text, read, valid)
				}
			}
		}
	}
	for field := range step.NumFields {
		if !described[field.String()] || len(described) != int(step.NumFields) {
			t.Errorf("the reader has %s among %d fields, and the schema has %v", field, step.NumFields, described)
		}
	}
}
