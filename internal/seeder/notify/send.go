package notify

import (
	"bytes"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"regexp"
	"strconv"
	"strings"
	"time"

	"bellwether/config"
)

const (
	requestTimeout = 10 * time.Second
	// maxRetryAfter keeps one absurd answer from silencing a webhook for good.
	maxRetryAfter = 24 * time.Hour
)

// Message is what one request carries.
type Message struct {
	Schema  int     `json:"schema"`
	Seeder  string  `json:"seeder"` // its host's name
	Alerts  []Alert `json:"alerts"`
	Dropped int     `json:"dropped,omitzero"` // older alerts that did not fit in the queue, or that the receiver would not take
}

var hostname, _ = os.Hostname()

// send makes one request. It reads the secrets afresh, so they can be replaced while the seeder runs. No error holds any part of the URL.
func send(ctx context.Context, transport http.RoundTripper, hook config.Webhook, b batch) error {
	address, key, err := hook.Secrets()
	if err != nil {
		return err
	}
	m := Message{1, hostname, b.Alerts, b.Dropped}
	var payload any = m
	if hook.Format == config.FormatSlack {
		payload = slackMessage(m)
	}
	body, err := json.Marshal(payload)
	if err != nil {
		return err
	}
	request, _ := http.NewRequestWithContext(ctx, http.MethodPost, address.Reveal(), bytes.NewReader(body)) // Secrets has parsed the URL
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("User-Agent", "bellwether")
	if key != nil {
		sign(request.Header, key, b.ID, time.Now(), body)
	}
	// Following a redirect would turn the POST into a GET, whose success delivers nothing.
	client := http.Client{Transport: transport, Timeout: requestTimeout, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	response, err := client.Do(request)
	if failed, ok := errors.AsType[*url.Error](err); ok {
		return errors.New(strings.ReplaceAll(failed.Err.Error(), request.URL.Hostname(), "(host)"))
	}
	defer response.Body.Close()
	answer, _ := io.ReadAll(io.LimitReader(response.Body, 4<<10))
	if response.StatusCode/100 == 2 {
		return nil
	}
	return &statusError{response.StatusCode, string(errorCode.Find(answer)), retryAfter(response.Header.Get("Retry-After"))}
}

// sign follows the Standard Webhooks specification.
func sign(header http.Header, key []byte, id string, at time.Time, body []byte) {
	timestamp := strconv.FormatInt(at.Unix(), 10)
	mac := hmac.New(sha256.New, key)
	fmt.Fprintf(mac, "%s.%s.%s", id, timestamp, body)
	header.Set("Webhook-Id", id)
	header.Set("Webhook-Timestamp", timestamp)
	header.Set("Webhook-Signature", "v1,"+base64.StdEncoding.EncodeToString(mac.Sum(nil)))
}

// errorCode matches an answer such as Slack's channel_not_found. Any other may quote the URL.
var errorCode = regexp.MustCompile(`^[a-z]+(_[a-z]+){1,5}$`)

// statusError is an answer other than success.
type statusError struct {
	status     int
	code       string
	retryAfter time.Duration
}

func (e *statusError) Error() string {
	return strings.TrimSpace(fmt.Sprintf("the receiver answered %d %s %s", e.status, http.StatusText(e.status), e.code))
}

// passing reports whether the receiver is busy or down, which says nothing of the message.
func (e *statusError) passing() bool {
	return e.status == http.StatusRequestTimeout || e.status == http.StatusTooManyRequests || e.status >= http.StatusBadGateway
}

// retryAfter reads seconds or a date. The result is not positive if the header is neither.
func retryAfter(header string) time.Duration {
	if date, err := http.ParseTime(header); err == nil {
		return min(time.Until(date), maxRetryAfter)
	}
	seconds, _ := strconv.ParseUint(header, 10, 32)
	return min(time.Duration(seconds)*time.Second, maxRetryAfter)
}
