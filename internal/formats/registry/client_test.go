package registry

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	"bellwether/config"
)

func writeFile(t *testing.T, content []byte) string {
	path := filepath.Join(t.TempDir(), "file")
	must(t, os.WriteFile(path, content, 0o600))
	return path
}

func TestARegistryThatCannotAnswerRefusesNothing(t *testing.T) {
	answer := func(status int, body string) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) { http.Error(w, body, status) }
	}
	for cause, handler := range map[string]http.HandlerFunc{
		"500":             answer(http.StatusInternalServerError, `{"error_code":50001,"message":"Error in the backend data store"}`),
		"429":             answer(http.StatusTooManyRequests, ""),
		"check the login": answer(http.StatusForbidden, `{"error_code":40301}`),
		"check the path":  answer(http.StatusNotFound, "<html>no such route</html>"),
		"holds no schema": answer(http.StatusOK, "{}"),
		"unavailable":     answer(http.StatusOK, "<html>sign in</html>"),
		"EOF":             func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) },
	} {
		for _, path := range []string{"/schemas/ids/4", "/subjects/user/versions/1"} {
			f := newFake(t)
			f.guard = func(w http.ResponseWriter, r *http.Request) bool {
				if r.URL.Path == path {
					handler(w, r)
				}
				return r.URL.Path == path
			}
			d := f.decoder(t, shareColumns)
			expect(t, d, f.value("shares/1"), "wait", cause)
			f.edit(func() { f.guard = nil })
			expect(t, d, f.value("shares/1"), `{"source"`)
		}
	}
}

func TestASecondAddressTakesOver(t *testing.T) {
	f := newFake(t)
	first, second := httptest.NewServer(f), httptest.NewServer(f)
	defer second.Close()
	first.Close()
	expect(t, newDecoder(t, config.Registry{URLs: []string{first.URL, second.URL}}, ""), f.value("avro/step"), wholeStep)
}

func TestLogins(t *testing.T) {
	secret := writeFile(t, nil)
	for header, settings := range map[string]config.Registry{"Basic YWRhOnJpZ2h0": {User: "ada", PasswordFile: secret}, "Bearer right": {TokenFile: secret}} {
		f := newFake(t)
		f.guard = func(w http.ResponseWriter, r *http.Request) bool {
			wrong := r.Header.Get("Authorization") != header
			if wrong {
				w.WriteHeader(http.StatusUnauthorized)
			}
			return wrong
		}
		server := httptest.NewServer(f)
		defer server.Close()
		settings.URLs = []string{server.URL}
		must(t, os.WriteFile(secret, []byte("expired\n"), 0o600))
		d := newDecoder(t, settings, "")
		expect(t, d, f.value("avro/step"), "wait", "check the login")
		if !errors.Is(d.Check(t.Context(), "shares"), ErrUnavailable) {
			t.Error("the check passed with a wrong login")
		}
		must(t, os.WriteFile(secret, []byte("right\n"), 0o600))
		expect(t, d, f.value("avro/step"), wholeStep)
		f.edit(func() { f.Answers["/subjects/shares-value/versions/latest"] = f.Answers["/schemas/ids/1"] })
		must(t, d.Check(t.Context(), "shares"))
	}
}

func TestMutualTLS(t *testing.T) {
	f := newFake(t)
	server := httptest.NewUnstartedServer(f)
	server.TLS, server.Config.ErrorLog = &tls.Config{ClientAuth: tls.RequireAnyClientCert}, log.New(t.Output(), "", 0)
	server.StartTLS()
	defer server.Close()
	private, err := x509.MarshalPKCS8PrivateKey(server.TLS.Certificates[0].PrivateKey)
	must(t, err)
	cert := writeFile(t, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}))
	key := writeFile(t, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: private}))
	for i, settings := range []config.Registry{{CA: cert, Cert: cert, Key: key}, {CA: cert}, {Cert: cert, Key: key}} {
		t.Run(fmt.Sprint(i), func(t *testing.T) {
			settings.URLs = []string{server.URL}
			expect(t, newDecoder(t, settings, ""), f.value("avro/step"), []string{wholeStep, "wait", "wait"}[i])
		})
	}
}
