package config

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	awssdk "github.com/aws/aws-sdk-go-v2/aws"
	awsconfig "github.com/aws/aws-sdk-go-v2/config"
	"github.com/twmb/franz-go/pkg/sasl/aws"
	"github.com/twmb/franz-go/pkg/sasl/oauth"
	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"

	"bellwether/pkg/stream"
)

// mechanism also takes a name as Kafka's own settings spell it, such as AWS_MSK_IAM.
func (k Kafka) mechanism() stream.Mechanism {
	return stream.Mechanism(strings.ReplaceAll(strings.ToLower(k.SASL), "_", "-"))
}

// RFC 7628 allows only these characters in an extension.
var saslExtension = regexp.MustCompile(`^[A-Za-z]+=[ -~]+$`)

func (k Kafka) validateLogin() error {
	mechanism := k.mechanism()
	switch mechanism {
	case "", stream.Plain, stream.ScramSHA256, stream.ScramSHA512, stream.OAuthBearer:
		if (k.SASL == "") != (k.User == "") || k.SASL == "" && k.PasswordFile != "" {
			return errors.New("kafka-sasl, kafka-user and a password go together")
		}
	case stream.AWSMSKIAM:
		if k.User != "" || k.PasswordFile != "" {
			return errors.New("aws-msk-iam takes no kafka-user or password; it uses the credentials that AWS's own tools would")
		}
	default:
		return fmt.Errorf("kafka-sasl is %q; it must be plain, scram-sha-256, scram-sha-512, oauthbearer or aws-msk-iam", k.SASL)
	}
	if mechanism != stream.OAuthBearer {
		if k.TokenURL != "" || len(k.Scope)+len(k.Extensions) > 0 {
			return errors.New("kafka-token-url, kafka-scope and kafka-sasl-extensions need kafka-sasl oauthbearer")
		}
		return nil
	}
	if u, err := url.Parse(k.TokenURL); err != nil || u.Scheme != "https" && u.Scheme != "http" || u.Host == "" || u.User != nil {
		return errors.New("oauthbearer needs kafka-token-url, without a login in it, such as https://login.example.org/oauth2/token")
	}
	if i := slices.IndexFunc(k.Extensions, func(e string) bool { return !saslExtension.MatchString(e) }); i >= 0 {
		return fmt.Errorf("kafka-sasl-extensions has %q; each must be KEY=VALUE, with only letters in the key", k.Extensions[i])
	}
	return nil
}

func (k Kafka) login() (login stream.SASL, err error) {
	login.Mechanism = k.mechanism()
	switch login.Mechanism {
	case "":
		return login, nil
	case stream.AWSMSKIAM:
		login.AWS, err = awsLogin()
		return login, err
	}
	password, err := readSecret(k.PasswordFile, "BELLWETHER_KAFKA_PASSWORD")
	if err != nil {
		return login, fmt.Errorf("kafka-password-file: %w", err)
	}
	if password.Reveal() == "" {
		return login, errors.New("kafka-sasl needs a password: set --kafka-password-file or BELLWETHER_KAFKA_PASSWORD")
	}
	login.User, login.Password = k.User, password.Reveal
	if login.Mechanism == stream.OAuthBearer {
		login.OAuth = k.oauthLogin(password)
	}
	return login, nil
}

// oauthLogin gets tokens by the client credentials grant. It uses each for half of its
// life, so that a broker never gives a session that is about to expire.
func (k Kafka) oauthLogin(secret Secret) func(context.Context) (oauth.Auth, error) {
	grant := clientcredentials.Config{ClientID: k.User, ClientSecret: secret.Reveal(), TokenURL: k.TokenURL, Scopes: k.Scope}
	client := &http.Client{Timeout: 10 * time.Second, Transport: &http.Transport{Proxy: http.ProxyFromEnvironment, DisableKeepAlives: true}}
	auth := oauth.Auth{Extensions: map[string]string{}}
	for _, extension := range k.Extensions {
		key, value, _ := strings.Cut(extension, "=")
		auth.Extensions[key] = value
	}
	var mu sync.Mutex
	var renewAt, expiry time.Time
	return func(ctx context.Context) (oauth.Auth, error) {
		mu.Lock()
		defer mu.Unlock()
		if now := time.Now(); now.After(renewAt) {
			token, err := grant.Token(context.WithValue(ctx, oauth2.HTTPClient, client))
			if err == nil {
				auth.Token, expiry, renewAt = token.AccessToken, token.Expiry, now.Add(token.Expiry.Sub(now)/2)
			} else if now.After(expiry) { // until then the old token sees the service through an outage
				return oauth.Auth{}, fmt.Errorf("the token server gave no token: %.300w", err)
			}
		}
		return auth, nil
	}
}

// awsLogin takes credentials from where AWS's tools do: the environment, a profile, or the
// role of the pod, task or instance. The SDK caches them, and renews those that expire.
func awsLogin() (func(context.Context) (aws.Auth, error), error) {
	settings, err := awsconfig.LoadDefaultConfig(context.Background(),
		awsconfig.WithCredentialsCacheOptions(func(o *awssdk.CredentialsCacheOptions) { o.ExpiryWindow = 5 * time.Minute }))
	if err != nil {
		return nil, fmt.Errorf("aws-msk-iam: %w", err)
	}
	return func(ctx context.Context) (aws.Auth, error) {
		found, err := settings.Credentials.Retrieve(ctx)
		if err != nil {
			return aws.Auth{}, fmt.Errorf("no AWS credentials: %w", err)
		}
		return aws.Auth{AccessKey: found.AccessKeyID, SecretKey: found.SecretAccessKey, SessionToken: found.SessionToken, UserAgent: "bellwether"}, nil
	}, nil
}
