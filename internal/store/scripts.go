package store

import (
	"embed"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/valkey-io/valkey-go"

	"github.com/caddywaitingroom/caddy-waitingroom/admission"
)

//go:embed lua/*.lua
var luaFiles embed.FS

var (
	visitScript     = script("numbers state rows rates reserved hold flow seats queue stay reclaim visit")
	activeScript    = script("numbers state rows rates reserved hold flow seats queue stay census active upkeep")
	rehearsalScript = script("numbers state rows rates reserved hold flow rehearsal upkeep")
	syncScript      = script("numbers sync")
	publishScript   = script("publish")
	alertScript     = script("alert")
	historyScript   = script("history")
)

// script joins files, since a script cannot load another. It puts the prelude before them,
// and fills in the constants. A mistake panics as the program starts, so that any test shows it.
func script(names string) *valkey.Lua {
	var joined strings.Builder
	for name := range strings.FieldsSeq(names) {
		part, err := luaFiles.ReadFile("lua/" + name + ".lua")
		if err != nil {
			panic(err)
		}
		joined.Write(part)
	}
	text, err := fillInConstants(joined.String())
	if err != nil {
		panic(err)
	}
	return valkey.NewLuaScript(prelude(text) + text)
}

var (
	// luaToken matches a name in capitals, and also comments and strings, so that names inside those are left alone.
	luaToken = regexp.MustCompile(`--.*|'[^'\n]*'|"[^"\n]*"|\b[A-Z][A-Z0-9_]+\b`)
	// ownConstants matches where a script declares constants that Go has no need to know.
	ownConstants = regexp.MustCompile(`(?m)^local ([A-Z][A-Z0-9_, ]+) =`)
)

// fillInConstants replaces each name of luaConstants with its value, and drops the comments.
// Declaring the names in the prelude instead would not leave room: Lua allows a script 200 variables.
func fillInConstants(script string) (text string, err error) {
	constants := luaConstants()
	own := []string{"KEYS", "ARGV"}
	for _, declaration := range ownConstants.FindAllStringSubmatch(script, -1) {
		own = append(own, strings.Split(declaration[1], ", ")...)
	}
	text = luaToken.ReplaceAllStringFunc(script, func(token string) string {
		value, shared := constants[token]
		switch {
		case token[0] == '-':
			return ""
		case shared:
			return luaLiteral(value)
		case token[0] != '\'' && token[0] != '"' && !slices.Contains(own, token):
			err = fmt.Errorf("a Lua script uses %s, which neither it nor luaConstants defines", token)
		}
		return token
	})
	return text, err
}

func luaLiteral(value any) string {
	switch value := value.(type) {
	case time.Duration:
		return strconv.FormatInt(int64(value/admission.Resolution), 10)
	case string:
		return strconv.Quote(value)
	case float64:
		return strconv.FormatFloat(value, 'g', -1, 64)
	}
	return fmt.Sprintf("%d", value)
}
