package report

import (
	_ "embed"
	"encoding/base64"
	"encoding/json"
	"errors"
	"html/template"
	"io"
	"io/fs"
	"regexp"
)

var (
	//go:embed report.html
	source string
	layout = template.Must(template.New("report").Parse(source))

	imported = regexp.MustCompile(`from "\./(\w+\.js)"`)
)

// Write writes a report as HTML. The file holds its data as JSON, and draws that with the modules and styles among the web page's files.
func Write(w io.Writer, data *Data, files fs.FS) error {
	b := bundle{files: files, modules: map[string]template.URL{}}
	b.addModule("report.js")
	importMap, err := json.Marshal(map[string]any{"imports": b.modules})
	parts := map[string]any{
		"Data":      data,
		"ImportMap": template.HTML(importMap),
		"Icon":      dataURL("image/svg+xml", b.read("bell.svg")),
		"Style":     template.CSS(b.read("theme.css") + b.read("cards.css") + b.read("report.css")),
	}
	if err := errors.Join(err, b.err); err != nil {
		return err
	}
	return layout.Execute(w, parts)
}

// bundle gathers the files that a report needs.
type bundle struct {
	files   fs.FS
	modules map[string]template.URL
	err     error
}

// addModule adds a module and all that it imports. A data URL cannot resolve "./dom.js", so imports become bare names.
func (b *bundle) addModule(name string) {
	if _, added := b.modules[name]; added {
		return
	}
	code := b.read(name)
	b.modules[name] = dataURL("text/javascript", imported.ReplaceAllString(code, `from "$1"`))
	for _, match := range imported.FindAllStringSubmatch(code, -1) {
		b.addModule(match[1])
	}
}

func (b *bundle) read(name string) string {
	content, err := fs.ReadFile(b.files, "static/"+name)
	b.err = errors.Join(b.err, err)
	return string(content)
}

func dataURL(mediaType, content string) template.URL {
	return template.URL("data:" + mediaType + ";base64," + base64.StdEncoding.EncodeToString([]byte(content)))
}
