package config

import (
	"crypto/tls"
	"errors"
	"fmt"
	"net/http"
	"net/url"
)

// Registry says how to reach a schema registry.
type Registry struct {
	URLs    []string `name:"schema-registry" placeholder:"URL" help:"Schema registry, for records in Avro or Protobuf. Give several addresses of one registry to fail over."`
	Subject string   `name:"schema-registry-subject" placeholder:"NAME" help:"The subject that schema ids are looked up under, if not TOPIC-value. It may name a context, as in :.prod:shares-value."`

	User         string `name:"schema-registry-user" placeholder:"NAME" help:"User or API key for basic login."`
	PasswordFile string `name:"schema-registry-password-file" placeholder:"FILE" help:"File with that user's password. Or set BELLWETHER_SCHEMA_REGISTRY_PASSWORD."`
	TokenFile    string `name:"schema-registry-token-file" placeholder:"FILE" help:"File with a bearer token, read for each request. Or set BELLWETHER_SCHEMA_REGISTRY_TOKEN."`
	Cluster      string `name:"schema-registry-cluster" placeholder:"ID" help:"With a bearer token on Confluent Cloud, the registry's id, such as lsrc-abc123."`
	Pool         string `name:"schema-registry-identity-pool" placeholder:"ID" help:"With a bearer token on Confluent Cloud, the identity pool, such as pool-abcd."`

	CA   string `name:"schema-registry-ca" placeholder:"FILE" help:"PEM certificates to trust in place of the system's."`
	Cert string `name:"schema-registry-cert" placeholder:"FILE" help:"PEM client certificate, for mutual TLS."`
	Key  string `name:"schema-registry-key" placeholder:"FILE" help:"The client certificate's private key."`
}

// Validate checks that the settings fit together.
func (r Registry) Validate() error {
	for _, address := range r.URLs {
		switch u, _ := url.Parse(address); {
		case !isWebURL(address):
			return errors.New("schema-registry must be a URL, such as http://localhost:8081")
		case u.User != nil:
			return errors.New("schema-registry takes no login; use schema-registry-user and schema-registry-password-file")
		case u.Scheme == "http" && r.CA+r.Cert != "":
			return errors.New("schema-registry-ca and schema-registry-cert need an https address")
		}
	}
	switch {
	case len(r.URLs) == 0 && r.User+r.PasswordFile+r.TokenFile+r.Cluster+r.Pool+r.CA+r.Cert+r.Key != "":
		return errors.New("the registry's login is set, but not its address; add schema-registry")
	case (r.Cert == "") != (r.Key == ""):
		return errors.New("schema-registry-cert and schema-registry-key go together")
	case r.User == "" && r.PasswordFile != "":
		return errors.New("schema-registry-password-file needs schema-registry-user")
	case r.User != "" && r.Cluster+r.Pool != "":
		return errors.New("schema-registry-cluster and schema-registry-identity-pool go with a bearer token, not with schema-registry-user")
	case r.User != "" && r.TokenFile != "":
		return errors.New("set schema-registry-user or schema-registry-token-file, not both")
	}
	return nil
}

// TLS reads the certificates that the settings name.
func (r Registry) TLS() (*tls.Config, error) {
	secure, err := trusting("schema-registry-ca", r.CA)
	if err != nil || r.Cert == "" {
		return secure, err
	}
	certificate, err := tls.LoadX509KeyPair(r.Cert, r.Key)
	if err != nil {
		return nil, fmt.Errorf("schema-registry-cert and schema-registry-key: %w", err)
	}
	secure.Certificates = []tls.Certificate{certificate}
	return secure, nil
}

// Login adds the password or the token to a request. It reads them afresh, so they can be replaced while the service runs.
func (r Registry) Login(request *http.Request) error {
	if r.User == "" {
		token, err := readSecret(r.TokenFile, "BELLWETHER_SCHEMA_REGISTRY_TOKEN")
		if err != nil {
			return fmt.Errorf("schema-registry-token-file: %w", err)
		}
		if token.Reveal() != "" {
			request.Header.Set("Authorization", "Bearer "+token.Reveal())
		}
		for header, value := range map[string]string{"target-sr-cluster": r.Cluster, "Confluent-Identity-Pool-Id": r.Pool} {
			if value != "" {
				request.Header.Set(header, value)
			}
		}
		return nil
	}
	password, err := readSecret(r.PasswordFile, "BELLWETHER_SCHEMA_REGISTRY_PASSWORD")
	if err != nil {
		return fmt.Errorf("schema-registry-password-file: %w", err)
	}
	if password.Reveal() == "" {
		return errors.New("schema-registry-user needs a password: set --schema-registry-password-file or BELLWETHER_SCHEMA_REGISTRY_PASSWORD")
	}
	request.SetBasicAuth(r.User, password.Reveal())
	return nil
}
