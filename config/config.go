// Package config holds the typed settings of the programs, and their validation.
//
// A field is at once a flag, a BELLWETHER_* variable and a key of the YAML
// file; bellwether.yaml in this directory is a commented example. Secrets are
// never settings: a setting names the file that holds one.
package config

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"os"
	"strings"

	"github.com/alecthomas/kong"
)

// Defaults returns settings as a program has them when it is given none.
func Defaults[T Ingest | Seeder]() T {
	var settings T
	if err := kong.ApplyDefaults(&settings); err != nil {
		panic(err) // a default in a tag is wrong
	}
	return settings
}

// Secret is text that prints as a placeholder, so that no log or error can carry it.
type Secret struct{ value *string }

// Reveal returns the text, or "" if there is none.
func (s Secret) Reveal() string {
	if s.value == nil {
		return ""
	}
	return *s.value
}

func (Secret) String() string { return "(secret)" }

// readSecret takes a secret from its file if one is named, and otherwise from the variable.
func readSecret(file, variable string) (Secret, error) {
	value := os.Getenv(variable)
	if file != "" {
		text, err := os.ReadFile(file)
		if err != nil {
			return Secret{}, err
		}
		value = strings.TrimRight(string(text), "\r\n")
		if value == "" {
			return Secret{}, fmt.Errorf("%s is empty", file)
		}
	}
	return Secret{&value}, nil
}

// trusting returns a client's TLS settings, with the certificates in a setting's file or, without one, the system's.
func trusting(setting, file string) (*tls.Config, error) {
	secure := &tls.Config{MinVersion: tls.VersionTLS12}
	if file == "" {
		return secure, nil
	}
	pem, err := os.ReadFile(file)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", setting, err)
	}
	secure.RootCAs = x509.NewCertPool()
	if !secure.RootCAs.AppendCertsFromPEM(pem) {
		return nil, fmt.Errorf("%s: %s holds no PEM certificate", setting, file)
	}
	return secure, nil
}
