package e2e

import (
	"fmt"
	"net/http"
	"testing"
)

func TestSavedTicketsGiveOneAddressNoMoreThanItsLimits(t *testing.T) {
	for name, hasStore := range map[string]bool{"memory": false, "store": true} {
		t.Run(name, func(t *testing.T) {
			s := newNode(t)
			if hasStore {
				s.store = newStore(t)
			}
			s.start(site("mode active; capacity 1; cookieless_seats 3; joins_per_ip 2"))
			saveTicketsAndSendThemLater(s)
			floodARoomWithASurgeLimit(s)
		})
	}
}

// outcomes has each client make one request, and counts the answers by their Waiting-Room header.
func outcomes(clients []*client) string {
	counts := map[string]int{}
	for _, c := range clients {
		answer := c.get("/")
		if answer.StatusCode == http.StatusOK {
			counts["admitted"]++
		} else {
			counts[answer.Header.Get("Waiting-Room")]++
		}
	}
	return fmt.Sprint(counts)
}

func (s *server) newClients(count int) (clients []*client) {
	for range count {
		clients = append(clients, s.client())
	}
	return clients
}

func saveTicketsAndSendThemLater(s *server) {
	s.setGate("released")
	people, saved := s.newClients(20), s.newClients(200)
	for range 2 {
		wantEqual(s.T, "people in the release", outcomes(people), "map[admitted:20]")
	}
	wantEqual(s.T, "first requests in the release", outcomes(saved), "map[admitted:200]")

	s.setGate("closed")
	wantEqual(s.T, "saved tickets at a closed gate", outcomes(saved), "map[closed:200]")
	s.setGate("normal")
	wantEqual(s.T, "saved tickets", outcomes(saved), "map[admitted:3 limited:195 waiting:2]")
	wantEqual(s.T, "people at the same address", outcomes(people), "map[admitted:20]")
	s.wantCounts(23, 0, 2)
}

func floodARoomWithASurgeLimit(s *server) {
	s.set(`{"capacity":1000,"surge":60}`)
	wantEqual(s.T, "a flood", outcomes(s.newClients(200)), "map[admitted:3 waiting:197]")

	// The release used 23 entries of the 60, the two waiters have turns, and the flood took 3.
	people := s.newClients(33)
	wantEqual(s.T, "people's first requests", outcomes(people), "map[waiting:33]")
	wantEqual(s.T, "their check-ins", outcomes(people[:32]), "map[admitted:32]")
	wantEqual(s.T, "the one past the surge limit", outcomes(people[32:]), "map[limited:1]")
}
