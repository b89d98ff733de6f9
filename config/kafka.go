package config

import (
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"strings"

	"bellwether/pkg/stream"
)

// Kafka says how to reach the cluster.
type Kafka struct {
	Brokers []string `default:"localhost:9092" help:"Kafka brokers, as HOST:PORT."`

	TLS  bool   `name:"kafka-tls" help:"Connect over TLS. The next three flags imply it."`
	CA   string `name:"kafka-ca" placeholder:"FILE" help:"PEM certificates to trust in place of the system's."`
	Cert string `name:"kafka-cert" placeholder:"FILE" help:"PEM client certificate, for mutual TLS."`
	Key  string `name:"kafka-key" placeholder:"FILE" help:"The client certificate's private key."`

	SASL         string   `name:"kafka-sasl" placeholder:"MECHANISM" help:"Log in with plain, scram-sha-256, scram-sha-512, oauthbearer or aws-msk-iam."`
	User         string   `name:"kafka-user" placeholder:"NAME" help:"User to log in as. For oauthbearer, the client id."`
	PasswordFile string   `name:"kafka-password-file" placeholder:"FILE" help:"File with the password or the client secret. Or set BELLWETHER_KAFKA_PASSWORD."`
	TokenURL     string   `name:"kafka-token-url" placeholder:"URL" help:"For oauthbearer: the token endpoint of the identity provider."`
	Scope        []string `name:"kafka-scope" placeholder:"SCOPE" help:"For oauthbearer: scopes to ask for."`
	Extensions   []string `name:"kafka-sasl-extensions" placeholder:"KEY=VALUE" help:"For oauthbearer: extensions, such as Confluent Cloud's logicalCluster and identityPoolId."`

	Compression string `name:"kafka-compression" placeholder:"CODEC" help:"Write with none, gzip, snappy, lz4 or zstd. The default is snappy, or none if the brokers refuse it."`
}

// Validate checks that the settings fit together.
func (k Kafka) Validate() error {
	if len(k.Brokers) == 0 {
		return errors.New("brokers is empty; it must list HOST:PORT, such as localhost:9092")
	}
	for _, broker := range k.Brokers {
		if strings.Contains(broker, "@") {
			return errors.New("brokers takes no login; use kafka-user and kafka-password-file")
		}
		if _, port, err := net.SplitHostPort(broker); err != nil || port == "" || strings.Contains(broker, "/") {
			return fmt.Errorf("brokers has %q; each must be HOST:PORT, such as localhost:9092", broker)
		}
	}
	switch {
	case !stream.Compression(k.Compression).Known():
		return fmt.Errorf("kafka-compression is %q; it must be none, gzip, snappy, lz4 or zstd", k.Compression)
	case (k.Cert == "") != (k.Key == ""):
		return errors.New("kafka-cert and kafka-key go together")
	}
	return k.validateLogin()
}

// Cluster reads the files that the settings name.
func (k Kafka) Cluster() (cluster stream.Cluster, err error) {
	cluster.Compression = stream.Compression(k.Compression)
	for _, broker := range k.Brokers {
		cluster.Brokers = append(cluster.Brokers, strings.TrimSpace(broker))
	}
	if k.TLS || k.CA != "" || k.Cert != "" || k.mechanism() == stream.AWSMSKIAM { // MSK takes IAM only over TLS
		cluster.TLS, err = k.tlsConfig()
		if err != nil {
			return cluster, err
		}
	}
	cluster.SASL, err = k.login()
	return cluster, err
}

func (k Kafka) tlsConfig() (*tls.Config, error) {
	secure, err := trusting("kafka-ca", k.CA)
	if err != nil {
		return nil, err
	}
	if k.Cert != "" {
		certificate, err := tls.LoadX509KeyPair(k.Cert, k.Key)
		if err != nil {
			return nil, fmt.Errorf("kafka-cert and kafka-key: %w", err)
		}
		secure.Certificates = []tls.Certificate{certificate}
	}
	return secure, nil
}
