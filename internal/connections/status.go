package connections

import "fmt"

// Status is the process's connections, as the admin API gives them.
type Status struct {
	Open    int    `json:"open"`
	Limit   int    `json:"limit"`
	LimitBy string `json:"limit_by"`
	// Waiters are those that are kept open for waiters, within Budget. Closed counts those that were not.
	Waiters int    `json:"waiters"`
	Budget  int    `json:"budget"`
	Closed  uint64 `json:"closed"`
}

// Status also reads the limits anew, since an operator can raise them for a running process.
func (p *Pool) Status(configuredBudget int) Status {
	limit := p.readLimit()
	p.mu.Lock()
	defer p.mu.Unlock()
	return Status{
		Open: p.openLocked(), Limit: limit.Connections, LimitBy: limit.By,
		Waiters: p.counts[waiter], Budget: p.budgetLocked(configuredBudget), Closed: p.closed,
	}
}

// Warning is empty unless the limit is near.
func (s *Status) Warning() string {
	if s.Open < s.Limit*warningShare/10 {
		return ""
	}
	remedy := "give it more memory"
	if s.LimitBy == "descriptors" {
		remedy = "raise its limit on open files (LimitNOFILE in systemd)"
	}
	return fmt.Sprintf("Caddy has over %d%% of the %d connections that it has room for: %s",
		10*warningShare, s.Limit, remedy)
}
