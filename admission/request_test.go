package admission_test

import (
	"go/ast"
	"go/constant"
	"go/parser"
	"go/token"
	"go/types"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/caddywaitingroom/caddy-waitingroom/admission"
)

// declaredConstants returns the values of the package's constants of one type, from its source.
func declaredConstants(t *testing.T, typeName string) (values []constant.Value) {
	t.Helper()
	paths, _ := filepath.Glob("*.go")
	positions := token.NewFileSet()
	var files []*ast.File
	for _, path := range paths {
		if strings.HasSuffix(path, "_test.go") {
			continue
		}
		file, err := parser.ParseFile(positions, path, nil, 0)
		if err != nil {
			t.Fatal(err)
		}
		files = append(files, file)
	}
	// Imports are not resolved, and the errors that follow do not affect these constants.
	config := types.Config{Error: func(error) {}}
	checked, _ := config.Check("admission", positions, files, nil)
	for _, name := range checked.Scope().Names() {
		declared, ok := checked.Scope().Lookup(name).(*types.Const)
		if ok && declared.Type().String() == "admission."+typeName {
			values = append(values, declared.Val())
		}
	}
	return values
}

func TestOutcomesListsEveryOutcomeOnce(t *testing.T) {
	var declared []admission.Outcome
	for _, value := range declaredConstants(t, "Outcome") {
		declared = append(declared, admission.Outcome(constant.StringVal(value)))
	}
	listed := admission.Outcomes()
	slices.Sort(declared)
	slices.Sort(listed)
	if !slices.Equal(listed, declared) {
		t.Errorf("Outcomes lists %v, but the constants are %v", listed, declared)
	}
}
