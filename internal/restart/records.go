package restart

import (
	"context"
	"errors"
	"io/fs"
	"iter"
	"path"
	"slices"
	"strings"

	"github.com/caddywaitingroom/caddy-waitingroom/admission"
	"github.com/caddywaitingroom/caddy-waitingroom/internal/clock"
	"github.com/caddywaitingroom/caddy-waitingroom/internal/records"
)

// A run is the life of a room in one process. Each has files of its own, so that no two processes write to one.
type runFiles struct {
	// census is small, and is written every few seconds.
	census *records.File[censusRecord]
	// voided has the spent passes and void tickets, and is written when they change.
	voided *records.File[binaryRecord]
	// tables has the whole room, and is written at a clean stop.
	tables *records.File[binaryRecord]
}

const censusSuffix = ".census.json"

func filesOf(key string) runFiles {
	return runFiles{
		census: records.NewFile(key+censusSuffix, records.Format[censusRecord]{Version: 1}),
		voided: records.NewFile(key+".voided", binaryFormat),
		tables: records.NewFile(key+".tables", binaryFormat),
	}
}

// delete takes the census last, since that is how the others are found.
func (f runFiles) delete(ctx context.Context, storage records.Storage) error {
	if err := errors.Join(f.tables.Delete(ctx, storage), f.voided.Delete(ctx, storage)); err != nil {
		return err
	}
	return f.census.Delete(ctx, storage)
}

type censusRecord struct {
	// Listeners are the addresses that the room is served on.
	Listeners []string `json:"listeners"`
	// Stopped says that the run has ended cleanly.
	Stopped bool `json:"stopped,omitempty"`

	Epoch   admission.Epoch `json:"epoch"`
	At      admission.Time  `json:"at"`
	Waiting int             `json:"waiting"`
	OnHold  bool            `json:"on_hold,omitempty"`
	// Each of Seats is a time, and the number of seats that expire by then.
	Seats [][2]int64 `json:"seats"`
}

func recordOf(census admission.Census, listeners []string) censusRecord {
	record := censusRecord{
		Listeners: listeners, Epoch: census.Epoch, At: census.At, Waiting: census.Waiting, OnHold: census.OnHold,
	}
	for _, group := range census.Seats {
		record.Seats = append(record.Seats, [2]int64{int64(group.Expires), int64(group.Count)})
	}
	return record
}

func (r *censusRecord) census() admission.Census {
	census := admission.Census{Epoch: r.Epoch, At: r.At, Waiting: r.Waiting, OnHold: r.OnHold}
	for _, group := range r.Seats {
		census.Seats = append(census.Seats, admission.SeatGroup{Expires: admission.Time(group[0]), Count: int(group[1])})
	}
	return census
}

func (r *censusRecord) inside() (seats int) {
	for _, group := range r.Seats {
		seats += int(group[1])
	}
	return seats
}

// binaryRecord holds bytes in a layout of package admission.
type binaryRecord struct{ data []byte }

var binaryFormat = records.Format[binaryRecord]{Version: 1, Binary: func(r *binaryRecord) *[]byte { return &r.data }}

// otherRun is a run of the room that is not this one.
type otherRun struct {
	files runFiles
	censusRecord
}

// otherRuns yields the runs on this machine, or those on all others. It ends after an error.
func (k *Keeper) otherRuns(ctx context.Context, setup *Setup, onThisMachine bool) iter.Seq2[otherRun, error] {
	return func(yield func(otherRun, error) bool) {
		keys, err := records.List(ctx, setup.Storage, k.folder)
		instance := setup.instance()
		for _, key := range keys {
			base, isCensus := strings.CutSuffix(key, censusSuffix)
			isHere := strings.HasPrefix(path.Base(key), instance+".")
			if !isCensus || strings.HasSuffix(base, k.runID) || isHere != onThisMachine {
				continue
			}
			run := otherRun{files: filesOf(base)}
			run.censusRecord, err = run.files.census.Load(ctx, setup.Storage)
			// A damaged census reads as a very old one.
			if errors.Is(err, fs.ErrNotExist) || errors.As(err, new(*records.DamagedError)) {
				err = nil
			}
			if err != nil {
				break
			}
			if !yield(run, nil) {
				return
			}
		}
		if err != nil {
			yield(otherRun{}, err)
		}
	}
}

// ourRuns are those that served the same visitors: on this machine, and on one of the same
// addresses. Other Caddys may share the storage, and have a room of the same name.
func (k *Keeper) ourRuns(ctx context.Context, setup *Setup) (runs []otherRun, _ error) {
	isOurAddress := func(address string) bool { return slices.Contains(setup.Listeners, address) }
	for run, err := range k.otherRuns(ctx, setup, true) {
		if err != nil {
			return runs, err
		}
		if slices.ContainsFunc(run.Listeners, isOurAddress) {
			runs = append(runs, run)
		}
	}
	return runs, nil
}

// prune deletes the records that nobody has taken for long. It gives up when ctx ends, and a later start goes on.
func (k *Keeper) prune(ctx context.Context, setup *Setup) {
	for _, onThisMachine := range []bool{true, false} {
		for run, err := range k.otherRuns(ctx, setup, onThisMachine) {
			if err == nil && clock.Now().Sub(run.At) > keepOthers {
				_ = run.files.delete(ctx, setup.Storage) // it does no harm if it stays
			}
		}
	}
}
