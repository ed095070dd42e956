// Package handrail_test holds the tests of the repository as a whole.
package handrail_test

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/handrail/handrail/"

// layers is the table in docs/architecture.md. A package imports only from its own folder and from later rows.
var layers = [][]string{
	{"cmd"},
	{"internal/server", "internal/console"},
	{"internal/hook", "internal/mcp", "internal/proxy"},
	{"internal/remote"},
	{"internal/bench"},
	{"internal/cases", "internal/calibrate", "safeos", "internal/picture"},
	{"internal/door"},
	{"guardrail"},
	{"internal/policy", "internal/audit"},
	{"internal/store", "internal/llm"},
	{"internal/adaptive"},
	{"analyzer", "executor"},
	{"internal/mas"},
	{"trace"},
	{"memory"},
	{"internal/prompt"},
	{"tools"},
	{"criteria"},
	{"gate"},
	{"internal/provenance"},
	{"internal/effects"},
	{"host"},
	{"event"},
	{"internal/secrets", "internal/pgtest"},
	{"internal/ablate", "internal/address", "internal/english", "internal/enum", "internal/keyring", "internal/lines", "internal/locked", "internal/terminal", "internal/wordlist", "internal/hosttest", "internal/seeded"},
	{"internal/atomicfile"},
}

func layerOf(pkg string) (row int, folder string) {
	for row, folders := range layers {
		for _, folder := range folders {
			if strings.HasPrefix(pkg+"/", folder+"/") {
				return row, folder
			}
		}
	}
	return -1, ""
}

func TestLayout(t *testing.T) {
	checked := 0
	err := filepath.WalkDir(".", func(name string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(name, ".go") || strings.HasSuffix(name, "_test.go") {
			return err
		}
		file, err := parser.ParseFile(token.NewFileSet(), name, nil, parser.SkipObjectResolution)
		if err != nil {
			return err
		}
		checked++
		pkg := path.Dir(filepath.ToSlash(name))
		row, folder := layerOf(pkg)
		if row < 0 {
			t.Errorf("%s has no place in the layout", pkg)
		}
		var internal []string
		for _, spec := range file.Imports {
			imported, ours := strings.CutPrefix(strings.Trim(spec.Path.Value, `"`), module)
			if importedRow, importedFolder := layerOf(imported); ours && importedRow <= row && importedFolder != folder {
				t.Errorf("%s imports %s, which is not below it", name, imported)
			}
			if ours && strings.HasPrefix(imported, "internal/") {
				internal = append(internal, path.Base(imported))
			}
		}
		if !strings.HasPrefix(pkg, "internal/") && folder != "cmd" {
			for _, used := range exportedQualifiers(file) {
				if slices.Contains(internal, used) {
					t.Errorf("%s exports a type of the internal package %s", name, used)
				}
			}
		}
		return nil
	})
	if err != nil || checked == 0 {
		t.Fatal(checked, err)
	}
}

func TestPropertyTestsAreSeeded(t *testing.T) {
	imports := map[string]map[string]bool{} // by folder
	err := filepath.WalkDir(".", func(name string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(name, "_test.go") {
			return err
		}
		file, err := parser.ParseFile(token.NewFileSet(), name, nil, parser.ImportsOnly)
		if err != nil {
			return err
		}
		dir := filepath.Dir(name)
		if imports[dir] == nil {
			imports[dir] = map[string]bool{}
		}
		for _, spec := range file.Imports {
			imports[dir][strings.Trim(spec.Path.Value, `"`)] = true
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	for dir, imported := range imports {
		if imported["pgregory.net/rapid"] && !imported[module+"internal/seeded"] {
			t.Errorf(`a test file in %s must import _ "%sinternal/seeded"`, dir, module)
		}
	}
}

// exportedQualifiers returns the packages that a file's exported declarations name.
func exportedQualifiers(file *ast.File) (packages []string) {
	ast.FileExports(file)
	ast.Inspect(file, func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.FuncDecl:
			return n.Recv == nil || ast.IsExported(receiver(n.Recv.List[0].Type))
		case *ast.BlockStmt:
			return false
		case *ast.SelectorExpr:
			if pkg, ok := n.X.(*ast.Ident); ok {
				packages = append(packages, pkg.Name)
			}
		}
		return true
	})
	return packages
}

func receiver(expr ast.Expr) (name string) {
	ast.Inspect(expr, func(n ast.Node) bool {
		if id, ok := n.(*ast.Ident); ok && name == "" {
			name = id.Name
		}
		return true
	})
	return name
}
