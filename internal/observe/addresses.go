package observe

import (
	"fmt"
	"math"

	"github.com/caddywaitingroom/caddy-waitingroom/admission"
)

const (
	// An address is busy with so many seats and places, which no household has.
	busyRows = 10
	// It is out of the ordinary if busy addresses have this share of all, and at least so many.
	unusualShare, unusualRows = 0.25, 20
	listedAddresses           = 10
)

// Addresses says how much of the room the busiest addresses hold. Shares are of all seats and places together.
type Addresses struct {
	// Busy counts the addresses that have at least 10, up to 1,000 of them, and BusyShare is what those have.
	Busy      int     `json:"busy"`
	BusyShare float64 `json:"busy_share"`
	// Busiest are the first ten that have more than one.
	Busiest []Address `json:"busiest"`
}

// Address is the rows that were made from one. Its Group is a keyed hash, from which the address cannot be told.
type Address struct {
	Group string  `json:"group"`
	Rows  int     `json:"rows"`
	Share float64 `json:"share"`
}

// DescribeAddresses takes the largest groups, largest first.
func (s *Status) DescribeAddresses(busiest []admission.Holding) {
	shareOf := func(rows int) float64 {
		return math.Round(1000*float64(rows)/float64(max(rows, s.Active+s.Waiting, 1))) / 1000
	}
	s.Addresses = &Addresses{Busiest: []Address{}}
	a, rows := s.Addresses, 0
	for i, holding := range busiest {
		if i < listedAddresses {
			a.Busiest = append(a.Busiest, Address{fmt.Sprintf("%08x", holding.Group), holding.Rows, shareOf(holding.Rows)})
		}
		if holding.Rows >= busyRows {
			a.Busy, rows = a.Busy+1, rows+holding.Rows
		}
	}
	a.BusyShare = shareOf(rows)
	if a.BusyShare < unusualShare || rows < unusualRows {
		return
	}
	who := fmt.Sprint(a.Busy, " addresses hold")
	if a.Busy == 1 {
		who = "one address holds"
	}
	s.Warnings = append(s.Warnings, fmt.Sprintf("%s %.0f%% of the seats and places: "+
		"a script, a large network, or a proxy that is not in trusted_proxies", who, 100*a.BusyShare))
}
