package registry

import (
	"context"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sr"

	"bellwether/config"
)

// version is the one schema of a subject.
type version struct {
	file
	id int
}

func (v version) context() string { return inContextOf(v.Subject, "") }

func stepSchema(subject string, id int, first, second string) version {
	const text = `{"type":"record","name":"Step","fields":[{"name":%q,"type":"string"},{"name":%q,"type":"string"},{"name":"target_time","type":"long"}]}`
	return version{file{Subject: subject, Text: fmt.Sprintf(text, first, second)}, id}
}

// stepOf holds ada, bo and a time.
func stepOf(id byte) []byte {
	return binary.AppendVarint(append([]byte{0, 0, 0, 0, id}, "\x06ada\x04bo"...), 1772366400)
}

// vendor answers as one registry's source does. Confluent's has contexts, and says which of a schema and a right is
// missing. Redpanda answers 403 for an id that is missing. Karapace answers 404 for a right that is missing.
type vendor struct {
	name     string
	versions []version

	mu       sync.Mutex
	readable []string // subjects
}

func (v *vendor) grant(subjects ...string) {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.readable = append(v.readable, subjects...)
}

// find returns the version that the first test to match any matches, or nil.
func (v *vendor) find(tests ...func(version) bool) *version {
	for _, test := range tests {
		if i := slices.IndexFunc(v.versions, test); i >= 0 {
			return &v.versions[i]
		}
	}
	return nil
}

func (v *vendor) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	v.mu.Lock()
	defer v.mu.Unlock()
	parts := strings.Split(r.URL.Path, "/")
	subject, notFound := parts[2], `{"error_code":40401}`
	found := v.find(func(s version) bool { return s.Subject == subject })
	if parts[1] == "schemas" {
		asked := r.URL.Query().Get("subject")
		hasID := func(s version) bool { return fmt.Sprint(s.id) == parts[3] }
		found = v.find(
			func(s version) bool { return hasID(s) && s.Subject == asked },
			func(s version) bool { return hasID(s) && asked != "" && s.Subject == s.context()+asked },
			func(s version) bool { return hasID(s) && s.context() == inContextOf(asked, "") })
		subject, notFound = "", `{"error_code":40403}`
		if found != nil {
			subject = found.Subject
		}
	}
	switch allowed := slices.Contains(v.readable, subject); {
	case found != nil && allowed:
		_ = json.NewEncoder(w).Encode(found.file)
	case v.name == "Redpanda" && !allowed:
		http.Error(w, `{"error_code":403,"message":"Forbidden (missing required ACLs)"}`, http.StatusForbidden)
	case v.name == "Confluent" && found != nil:
		http.Error(w, `{"error_code":40301}`, http.StatusForbidden)
	default:
		http.Error(w, notFound, http.StatusNotFound)
	}
}

// decoder logs in, and reads a topic that ends with the given records.
func (v *vendor) decoder(t *testing.T, subject string, topic ...*kgo.Record) *Decoder {
	server := httptest.NewServer(v)
	t.Cleanup(server.Close)
	d := newDecoder(t, config.Registry{URLs: []string{server.URL}, Subject: subject, User: "ada", PasswordFile: writeFile(t, []byte("right"))}, "")
	d.Latest = func(context.Context) ([]*kgo.Record, error) { return topic, nil }
	return d
}

func topicOf(values ...[]byte) (records []*kgo.Record) {
	for offset, value := range values {
		records = append(records, &kgo.Record{Topic: "shares", Offset: int64(offset), Value: value})
	}
	return records
}

func TestAnIDIsLookedUpInItsContext(t *testing.T) {
	outer := version{file{Subject: ":.prod:shares-value", Text: `"Step"`, References: []sr.SchemaReference{{Name: "Step", Subject: "step", Version: 1}}}, 2}
	v := &vendor{name: "Confluent", versions: []version{
		stepSchema("other-value", 1, "target", "source"), stepSchema("step", 2, "target", "source"),
		stepSchema(":.prod:shares-value", 1, "source", "target"), stepSchema(":.prod:step", 3, "source", "target"), outer,
	}}
	v.grant("other-value", "step", ":.prod:shares-value", ":.prod:step")
	expect(t, v.decoder(t, ""), stepOf(1), plainStep)
	expect(t, v.decoder(t, ""), stepOf(2), plainStep)
	expect(t, v.decoder(t, ":.prod:"), stepOf(3), plainStep)
	expect(t, v.decoder(t, "other-value"), stepOf(1), `{"source":"bo","target":"ada"`)
}

func TestABadRecordIsRefusedAndAMissingRightIsWaitedFor(t *testing.T) {
	for _, name := range []string{"Confluent", "Redpanda", "Karapace"} {
		for _, subject := range []string{"shares-value", "shop.Share"} { // named for the topic, or for the record's type
			t.Run(name+"/"+subject, func(t *testing.T) {
				v := &vendor{name: name, versions: []version{stepSchema("secret-value", 1, "a", "b"), stepSchema(subject, 7, "source", "target")}}
				v.grant("unrelated-value")
				topic := topicOf(stepOf(99), stepOf(7), []byte(wholeStep), stepOf(7))
				d := v.decoder(t, "", topic...)
				for _, r := range []*kgo.Record{topic[0], topic[1], topic[3]} {
					expectOf(t, d, r, "wait", "check the login", "shares-value")
				}
				if err := d.Check(t.Context(), "shares"); !errors.Is(err, ErrWithheld) {
					t.Errorf("without the right, the check gave %v", err)
				}

				v.grant(subject)
				expectOf(t, d, topic[0], "unknown_schema", "no schema 99")
				expectOf(t, d, topic[1], plainStep)
				must(t, v.decoder(t, subject).Check(t.Context(), "shares"))
			})
		}
		t.Run(name+"/JSON", func(t *testing.T) {
			v, topic := &vendor{name: name}, topicOf([]byte(wholeStep), stepOf(99), []byte(wholeStep))
			expectOf(t, v.decoder(t, "", topic[:2]...), topic[1], "wait") // it may be the first record of a new producer
			expectOf(t, v.decoder(t, "", topic...), topic[1], "unknown_schema")
		})
	}
}

func TestAReferenceThatIsWithheldIsWaitedFor(t *testing.T) {
	outer := version{file{Subject: "shares-value", Text: `"Step"`, References: []sr.SchemaReference{{Name: "Step", Subject: "step", Version: 1}}}, 2}
	v := &vendor{name: "Karapace", versions: []version{stepSchema("step", 1, "source", "target"), outer}, readable: []string{"shares-value"}}
	d := v.decoder(t, "")
	expect(t, d, stepOf(2), "wait", `the subject "step"`)
	v.grant("step")
	expect(t, d, stepOf(2), plainStep)
}

func TestARightThatArrivesMeanwhileRefusesNothing(t *testing.T) {
	v := &vendor{name: "Karapace", versions: []version{stepSchema("shop.Share", 7, "source", "target")}}
	d, topic := v.decoder(t, ""), topicOf(stepOf(7), stepOf(7))
	d.Latest = func(context.Context) ([]*kgo.Record, error) {
		v.grant("shop.Share")
		return topic, nil
	}
	expectOf(t, d, topic[0], plainStep)
}

func TestConfluentCloudsBearerLogin(t *testing.T) {
	f := newFake(t)
	f.guard = func(w http.ResponseWriter, r *http.Request) bool {
		wrong := r.Header.Get("target-sr-cluster") != "lsrc-1" || r.Header.Get("Confluent-Identity-Pool-Id") != "pool-2"
		if wrong {
			w.WriteHeader(http.StatusUnauthorized)
		}
		return wrong
	}
	server := httptest.NewServer(f)
	defer server.Close()
	settings := config.Registry{URLs: []string{server.URL}, TokenFile: writeFile(t, []byte("token"))}
	expect(t, newDecoder(t, settings, ""), f.value("avro/step"), "wait", "401")
	settings.Cluster, settings.Pool = "lsrc-1", "pool-2"
	expect(t, newDecoder(t, settings, ""), f.value("avro/step"), wholeStep)
}
