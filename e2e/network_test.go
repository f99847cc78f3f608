package e2e

import (
	"fmt"
	"net"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

// wire is the network between a node and its store.
type wire struct {
	// options are those of a room that reaches the store through it.
	options   string
	roundTrip atomic.Int64
	// While cut is set, all that is sent is lost.
	cut atomic.Bool
}

func newWire(store *store) *wire {
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	store.Cleanup(func() { listener.Close() })
	target := fmt.Sprint("127.0.0.1:", store.port)
	w := &wire{options: strings.Replace(store.options(), target, listener.Addr().String(), 1)}
	go func() {
		for {
			near, err := listener.Accept()
			if err != nil {
				return
			}
			far, err := net.Dial("tcp", target)
			if err != nil {
				near.Close()
				continue
			}
			go w.carry(near, far)
			go w.carry(far, near)
		}
	}()
	return w
}

func (w *wire) carry(from, to net.Conn) {
	type packet struct {
		due  time.Time
		data []byte
	}
	packets := make(chan packet, 1024)
	defer close(packets)
	go func() {
		defer to.Close()
		for p := range packets {
			time.Sleep(time.Until(p.due))
			_, _ = to.Write(p.data)
		}
	}()
	for buffer := make([]byte, 64<<10); ; {
		n, err := from.Read(buffer)
		if err != nil {
			return
		}
		if !w.cut.Load() {
			packets <- packet{time.Now().Add(time.Duration(w.roundTrip.Load() / 2)), slices.Clone(buffer[:n])}
		}
	}
}

func (s *server) warnsOf(text string) bool {
	return strings.Contains(fmt.Sprint(s.storeStatus().Warnings), text)
}

func (s *server) exitCleanly() {
	s.Helper()
	wantEqual(s.T, "SIGINT", s.process.Process.Signal(os.Interrupt), nil)
	wantEqual(s.T, "Caddy's exit", s.process.Wait(), nil)
	s.process = nil
}

func slowStoreIsAWarningAndOpensNothing(t *testing.T) {
	wire := newWire(newStore(t))
	c := newCluster(t, 1, wire.options)
	s := c.nodes[0]
	c.fill()
	for _, roundTrip := range []time.Duration{250 * time.Millisecond, 500 * time.Millisecond} {
		wire.roundTrip.Store(int64(roundTrip))
		for end := time.Now().Add(7 * time.Second); time.Now().Before(end); {
			var all sync.WaitGroup
			for i, waiter := range c.line {
				all.Go(func() { waiter.waitsAt(i + 1) })
			}
			all.Go(func() { c.insiders[0].enters() })
			all.Wait()
		}
		eventually(t, "the warning", func() bool { return s.warnsOf("the store is slow") })
	}
	wantEqual(t, "logged as slow and as down", [2]int{s.logged("the store is slow"), s.logged("the store is down")}, [2]int{1, 0})

	wire.roundTrip.Store(int64(1600 * time.Millisecond))
	eventually(t, "a check-in to be shed", func() bool { return c.line[0].get("/").wantStatus(http.StatusTooManyRequests).answer().Position == 0 })
	wantContains(t, s.admin(http.MethodGet, "/default").text, `"busy":true`, "cannot ask the store about every visitor")
	wire.roundTrip.Store(0)
	eventually(t, "the warnings to end", func() bool {
		return !s.warnsOf("slow") && strings.Contains(s.client().get(s.adminURL("/metrics")).text, `busy{room="default"} 0`)
	})
	c.holds()
}

func nodeThatIsCutOffAdmitsItsShare(t *testing.T) {
	store := newStore(t)
	wire := newWire(store)
	c := newCluster(t, 1, wire.options+"; on_store_error share")
	cutOff, healthy := c.nodes[0], newNode(t)
	healthy.start(site("mode active; refresh 3s; " + store.options()))
	c.fill()
	eventually(t, "the nodes to meet", func() bool { return cutOff.storeStatus().Nodes == 2 })

	wire.cut.Store(true)
	eventually(t, "the healthy node to warn", func() bool { return healthy.warnsOf("has vanished") })
	wantEqual(t, "the capacity of the laxer node", healthy.status("default").Capacity, seats)
	first := c.line[0]
	c.line = c.line[1:]
	// Its share is half of five a minute.
	eventuallyWithin(t, 2*patience, "the first in line to enter", func() bool {
		entered := first.get("/").StatusCode == http.StatusOK
		wantEqual(t, "the others", fmt.Sprint(slices.Compact(c.asksAround())), "[429 waiting 0]")
		return entered
	})
	first.get(healthy.url + "/").wantStatus(http.StatusOK)

	wire.cut.Store(false)
	cutOff.awaitStore()
	eventually(t, "the warning to end", func() bool { return !healthy.warnsOf("has vanished") })
	healthy.wantCounts(seats+1, 0, len(c.line))
}

func stricterLimitsApplyWhileNodesDisagree(t *testing.T) {
	store := newStore(t)
	c := newCluster(t, 1, store.options())
	strict, lax := c.nodes[0], newNode(t)
	hasCapacity := func(want int) {
		t.Helper()
		eventually(t, fmt.Sprint("a capacity of ", want), func() bool { return lax.status("default").Capacity == want })
	}
	c.fill()
	lax.start(site("mode active; refresh 3s; recovery 3s; " + store.options()))
	c.nodes = append(c.nodes, lax)
	c.holds()

	store.kill()
	store.start()
	c.holds()

	lax.set(`{"capacity":6}`)
	eventually(t, "the override to raise both", func() bool { return strict.status("default").Capacity == 6 })
	hasCapacity(6)
	lax.set(`{"capacity":null}`)
	hasCapacity(seats)
	strict.reload(site("mode active; capacity 7; " + store.options()))
	hasCapacity(7)
	strict.exitCleanly()
	hasCapacity(1000)
	wantEqual(t, "nodes that vanished", lax.logged("has vanished"), 0)
}

func nodeWithoutTheOpeningWaitsForIt(t *testing.T) {
	store, knows, other := newStore(t), newNode(t), newNode(t)
	knows.start(site(oneSeat + "; opens_at " + time.Now().Add(time.Hour).Format(time.RFC3339) + "; " + store.options()))
	knows.awaitStore()
	other.start(site(oneSeat + "; " + store.options()))
	visitor := other.client()
	eventually(t, "the visitor to hear of the opening", func() bool {
		return visitor.get("/").wantStatus(http.StatusTooManyRequests).answer().Status == "not_open"
	})
}
