package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
)

var advisedCommand = regexp.MustCompile(`(?m)^If .*:\n  (bellwether .*)$`)

// Each command that a question prints must run in a shell as it stands, with no second question.
func TestOneOfTheAdvisedCommandsGivesTheRightSteps(t *testing.T) {
	archive, err := txtar.ParseFile("testdata/doubts/tables.txtar")
	if err != nil {
		t.Fatal(err)
	}
	for _, file := range archive.Files {
		t.Run(file.Name, func(t *testing.T) {
			dir := t.TempDir()
			table, want, _ := strings.Cut(string(file.Data), "=\n")
			if err := os.WriteFile(filepath.Join(dir, file.Name), []byte(table), 0o600); err != nil {
				t.Fatal(err)
			}
			run := func(line string) (stdout, stderr string, err error) {
				var out, said strings.Builder
				shell := exec.CommandContext(t.Context(), "sh", "-c", line)
				shell.Dir, shell.Stdout, shell.Stderr = dir, &out, &said
				err = shell.Run()
				return out.String(), said.String(), err
			}
			_, question, _ := run("bellwether convert '" + file.Name + "'")
			var readings []string
			for _, command := range advisedCommand.FindAllStringSubmatch(question, -1) {
				steps, said, err := run(command[1])
				if err != nil {
					t.Errorf("%s: %v\n%s", command[1], err, said)
				}
				_, rows, _ := strings.Cut(steps, "\n")
				readings = append(readings, rows)
			}
			if !slices.Contains(readings, want) {
				t.Errorf("%s\ngave\n%s\nwant\n%s", question, strings.Join(readings, "or\n"), want)
			}
		})
	}
}
