package main

import "path/filepath"

// The cases in this file give the same load to two binaries: that of -caddy, and that of -beside.

// loadsByCase are one binary's loads, by the name of their case.
type loadsByCase map[string]load

// compareBinaries sets up each binary in the same way, and prints a row for each case.
func (l *lab) compareBinaries(cases []string, setUp func(binary string) loadsByCase) {
	if !wanted(cases...) {
		return
	}
	measured, beside := setUp(*caddyPath), setUp(*besidePath)
	for _, name := range cases {
		l.compare(name, "`"+filepath.Base(*besidePath)+"`", measured[name], beside[name])
	}
}

func twoBinariesInMemory(l *lab) {
	cases := []string{insiderCase, checkInCase, firstContactCase, offCase, bypassedCase}
	l.compareBinaries(cases, func(binary string) loadsByCase {
		const active, off, bypassed = 0, 1, 2
		c := l.caddyFrom(binary, room("")+respond, offRoom+respond, bypassedRoom+respond)
		clicks, checkIns := l.fill(c, active, 2000)
		return loadsByCase{
			insiderCase:      clicks,
			checkInCase:      checkIns,
			firstContactCase: c.newcomers(active),
			offCase:          c.load(off, click, clicks.tickets),
			bypassedCase:     c.load(bypassed, click, clicks.tickets),
		}
	})
}

// twoBinariesOnStores gives each binary a store of its own, so that neither works on the other's rows.
func twoBinariesOnStores(l *lab) {
	l.compareBinaries([]string{storeInsiderCase, storeCheckInCase}, func(binary string) loadsByCase {
		clicks, checkIns := l.fill(l.caddyFrom(binary, room(secret+"; "+l.store())+respond), 0, storeLine)
		return loadsByCase{storeInsiderCase: clicks, storeCheckInCase: checkIns}
	})
}
