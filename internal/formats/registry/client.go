package registry

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/twmb/franz-go/pkg/sr"

	"bellwether/config"
	"bellwether/internal/retry"
	"bellwether/pkg/step"
)

const (
	// replicationLag is how long after a record was written its schema may still be on its way to the node that is asked.
	replicationLag = 2 * time.Second
	// maxReferences bounds the schemas that one may refer to, directly or not.
	maxReferences = 1000
)

// file is a schema as the registry gives it.
type file struct {
	Name       string               `json:"-"` // by which others refer to it
	Text       string               `json:"schema"`
	Type       string               `json:"schemaType"`
	References []sr.SchemaReference `json:"references"`
}

type client struct{ api *sr.Client }

func newClient(settings config.Registry) (*client, error) {
	secure, err := settings.TLS()
	if err != nil {
		return nil, err
	}
	// A login that cannot be read should stop the start, and not the first Avro record.
	if err := settings.Login(&http.Request{Header: http.Header{}}); err != nil {
		return nil, err
	}
	// A schema that is soft-deleted still describes the records that were written with it.
	api, err := sr.NewClient(sr.URLs(settings.URLs...), sr.DialTLSConfig(secure), sr.PreReq(settings.Login),
		sr.UserAgent("bellwether"), sr.DefaultParams(sr.ShowDeleted))
	return &client{api}, err
}

// check asks for a schema, since a reader's login may not be allowed to list them. That there is none is a good answer.
func (c *client) check(ctx context.Context) error {
	if _, err := c.get(ctx, "/schemas/ids/1"); !errors.Is(err, errNotFound) {
		return err
	}
	return nil
}

// fetch returns all that a schema refers to, each after its own references, and last the schema itself.
// The error is a refusal, or wraps [ErrUnavailable].
func (c *client) fetch(ctx context.Context, id schemaID, written time.Time) ([]file, error) {
	path := "/schemas/ids/" + id.String()
	if id.number < 0 {
		path = "/schemas/guids/" + id.String()
	}
	root, err := c.get(ctx, path)
	if wait := min(replicationLag, time.Until(written.Add(replicationLag))); errors.Is(err, errNotFound) && wait > 0 {
		retry.Sleep(ctx, wait)
		root, err = c.get(ctx, path)
	}
	if errors.Is(err, errNotFound) {
		return nil, step.Refuse(UnknownSchema, "the registry has no schema %v; check that --schema-registry is the one that the producer uses", id)
	} else if err != nil {
		return nil, err
	}

	var files []file
	seen := map[string]bool{}
	var add func(file) error
	add = func(f file) error {
		for _, reference := range f.References {
			if seen[reference.Name] {
				continue
			}
			if seen[reference.Name] = true; len(seen) > maxReferences {
				return step.Refuse(BadSchema, "schema %v refers to more than %d others", id, maxReferences)
			}
			referred, err := c.get(ctx, "/subjects/"+url.PathEscape(reference.Subject)+"/versions/"+strconv.Itoa(reference.Version))
			if errors.Is(err, errNotFound) {
				return step.Refuse(UnknownSchema, "schema %v refers to version %d of %s, which the registry does not have", id, reference.Version, step.Quote(reference.Subject))
			} else if err != nil {
				return err
			}
			referred.Name = reference.Name
			if err := add(referred); err != nil {
				return err
			}
		}
		files = append(files, f)
		return nil
	}
	err = add(root)
	return files, err
}

var errNotFound = errors.New("not found")

// get believes that a schema does not exist only on the registry's own word. A bare 404 may be a proxy's.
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
	case answer.ErrorCode == sr.ErrSubjectNotFound.Code, answer.ErrorCode == sr.ErrVersionNotFound.Code, answer.ErrorCode == sr.ErrSchemaNotFound.Code:
		return f, errNotFound
	}
	advice := ""
	switch answer.StatusCode {
	case http.StatusUnauthorized, http.StatusForbidden:
		advice = "; check the login, and that it may read the topic's subjects"
	case http.StatusNotFound:
		advice = "; check the path in --schema-registry"
	}
	return f, fmt.Errorf("%w: %s answered %d %s%s", ErrUnavailable, answer.URL, answer.StatusCode, step.Quote(answer.Error()), advice)
}
