package cluster

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"go.uber.org/zap"

	"github.com/caddywaitingroom/caddy-waitingroom/internal/clock"
	"github.com/caddywaitingroom/caddy-waitingroom/internal/observe"
	"github.com/caddywaitingroom/caddy-waitingroom/internal/settings"
	"github.com/caddywaitingroom/caddy-waitingroom/internal/store"
	"github.com/caddywaitingroom/caddy-waitingroom/ticket"
)

// Status says how this node fares with its store.
func (l *Link) Status() *observe.StoreStatus {
	l.mu.Lock()
	defer l.mu.Unlock()
	status := &observe.StoreStatus{Up: true, OnError: "open", Nodes: l.nodes, Warnings: append([]string{}, l.warnings...)}
	if l.self.Load().rules.FailsClosed {
		status.OnError = "closed"
	}
	now := clock.Now()
	if failure := l.Node.Outage(now); failure != nil {
		status.Up = false
		status.DownSeconds = int(now.Sub(failure.Since).Seconds())
		status.Error = failure.Err.Error()
	}
	return status
}

// noteHealth logs each warning once, when it first applies.
func (l *Link) noteHealth(log *zap.Logger, nodes int, warnings []string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, warning := range warnings {
		if !slices.Contains(l.warnings, warning) {
			log.Error(warning)
		}
	}
	if len(warnings) == 0 && len(l.warnings) > 0 {
		log.Info("the warnings about the store and its nodes no longer hold")
	}
	l.nodes, l.warnings = nodes, warnings
}

// profile is what nodes compare of each other. It holds no secret.
type profile struct {
	Host string `json:"host"`
	// Keys are fingerprints of the secrets, the signing one first.
	Keys    []string          `json:"keys"`
	Options map[string]string `json:"options"`
}

// comparedAtLoad are compared beside the live options. The others may rightly differ, or are secret.
var comparedAtLoad = []string{"monitor_key", "cookie_name", "on_store_error"}

func profileOf(config *settings.Config) *profile {
	p := &profile{Host: observe.HostName(), Options: map[string]string{}}
	for _, secret := range config.Secrets {
		p.Keys = append(p.Keys, ticket.Fingerprint(secret))
	}
	for _, option := range settings.Options {
		if option.Live || slices.Contains(comparedAtLoad, option.Name) {
			p.Options[option.Name] = config.Given.Text(option)
		}
	}
	return p
}

func (p *profile) encode() string {
	raw, _ := json.Marshal(p) // strings cannot fail
	return string(raw)
}

func warningsOf(news *store.News, own *profile) (warnings []string) {
	switch news.EvictionPolicy {
	case "noeviction":
	case "":
		warnings = append(warnings,
			"the store does not answer INFO, so neither a failover nor its eviction policy can be seen; allow the command")
	default:
		warnings = append(warnings, fmt.Sprintf(
			"the store's maxmemory-policy is %.40s, so it may drop the room's keys; set it to noeviction", news.EvictionPolicy))
	}
	for _, text := range news.Profiles {
		var other profile
		if json.Unmarshal([]byte(text), &other) == nil && len(other.Keys) > 0 {
			warnings = append(warnings, own.compare(&other)...)
		}
	}
	slices.Sort(warnings)
	return slices.Compact(warnings)
}

func (p *profile) compare(other *profile) (warnings []string) {
	if !slices.Contains(p.Keys, other.Keys[0]) || !slices.Contains(other.Keys, p.Keys[0]) {
		warnings = append(warnings, fmt.Sprintf("the node on %s has another secret, "+
			"so visitors lose their tickets between it and this one; give all nodes the same", other.Host))
	}
	var differences []string
	for _, name := range settings.Names() {
		there, known := other.Options[name]
		if known && there != p.Options[name] {
			differences = append(differences, fmt.Sprintf("%s is %.40q there and %.40q here", name, there, p.Options[name]))
		}
	}
	if differences != nil {
		warnings = append(warnings, fmt.Sprintf("the node on %s has another config, and each node acts on its own: %s",
			other.Host, strings.Join(differences, "; ")))
	}
	return warnings
}
