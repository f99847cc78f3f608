package room

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"go.uber.org/zap"

	"github.com/caddywaitingroom/caddy-waitingroom/internal/settings"
	"github.com/caddywaitingroom/caddy-waitingroom/internal/store"
	"github.com/caddywaitingroom/caddy-waitingroom/ticket"
)

// StoreStatus is how a node fares with its store.
type StoreStatus struct {
	Up bool `json:"up"`
	// DownSeconds and Error say for how long it has not been, and why.
	DownSeconds int    `json:"down_seconds,omitempty"`
	Error       string `json:"error,omitempty"`
	OnError     string `json:"on_store_error"`
	// Nodes includes this one.
	Nodes    int      `json:"nodes"`
	Warnings []string `json:"warnings"`
}

func (c *cluster) status(s *state) *StoreStatus {
	c.mu.Lock()
	defer c.mu.Unlock()
	status := &StoreStatus{Up: true, OnError: "open", Nodes: c.nodes, Warnings: append([]string{}, c.warnings...)}
	if s.FailsClosed {
		status.OnError = "closed"
	}
	if failure := c.node.Outage(now()); failure != nil {
		status.Up, status.DownSeconds, status.Error = false, int(now().Sub(failure.Since).Seconds()), failure.Err.Error()
	}
	return status
}

// note logs each warning once, when it begins to hold.
func (c *cluster) note(log *zap.Logger, nodes int, warnings []string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, warning := range warnings {
		if !slices.Contains(c.warnings, warning) {
			log.Error(warning)
		}
	}
	if len(warnings) == 0 && len(c.warnings) > 0 {
		log.Info("the warnings about the store and its nodes no longer hold")
	}
	c.nodes, c.warnings = nodes, warnings
}

// profile is what nodes compare of each other. It holds no secret.
type profile struct {
	Host string `json:"host"`
	// Keys are fingerprints of the secrets, the signing one first.
	Keys    []string          `json:"keys"`
	Options map[string]string `json:"options"`
}

func profileOf(s *state) *profile {
	p := &profile{Host: hostName(), Options: map[string]string{}}
	for _, secret := range s.config.Secrets {
		p.Keys = append(p.Keys, ticket.Fingerprint(secret))
	}
	for _, option := range settings.Options {
		// The others may rightly differ, or are secret.
		if option.Live || slices.Contains([]string{"monitor_key", "cookie_name", "on_store_error"}, option.Name) {
			p.Options[option.Name] = s.config.Given.Text(option)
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
		warnings = append(warnings, "the store does not answer INFO, so neither a failover nor its eviction policy can be seen; allow the command")
	default:
		warnings = append(warnings, fmt.Sprintf("the store's maxmemory-policy is %.40s, so it may drop the room's keys; set it to noeviction", news.EvictionPolicy))
	}
	for _, text := range news.Profiles {
		var other profile
		if json.Unmarshal([]byte(text), &other) != nil || len(other.Keys) == 0 {
			continue
		}
		if !slices.Contains(own.Keys, other.Keys[0]) || !slices.Contains(other.Keys, own.Keys[0]) {
			warnings = append(warnings, fmt.Sprintf("the node on %s has another secret, so visitors lose their tickets between it and this one; give all nodes the same", other.Host))
		}
		var differences []string
		for _, name := range settings.Names() {
			if there, known := other.Options[name]; known && there != own.Options[name] {
				differences = append(differences, fmt.Sprintf("%s is %.40q there and %.40q here", name, there, own.Options[name]))
			}
		}
		if differences != nil {
			warnings = append(warnings, fmt.Sprintf("the node on %s has another config, and each node acts on its own: %s", other.Host, strings.Join(differences, "; ")))
		}
	}
	slices.Sort(warnings)
	return slices.Compact(warnings)
}
