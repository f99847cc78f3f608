package store

import (
	"embed"
	"fmt"
	"regexp"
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
	ownConstants = regexp.MustCompile(`(?m)^local ([A-Z][A-Z0-9_, ]+) = (.*)`)
	// plainValues matches a list of whole numbers and short strings.
	plainValues = regexp.MustCompile(`^((\d+|'\w*')(, |$))+$`)
)

// fillInConstants replaces each name of luaConstants with its value, and drops the comments. It does the same
// for the script's own plain constants. As variables they would not leave room: Lua allows a script 200.
func fillInConstants(script string) (text string, err error) {
	values := map[string]string{"KEYS": "KEYS", "ARGV": "ARGV"}
	for name, value := range luaConstants() {
		values[name] = luaLiteral(value)
	}
	for _, declaration := range ownConstants.FindAllStringSubmatch(script, -1) {
		names := strings.Split(declaration[1], ", ")
		replacements := names
		if plainValues.MatchString(declaration[2]) {
			replacements = strings.Split(declaration[2], ", ")
			script = strings.Replace(script, declaration[0], "", 1)
		}
		for i, name := range names {
			values[name] = replacements[i]
		}
	}
	text = luaToken.ReplaceAllStringFunc(script, func(token string) string {
		value, known := values[token]
		switch {
		case token[0] == '-':
			return ""
		case known:
			return value
		case token[0] != '\'' && token[0] != '"':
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
