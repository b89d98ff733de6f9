package api

import (
	"bytes"
	"net/http"
	"time"

	"bellwether/internal/process/httpd"
	"bellwether/schema"
)

// registerSchemas serves /openapi.yaml, and beside it the files that it refers to. They hold no data, so they need no token.
func registerSchemas(server *httpd.Server) {
	files, _ := schema.Files.ReadDir(".") // embedded files can always be read
	for _, file := range files {
		text, _ := schema.Files.ReadFile(file.Name())
		// A relative address is right behind any proxy.
		text = bytes.Replace(text, []byte("url: http://127.0.0.1:8080"), []byte("url: ."), 1)
		server.HandlePublic("GET /"+file.Name(), http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			http.ServeContent(w, r, file.Name(), time.Time{}, bytes.NewReader(text))
		}))
	}
}
