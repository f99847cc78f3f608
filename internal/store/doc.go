// Package store keeps a room's tables in Valkey or Redis, so that any number of
// Caddys share one capacity and one line.
//
// A [Node] is one Caddy's link to one room. Its [Tables] and [Rehearsal] answer as
// admission.Memory and admission.Rehearsal do. The steps that must be atomic are
// written a second time for that, in lua/, and the tests of package admission run
// every scenario on both and compare each step. Estimates, tickets and settings
// stay in Go.
//
// Time is the store's. What is read and written goes as little-endian float64s,
// which is what Lua's numbers are, with times in microseconds.
//
// docs/clusters.md says what each failure does, and lists the keys.
package store
