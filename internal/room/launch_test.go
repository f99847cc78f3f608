// The simulation has one goroutine, so the race detector would only slow it tenfold.
//go:build !race

package room

import (
	"fmt"
	"net/netip"
	"strings"
	"testing"
	"time"

	"github.com/caddywaitingroom/caddy-waitingroom/admission"
)

// scriptsSeats has 10,000 scripted identities with 50 accounts come in the first second, and then 1,000 people.
// Those who are refused try again each minute. It returns how many of 200 seats the script has after three minutes.
func scriptsSeats(o *operator, defence string, addresses int, isDraw bool) (won int) {
	if isDraw {
		defence += " opens_at " + time.Now().Add(150*time.Second).Format(time.RFC3339)
	}
	o.load("mode active capacity 200 " + defence)
	time.Sleep(time.Second)
	crowd := make([]browser, 11_000)
	for i := range crowd {
		b, address, name := &crowd[i], i, fmt.Sprint("person ", i)
		if b.isScript = i < 10_000; b.isScript {
			address, name = i%addresses, fmt.Sprint("script ", i%50)
		}
		b.Address, b.Placeholders = netip.AddrFrom4([4]byte{10, byte(address >> 8), byte(address), 1}), user(name)
		time.Sleep(100 * time.Microsecond)
		b.asks(o.room, admission.Browse)
		b.asks(o.room, admission.Poll)
	}
	seats := map[string]bool{}
	for range 3 {
		time.Sleep(time.Minute)
		for i := range crowd {
			b := &crowd[i]
			b.asks(o.room, admission.Poll)
			if b.asks(o.room, admission.Poll) == admission.Admitted && b.isScript {
				seats[o.room.Visit(&b.Visitor).Claim.ID.String()] = true
			}
		}
	}
	return len(seats)
}

func TestLaunchAgainstAScript(t *testing.T) {
	for defence, most := range map[string]func(addresses int) int{
		"":                func(int) int { return 200 },
		"joins_per_ip 30": func(int) int { return 200 },
		"max_per_ip 1":    func(addresses int) int { return addresses },
		"max_per_ip 4":    func(addresses int) int { return 4 * addresses },
		"identity {user}": func(int) int { return 50 },
	} {
		var row []string
		for _, isDraw := range []bool{false, true} {
			for _, addresses := range []int{1, 100} {
				asOperator(t, func(o *operator) {
					won := scriptsSeats(o, defence, addresses, isDraw)
					row = append(row, fmt.Sprint(won))
					if status, _ := o.room.Status(); won > most(addresses) || status.Active != 200 {
						t.Errorf("%q, %d addresses: the script has %d of %d seats", defence, addresses, won, status.Active)
					}
				})
			}
		}
		t.Logf("%q: in a line from 1 address and 100, and in a draw: %s", defence, strings.Join(row, ", "))
	}
}
