package waitingroom

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/caddyserver/caddy/v2"
	"github.com/caddyserver/caddy/v2/modules/caddyevents"
	"github.com/prometheus/client_golang/prometheus"
	"go.uber.org/zap"

	"github.com/caddywaitingroom/caddy-waitingroom/internal/room"
	"github.com/caddywaitingroom/caddy-waitingroom/internal/settings"
	"github.com/caddywaitingroom/caddy-waitingroom/page"
)

const appName = "waiting_room"

func init() { caddy.RegisterModule(new(app)) }

// liveRooms carries the rooms, by name, from one config to the next.
var liveRooms = caddy.NewUsagePool()

type pooledRoom struct{ *room.Room }

func (p pooledRoom) Destruct() error {
	p.Close()
	return nil
}

// app owns the rooms of one config. The handlers load it; it has no options.
//
// Provision and Start also run for configs that never take effect, so rooms are
// changed only on Caddy's events. See Handle.
type app struct {
	// declaring is for scrapes, which Caddy can serve while it still provisions this config.
	declaring sync.Mutex
	declared  map[string]*declaration
	ctx       caddy.Context
	emit      func(name string, data map[string]any)
	log       *zap.Logger

	pageFiles      map[string]*page.Page
	proxyWarnings  proxyWarnings
	headerWarnings headerWarnings
}

// declaration is a room as this config wants it.
type declaration struct {
	room    *room.Room
	config  room.Config
	applied bool
}

func (d *declaration) cookieName() string {
	resolved, _ := d.config.Given.Resolve() // declare has checked it
	return resolved.CookieNameOf(d.room.Name())
}

// collector gives the metrics of a config's rooms. It describes none in advance, since they vary with the mode.
type collector struct{ *app }

func (collector) Describe(chan<- *prometheus.Desc) {}

func (c collector) Collect(out chan<- prometheus.Metric) {
	for _, r := range c.Rooms() {
		r.Collect(out)
	}
}

func (*app) CaddyModule() caddy.ModuleInfo {
	return caddy.ModuleInfo{ID: appName, New: func() caddy.Module { return new(app) }}
}

func (a *app) Provision(ctx caddy.Context) error {
	a.declared, a.log = map[string]*declaration{}, ctx.Logger()
	a.ctx, a.pageFiles = ctx, map[string]*page.Page{}
	if err := ctx.GetMetricsRegistry().Register(collector{a}); err != nil {
		return err
	}
	loaded, err := ctx.App("events")
	if err != nil {
		return err
	}
	events := loaded.(*caddyevents.App)
	a.emit = func(name string, data map[string]any) { events.Emit(ctx, name, data) }
	return events.Subscribe(&caddyevents.Subscription{
		Events:   []string{"started", "stopping"},
		Handlers: []caddyevents.Handler{a},
	})
}

// declare records one use of a room.
func (a *app) declare(ctx caddy.Context, use *useOptions, given settings.Given) (*room.Room, error) {
	name := cmp.Or(use.Name, defaultRoom)
	d, known := a.declared[name]
	switch {
	case known && len(given) == 0:
		return d.room, nil
	case known && len(d.config.Given) > 0:
		return d.room, checkAgreement(name, given, d.config.Given, "in another use")
	case len(given) == 0 && name != defaultRoom && !isConfiguredLater(ctx, name):
		return nil, use.cite("name", fmt.Errorf("room %q has no options in any of its uses: check the spelling, or give one use a block with `mode active`", name))
	}

	config, err := use.resolve(given)
	if err != nil {
		return nil, err
	}
	if !known {
		pooled, _, err := liveRooms.LoadOrNew(name, func() (caddy.Destructor, error) { return pooledRoom{room.New(name, a.log)}, nil })
		if err != nil {
			return nil, err
		}
		d = &declaration{room: pooled.(pooledRoom).Room}
		a.declaring.Lock()
		a.declared[name] = d
		a.declaring.Unlock()
	}
	d.config = config
	return d.room, nil
}

func checkAgreement(name string, given, earlier settings.Given, where string) error {
	if difference := given.Difference(earlier); difference != "" {
		return fmt.Errorf("the uses of room %q disagree: %s %s; give the options in one use only, or name the rooms differently", name, difference, where)
	}
	return nil
}

// Handle applies the config. A new room starts as soon as its config has, since
// requests are waiting for it. A live room is changed only when the config before
// stops: Caddy can still reject a load after "started", over its remote admin.
func (a *app) Handle(_ context.Context, event caddy.Event) error {
	if event.Origin() != nil { // a module's event of the same name
		return nil
	}
	if event.Name() == "started" {
		a.apply(func(r *room.Room) bool { return !r.Started() })
		return nil
	}
	active, _ := caddy.ActiveContext().AppIfConfigured(appName) // an error means no rooms
	if successor, ok := active.(*app); ok {
		successor.apply(func(*room.Room) bool { return true })
	}
	return nil
}

// apply starts the rooms side by side, so that slow storage costs its timeout once.
func (a *app) apply(due func(*room.Room) bool) {
	var applying sync.WaitGroup
	defer applying.Wait()
	uses := findUses(a.ctx)
	for name, d := range a.declared {
		if d.applied || !due(d.room) {
			continue
		}
		d.applied, d.config.Uses = true, uses[d.room]
		log := a.log.With(zap.String("room", name))
		applying.Go(func() { d.room.Apply(d.config, room.Host{Storage: a.ctx.Storage(), Log: log, Emit: a.emit}) })
		for otherName, other := range a.declared {
			if name < otherName && d.cookieName() == other.cookieName() {
				log.Warn("two rooms have one cookie_name; on one host, each would overwrite the other's tickets", zap.String("other_room", otherName))
			}
		}
	}
}

// Rooms returns this config's rooms in order of name, for the admin API.
func (a *app) Rooms() []*room.Room {
	a.declaring.Lock()
	defer a.declaring.Unlock()
	var rooms []*room.Room
	for _, name := range slices.Sorted(maps.Keys(a.declared)) {
		rooms = append(rooms, a.declared[name].room)
	}
	return rooms
}

func (*app) Start() error { return nil }
func (*app) Stop() error  { return nil }

// Cleanup lets go of the rooms. One that no other config holds is emptied.
func (a *app) Cleanup() error {
	var errs []error
	for name := range a.declared {
		_, err := liveRooms.Delete(name)
		errs = append(errs, err)
	}
	return errors.Join(errs...)
}

var (
	_ caddy.App          = (*app)(nil)
	_ caddy.Provisioner  = (*app)(nil)
	_ caddy.CleanerUpper = (*app)(nil)
)
