// Package restart carries a room from one Caddy process to the next, through Caddy's storage.
//
// A clean stop saves the whole tables, and the next start takes them once. For a crash, a [Keeper]
// writes a census and the voided tickets every few seconds. Whatever is missing or unusable, the
// room falls back on the next best: the tables, then the census, then visitors' tickets alone.
package restart

import (
	"context"
	"crypto/rand"
	"errors"
	"io/fs"
	"sync"
	"sync/atomic"
	"time"

	"go.uber.org/zap"

	"github.com/caddywaitingroom/caddy-waitingroom/admission"
	"github.com/caddywaitingroom/caddy-waitingroom/internal/clock"
	"github.com/caddywaitingroom/caddy-waitingroom/internal/records"
	"github.com/caddywaitingroom/caddy-waitingroom/internal/tables"
)

const (
	// transferTimeout is how long storage may take over all that a start loads, or a stop saves.
	transferTimeout = 8 * time.Second
	// keepOthers is how long records stay that no start takes.
	keepOthers = 30 * 24 * time.Hour
)

// Setup is what a Keeper is given at each load of the config.
type Setup struct {
	Storage records.Storage
	Log     *zap.Logger
	// Instance is the same for each Caddy process with one data directory. It is asked anew each time,
	// because at the very first start Caddy's TLS app may make an ID at the same moment, and replace ours.
	Instance func() string
	// Listeners are the addresses that the room is served on.
	Listeners []string
	// HasStore says that the tables are in a store, where they outlast the process and may be shared.
	HasStore bool
}

func (s *Setup) instance() string {
	if s.Instance == nil {
		return ""
	}
	return s.Instance()
}

// Keeper keeps one room's records. It is safe for concurrent use.
type Keeper struct {
	folder string
	runID  string
	runner *tables.Runner
	setup  atomic.Pointer[Setup]

	stopOnce      sync.Once
	stop, stopped chan struct{}
	overlapping   atomic.Bool

	// The rest belongs to the goroutine of run, and to Stop once that has ended.
	own     runFiles
	written writing
	// inherited has the time of each ended run's last census that the tables were given, by its key.
	inherited map[string]admission.Time
	// obsolete are deleted once this run's own records are written.
	obsolete []runFiles
}

// Start gives the runner what the room's earlier runs have left, and begins to keep its records.
// The runner must be configured, and no visitor may have reached it yet. Stop must follow.
func Start(room string, runner *tables.Runner, setup Setup) *Keeper {
	folder := records.RoomKey(room, "runs")
	k := &Keeper{
		folder:    folder,
		runID:     rand.Text(),
		runner:    runner,
		stop:      make(chan struct{}),
		stopped:   make(chan struct{}),
		inherited: map[string]admission.Time{},
	}
	k.Configure(setup)
	k.takeOver(&setup)
	go k.run()
	return k
}

// Configure is told of each later load of the config.
func (k *Keeper) Configure(setup Setup) { k.setup.Store(&setup) }

func (k *Keeper) takeOver(setup *Setup) {
	ctx, cancel := context.WithTimeout(context.Background(), transferTimeout)
	defer cancel()
	runs, err := k.ourRuns(ctx, setup)
	if err != nil {
		setup.Log.Error("cannot read what the room's last run has left, so tickets alone will rebuild it", zap.Error(err))
	}
	var latest *otherRun
	for i, run := range runs {
		k.obsolete = append(k.obsolete, run.files)
		if latest == nil || run.At > latest.At {
			latest = &runs[i]
		}
	}
	// The tables of any earlier run are out of date, since another has served visitors after it.
	resumed := latest != nil && latest.Stopped && !setup.HasStore && k.resume(ctx, setup, latest)
	for _, run := range runs {
		if resumed {
			k.inherited[run.files.census.Key] = run.At
		} else {
			k.inherit(ctx, setup, &run)
		}
	}
}

// resume reports whether the runner has the run's whole tables now.
func (k *Keeper) resume(ctx context.Context, setup *Setup, run *otherRun) bool {
	began := clock.Now()
	saved, err := run.files.tables.Take(ctx, setup.Storage)
	if err == nil {
		err = k.runner.Resume(run.At, saved.data)
	}
	switch {
	case err == nil:
		setup.Log.Info("room restored as it was when Caddy stopped",
			zap.Int("inside", run.inside()), zap.Int("waiting", run.Waiting), zap.Duration("took", clock.Now().Sub(began)))
	case !errors.Is(err, fs.ErrNotExist):
		setup.Log.Warn("not using the tables that were saved at the last stop, so tickets will rebuild the room",
			zap.Error(err))
	}
	return err == nil
}

// inherit reserves the seats of a run whose tables are lost, and keeps void what was void there.
func (k *Keeper) inherit(ctx context.Context, setup *Setup, run *otherRun) {
	k.inherited[run.files.census.Key] = run.At
	k.runner.Recover(run.census())
	voided, err := run.files.voided.Load(ctx, setup.Storage)
	if err == nil {
		err = k.runner.Void(run.At, voided.data)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		setup.Log.Error("cannot read which passes were spent and which tickets revoked, so they may work once more",
			zap.Error(err))
	}
	if !setup.HasStore && run.inside()+run.Waiting > 0 {
		setup.Log.Warn("recovering from a run whose tables are lost; its seats are kept free until their visitors return",
			zap.Int("inside", run.inside()), zap.Int("waiting", run.Waiting), zap.Time("as_of", run.At.UTC()))
	}
}

// Stop writes the last census. If Caddy is exiting, it also saves the whole tables, after which the room gives no seat.
func (k *Keeper) Stop(exiting bool) {
	k.stopOnce.Do(func() {
		close(k.stop)
		<-k.stopped
		ctx, cancel := context.WithTimeout(context.Background(), transferTimeout)
		defer cancel()
		setup := k.setup.Load()
		if err := k.writeLast(ctx, setup, exiting); err != nil {
			setup.Log.Error("cannot save the room, so tickets will have to rebuild it", zap.Error(err))
		}
	})
}

func (k *Keeper) writeLast(ctx context.Context, setup *Setup, exiting bool) error {
	began := clock.Now()
	record := recordOf(k.runner.Census(), setup.Listeners)
	voided := k.runner.Voided()
	if !k.written.isNeeded(&record, voided) {
		return nil
	}
	var suspended []byte
	if exiting {
		suspended = k.runner.Suspend()
	}
	// The census is first, since without it nothing else is found, and a stop may be cut short.
	record.Stopped = true
	err := k.write(ctx, setup, &record, voided)
	if err != nil || suspended == nil {
		return err
	}
	if err = k.own.tables.Save(ctx, setup.Storage, binaryRecord{suspended}); err == nil {
		setup.Log.Info("room saved for the next start",
			zap.Int("inside", record.inside()), zap.Int("waiting", record.Waiting), zap.Duration("took", clock.Now().Sub(began)))
	}
	return err
}
