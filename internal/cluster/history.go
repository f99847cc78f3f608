package cluster

import (
	"time"

	"github.com/caddywaitingroom/caddy-waitingroom/internal/clock"
)

// These make a Link the report.Store of its room.

// SaveHistory stores one process's record of an hour.
func (l *Link) SaveHistory(hour, run string, record []byte, life time.Duration) error {
	return l.Node.SaveHistory(clock.Now(), hour, run, record, life)
}

// LoadHistory returns all records of some hours.
func (l *Link) LoadHistory(hours []string) ([]string, error) {
	return l.Node.LoadHistory(clock.Now(), hours)
}

// Born identifies the beginning of the store's data. It is empty until the store has answered.
func (l *Link) Born() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.born
}
