package restart

import (
	"bytes"
	"context"
	"time"

	"go.uber.org/zap"

	"github.com/caddywaitingroom/caddy-waitingroom/admission"
	"github.com/caddywaitingroom/caddy-waitingroom/internal/clock"
)

const (
	// lookInterval is how often the room is counted. A census is written at once if the room has filled by growthShare.
	lookInterval = 250 * time.Millisecond
	growthShare  = 0.005
	// writeInterval is how often it is written otherwise, and how often other runs are looked for.
	writeInterval = 2 * time.Second
	// A run whose census is older than this has crashed.
	silence = 4 * writeInterval
	// restFactor keeps the counting of very large tables to a small share of one core.
	restFactor = 50
	// maxRestPerRow keeps a stall of the machine from passing for a large table.
	maxRestPerRow = 20 * time.Microsecond
)

// OverlapWarning is what Overlapping means for the operator.
const OverlapWarning = "another Caddy process on this machine serves this room on the same address, and each admits " +
	"visitors by itself; stop one now, and to upgrade, stop the old before you start the new"

// writing is what this run has written so far.
type writing struct {
	at      admission.Time
	inside  int
	isEmpty bool
	voided  []byte
	failing bool
}

// isNeeded is false while there is nothing to keep, so that an idle room leaves the storage alone.
func (w *writing) isNeeded(record *censusRecord, voided []byte) bool {
	return w.at != 0 || record.inside()+record.Waiting+len(voided) > 0
}

// says reports whether writing these would add nothing.
func (w *writing) says(record *censusRecord, voided []byte) bool {
	isStillEmpty := w.isEmpty && record.inside()+record.Waiting == 0
	return (isStillEmpty || record.At == w.at) && bytes.Equal(voided, w.voided)
}

// Overlapping reports whether another process serves the same room right now.
func (k *Keeper) Overlapping() bool { return k.overlapping.Load() }

func (k *Keeper) run() {
	defer close(k.stopped)
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	go k.prune(ctx, k.setup.Load())

	var nextRound, nextVoided admission.Time
	for rest := time.Duration(0); ; {
		select {
		case <-k.stop:
			return
		case <-time.After(rest):
		}
		setup, began := k.setup.Load(), clock.Now()
		record := recordOf(k.runner.Census(), setup.Listeners)
		counted := clock.Now()
		rest = max(lookInterval, restAfter(counted.Sub(began), record.inside()+record.Waiting))

		hasGrown := float64(record.inside()) > (1+growthShare)*float64(k.written.inside)
		voided := k.written.voided
		if began >= nextRound && began >= nextVoided {
			voided = k.runner.Voided()
			nextVoided = counted.Add(restAfter(clock.Now().Sub(counted), len(voided)/len(admission.ID{})))
		}
		if began >= nextRound {
			nextRound = began.Add(writeInterval)
			k.keep(setup, &record, voided)
			k.watchOthers(setup)
		} else if hasGrown && !k.written.failing {
			k.keep(setup, &record, voided)
		}
	}
}

func restAfter(work time.Duration, rows int) time.Duration {
	return min(restFactor*work, time.Duration(rows)*maxRestPerRow)
}

// keep writes the records, and logs only the first of a series of failures.
func (k *Keeper) keep(setup *Setup, record *censusRecord, voided []byte) {
	ctx := context.Background()
	var err error
	if k.written.isNeeded(record, voided) && !k.written.says(record, voided) {
		err = k.write(ctx, setup, record, voided)
	}
	for err == nil && len(k.obsolete) > 0 {
		if err = k.obsolete[0].delete(ctx, setup.Storage); err == nil {
			k.obsolete = k.obsolete[1:]
		}
	}
	if err != nil && !k.written.failing {
		setup.Log.Error("cannot keep the room's census in storage, so after a crash it could go above capacity",
			zap.Error(err))
	}
	k.written.failing = err != nil
}

func (k *Keeper) write(ctx context.Context, setup *Setup, record *censusRecord, voided []byte) error {
	k.nameOwnFiles(setup)
	if err := k.own.census.Save(ctx, setup.Storage, *record); err != nil {
		return err
	}
	k.written.at, k.written.inside = record.At, record.inside()
	k.written.isEmpty = record.inside()+record.Waiting == 0
	if bytes.Equal(voided, k.written.voided) {
		return nil
	}
	err := k.own.voided.Save(ctx, setup.Storage, binaryRecord{voided})
	if err == nil {
		k.written.voided = voided
	}
	return err
}

// nameOwnFiles follows the instance's ID, which is how the next start finds them.
func (k *Keeper) nameOwnFiles(setup *Setup) {
	named := filesOf(k.folder + "/" + setup.instance() + "." + k.runID)
	if k.own.census != nil {
		if k.own.census.Key == named.census.Key {
			return
		}
		k.obsolete = append(k.obsolete, k.own)
	}
	k.own, k.written.voided = named, nil
}

// watchOthers notices a process that serves the room beside this one, as when a new binary is started before
// the old is stopped. Both get requests then, since Caddy shares its ports. The seats of the other are kept
// free here for as long as it runs, and after it has ended.
func (k *Keeper) watchOthers(setup *Setup) {
	if setup.HasStore {
		k.overlapping.Store(false)
		return
	}
	ctx := context.Background()
	runs, err := k.ourRuns(ctx, setup)
	if err != nil {
		return // keep has logged that storage fails
	}
	overlapping := false
	for _, run := range runs {
		if run.At <= k.inherited[run.files.census.Key] {
			continue
		}
		if run.Stopped || clock.Now().Sub(run.At) > silence {
			k.inherit(ctx, setup, &run)
		} else {
			overlapping = true
			k.runner.Recover(run.census())
		}
	}
	if !k.overlapping.Swap(overlapping) && overlapping {
		setup.Log.Error(OverlapWarning)
	}
}
