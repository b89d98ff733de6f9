package layout_test

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"path/filepath"
	"strings"
	"testing"
)

// A header may declare what it tests. Any other effect there is easily missed.
func TestNoHeaderHidesAnEffect(t *testing.T) {
	t.Chdir("../../..")
	files := token.NewFileSet()
	check := func(node ast.Node) bool {
		var first ast.Stmt
		switch s := node.(type) {
		case *ast.IfStmt:
			first = s.Init
		case *ast.SwitchStmt:
			first = s.Init
		}
		if assignment, assigns := first.(*ast.AssignStmt); first != nil && (!assigns || assignment.Tok != token.DEFINE) {
			t.Errorf("%v: give this statement its own line", files.Position(first.Pos()))
		}
		return true
	}
	for _, root := range []string{"cmd", "config", "examples", "internal", "pkg"} {
		err := filepath.WalkDir(root, func(path string, _ fs.DirEntry, err error) error {
			if err != nil || !strings.HasSuffix(path, ".go") {
				return err
			}
			file, err := parser.ParseFile(files, path, nil, 0)
			ast.Inspect(file, check)
			return err
		})
		if err != nil {
			t.Error(err)
		}
	}
}
