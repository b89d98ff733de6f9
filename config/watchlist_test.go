package config_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"bellwether/config"
)

func watching(t *testing.T, content string) (config.Seeding, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "watch.csv")
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return seeding(fmt.Sprintf("all: {watch: [007, ada], watch_file: %q}", path))
}

func TestAWatchlistIsReadHoweverItWasSaved(t *testing.T) {
	const clean = "ada\n@bo.example\n#风筝\n"
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	plain, _ := seeding("")
	for _, content := range []string{clean, wide, "\ufeffada \r\n\r\n\"@bo.example\",\r\n #风筝\r\nada"} {
		d, err := watching(t, content)
		view := d.AllViews()[0]
		if err != nil || fmt.Sprint(view.Watch) != "[007 ada @bo.example #风筝]" || !view.SameSeeds(plain.AllViews()[0]) {
			t.Errorf("%q gave %+v, %v", content, view, err)
		}
	}
}

func TestABadWatchlistIsNamed(t *testing.T) {
	var long strings.Builder
	for i := range config.MaxWatched - 1 {
		fmt.Fprintln(&long, "account", i)
	}
	for content, want := range map[string]string{
		"ada\nbo,Bo Example\n": "line 2 has several columns",
		"ada\n#caf\xe9\n":      "line 2 is not UTF-8",
		"#\n":                  "an entry is an id",
		long.String():          "at most 10000",
	} {
		if _, err := watching(t, content); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.30q gave %v; want %q", content, err, want)
		}
	}
}
