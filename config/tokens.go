package config

import (
	"errors"
	"fmt"
	"strings"

	"go.yaml.in/yaml/v3"
)

// Token is a bearer token that may read only some views.
type Token struct {
	Name  string `yaml:"-"`
	File  string `yaml:"token-file"`
	Views List   `yaml:"views"`
}

// Secret reads the token from its file, or else from its variable.
func (t Token) Secret() (Secret, error) { return requiredSecret("token", t.File, "TOKENS_"+t.Name) }

// Tokens is a YAML mapping from names to tokens.
type Tokens struct{ List []Token }

// UnmarshalText implements [encoding.TextUnmarshaler]. No error quotes a value, which may be a misplaced secret.
func (t *Tokens) UnmarshalText(text []byte) error {
	*t = Tokens{}
	return decodeNamed(text, "token", "{sport-team: {token-file: sport-token, views: [sport]}}", func(name string, node *yaml.Node) error {
		token := Token{Name: name}
		if err := decodeKeys(node, &token, "token-file", "views"); err != nil {
			return err
		}
		if len(token.Views) == 0 {
			return errors.New("views must list those that it may read")
		}
		t.List = append(t.List, token)
		return checkPlainName(name)
	})
}

// requiredSecret reads a one-line secret from the file that the key NAME-file gives, or else from a BELLWETHER_ variable.
func requiredSecret(name, file, variable string) (Secret, error) {
	variable = "BELLWETHER_" + strings.ToUpper(strings.ReplaceAll(variable, "-", "_"))
	secret, err := readSecret(file, variable)
	if err != nil {
		return secret, fmt.Errorf("%s-file: %w", name, err)
	}
	text := strings.TrimSpace(secret.Reveal())
	if text == "" {
		return secret, fmt.Errorf("it has no %s; set %s-file, or %s", name, name, variable)
	}
	return Secret{&text}, nil
}
