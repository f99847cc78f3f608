package store

import (
	"embed"
	"strings"

	"github.com/valkey-io/valkey-go"
)

//go:embed lua/*.lua
var luaFiles embed.FS

var (
	visitScript     = script("state rows rates hold flow seats queue stay visit")
	activeScript    = script("state rows rates hold flow seats queue stay active upkeep")
	rehearsalScript = script("state rows rates hold flow rehearsal upkeep")
	syncScript      = script("sync")
	publishScript   = script("publish")
	alertScript     = script("alert")
)

// script joins files, since a script cannot load another.
func script(names string) *valkey.Lua {
	var text strings.Builder
	for name := range strings.FieldsSeq(names) {
		part, err := luaFiles.ReadFile("lua/" + name + ".lua")
		if err != nil {
			panic(err)
		}
		text.Write(part)
	}
	return valkey.NewLuaScript(text.String())
}

// keysOf names a room's keys. The 1 is the version of what they hold, and the
// braces keep them on one server of a Cluster.
func keysOf(room, group, names string) (keys []string) {
	for name := range strings.FieldsSeq(names) {
		keys = append(keys, "waiting_room:1:{"+room+"}:"+group+name)
	}
	return keys
}

// tableKeys are in the order of the indexes in state.lua.
const tableKeys = "inside called present away spent seats line ready rows counts joins old_joins voids state"

// The indexes of the two keys that hold a table's order.
const seatsKey, lineKey = "6", "7"
