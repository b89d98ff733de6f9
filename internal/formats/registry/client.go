package registry

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"github.com/twmb/franz-go/pkg/sr"

	"bellwether/config"
	"bellwether/pkg/step"
)

// maxReferences bounds the schemas that one may refer to, directly or not.
const maxReferences = 1000

// ErrWithheld says that the registry lacks something, or that the login may not read it. Redpanda
// answers 403 for both, and Karapace answers 404 for both, so as not to tell a stranger what exists.
var ErrWithheld = errors.New("it does not exist, or the login may not read it")

// errAbsent is the registry's word that something does not exist, where it has no login to hide it from.
var errAbsent = fmt.Errorf("it does not exist%.0w", ErrWithheld)

// file is a schema as the registry gives it.
type file struct {
	Name       string               `json:"-"` // by which others refer to it
	Subject    string               `json:"subject"`
	Text       string               `json:"schema"`
	Type       string               `json:"schemaType"`
	References []sr.SchemaReference `json:"references"`
}

type client struct {
	api       *sr.Client
	subject   string // if not the topic's own
	anonymous bool
}

func newClient(settings config.Registry) (*client, error) {
	secure, err := settings.TLS()
	if err != nil {
		return nil, err
	}
	// A login that cannot be read should stop the start, and not the first Avro record.
	trial := &http.Request{Header: http.Header{}}
	if err := settings.Login(trial); err != nil {
		return nil, err
	}
	// A schema that is soft-deleted still describes the records that were written with it.
	api, err := sr.NewClient(sr.URLs(settings.URLs...), sr.DialTLSConfig(secure), sr.PreReq(settings.Login),
		sr.UserAgent("bellwether"), sr.DefaultParams(sr.ShowDeleted))
	return &client{api: api, subject: settings.Subject, anonymous: len(trial.Header) == 0 && settings.Cert == ""}, err
}

func (c *client) subjectOf(topic string) string { return cmp.Or(c.subject, topic+"-value") }

// checkSubject asks for the topic's latest schema, which takes the same right as asking by its id.
func (c *client) checkSubject(ctx context.Context, topic string) error {
	subject := c.subjectOf(topic)
	_, err := c.get(ctx, "/subjects/"+url.PathEscape(subject)+"/versions/latest")
	if errors.Is(err, ErrWithheld) {
		return fmt.Errorf("the subject %s: %w", subject, err)
	}
	return err
}

// byID sends the subject, as Confluent's deserializers do. Each context of a registry numbers
// its schemas from 1, so an id alone can give a schema of another context.
func (c *client) byID(ctx context.Context, id schemaID, topic string) (file, error) {
	subject := c.subjectOf(topic)
	path := "/schemas/ids/" + id.String()
	if id.number < 0 {
		path = "/schemas/guids/" + id.String()
	}
	f, err := c.get(sr.WithParams(ctx, sr.ShowDeleted, sr.Subject(subject)), path)
	f.Subject = inContextOf(subject, f.Subject)
	return f, err
}

// inContextOf puts a subject that names no context in that of another, such as ":.prod:shares-value".
func inContextOf(parent, subject string) string {
	rest, qualified := strings.CutPrefix(parent, ":.")
	if !qualified || strings.HasPrefix(subject, ":.") {
		return subject
	}
	name, _, _ := strings.Cut(rest, ":")
	return ":." + name + ":" + subject
}

// withReferences returns all that a schema refers to, each after its own references, and last the schema itself.
// The error is a refusal, or wraps [ErrUnavailable].
func (c *client) withReferences(ctx context.Context, id schemaID, root file) ([]file, error) {
	var files []file
	seen := map[string]bool{}
	var add func(file) error
	add = func(f file) error {
		for _, reference := range f.References {
			if seen[reference.Name] {
				continue
			}
			seen[reference.Name] = true
			if len(seen) > maxReferences {
				return step.Refuse(BadSchema, "schema %v refers to more than %d others", id, maxReferences)
			}
			subject := inContextOf(f.Subject, reference.Subject)
			referred, err := c.get(ctx, "/subjects/"+url.PathEscape(subject)+"/versions/"+strconv.Itoa(reference.Version))
			switch {
			case errors.Is(err, errAbsent):
				return step.Refuse(UnknownSchema, "schema %v refers to version %d of %s, which the registry does not have", id, reference.Version, step.Quote(subject))
			case errors.Is(err, ErrWithheld): // a registry keeps what is referred to, so a right is missing
				return fmt.Errorf("%w: schema %v refers to the subject %s; check the login, and that it may read that subject", ErrUnavailable, id, step.Quote(subject))
			case err != nil:
				return err
			}
			referred.Name, referred.Subject = reference.Name, subject
			if err := add(referred); err != nil {
				return err
			}
		}
		files = append(files, f)
		return nil
	}
	err := add(root)
	return files, err
}

// get returns an error that wraps [ErrWithheld] or [ErrUnavailable]. A 404 without a registry's own code may be a proxy's.
func (c *client) get(ctx context.Context, path string) (f file, _ error) {
	err := c.api.Do(ctx, http.MethodGet, path, nil, &f)
	answer, answered := errors.AsType[*sr.ResponseError](err)
	switch {
	case err == nil && f.Text != "":
		return f, nil
	case err == nil:
		return f, fmt.Errorf("%w: the answer to %s holds no schema; check --schema-registry", ErrUnavailable, path)
	case !answered:
		return f, fmt.Errorf("%w: %w", ErrUnavailable, err)
	}
	notFound := answer.ErrorCode == sr.ErrSubjectNotFound.Code || answer.ErrorCode == sr.ErrVersionNotFound.Code || answer.ErrorCode == sr.ErrSchemaNotFound.Code
	noGUIDs := answer.StatusCode == http.StatusNotFound && strings.HasPrefix(path, "/schemas/guids/") // only Confluent's has that route
	advice := ""
	switch {
	case notFound && c.anonymous:
		return f, errAbsent
	case notFound, noGUIDs, answer.StatusCode == http.StatusForbidden:
		return f, ErrWithheld
	case answer.StatusCode == http.StatusUnauthorized:
		advice = "; check the login"
	case answer.StatusCode == http.StatusNotFound:
		advice = "; check the path in --schema-registry"
	}
	return f, fmt.Errorf("%w: %s answered %d %s%s", ErrUnavailable, answer.URL, answer.StatusCode, step.Quote(answer.Error()), advice)
}
