package live

import "github.com/caddywaitingroom/caddy-waitingroom/internal/settings"

// InForce works out the rules that a room goes by: the config's, as operators have changed them.
// It is the only place that does, and it is pure. The record must go with the config, as a Control sees to.
func InForce(config settings.Given, record Record) settings.Settings {
	rules, _ := record.Overrides.AppliedTo(config).Resolve()
	rules.Gate = gates[record.CurrentGate()]
	rules.ClearedAt = record.ClearedAt
	rules.Revision = record.Revision
	return rules
}
