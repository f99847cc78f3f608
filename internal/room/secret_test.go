package room

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"
)

const secretKey = "waiting_room/shop/secret.json"

type mapStorage struct {
	records map[string][]byte
	failure error
}

func newStorage() *mapStorage { return &mapStorage{records: map[string][]byte{}} }

func (s *mapStorage) Load(_ context.Context, key string) ([]byte, error) {
	if s.failure == nil && s.records[key] == nil {
		return nil, fs.ErrNotExist
	}
	return s.records[key], s.failure
}

func (s *mapStorage) Store(_ context.Context, key string, value []byte) error {
	if s.failure == nil {
		s.records[key] = value
	}
	return s.failure
}

func (s *mapStorage) Delete(_ context.Context, key string) error {
	delete(s.records, key)
	return nil
}

func (s *mapStorage) Lock(context.Context, string) error   { return s.failure }
func (s *mapStorage) Unlock(context.Context, string) error { return nil }

func load(g *generatedSecret, storage Storage, needed bool) (secrets []string, complaints int) {
	core, logs := observer.New(zap.ErrorLevel)
	ctx, cancel := context.WithTimeout(context.Background(), storageTimeout)
	defer cancel()
	return g.load(ctx, "shop", Host{Storage: storage, Log: zap.New(core)}, needed), logs.Len()
}

func TestVersion1RecordOpens(t *testing.T) {
	storage := newStorage()
	storage.records[secretKey], _ = os.ReadFile("testdata/secret-v1.json")
	if got, _ := load(new(generatedSecret), storage, true); !slices.Equal(got, []string{"0123456789abcdef0123456789abcdef"}) {
		t.Errorf("read %q", got)
	}
}

func TestSecretMadeDuringAnOutageIsStoredAfterIt(t *testing.T) {
	var g generatedSecret
	storage := newStorage()
	storage.failure = errors.New("down")
	during, complaints := load(&g, storage, true)
	storage.failure = nil
	load(&g, storage, true)
	afterRestart, _ := load(new(generatedSecret), storage, true)
	if complaints != 1 || len(during) != 1 || !slices.Equal(during, afterRestart) {
		t.Errorf("%d complaints; %q, then %q", complaints, during, afterRestart)
	}
}

func TestStandInGoesOnVerifyingWhenTheStoredSecretIsBack(t *testing.T) {
	storage := newStorage()
	stored, _ := load(new(generatedSecret), storage, true)
	var g generatedSecret
	storage.failure = errors.New("down")
	standIn, _ := load(&g, storage, true)
	storage.failure = nil
	if got, _ := load(&g, storage, true); !slices.Equal(got, slices.Concat(stored, standIn)) {
		t.Errorf("got %q", got)
	}
}

func TestUnreadableRecordIsReportedAndKept(t *testing.T) {
	for _, record := range []string{"", "{", `{"version":1,"secret":"short"}`, `{"version":2,"secret":"0123456789abcdef0123456789abcdef"}`} {
		storage := newStorage()
		storage.records[secretKey] = []byte(record)
		secrets, complaints := load(new(generatedSecret), storage, true)
		if len(secrets) != 1 || complaints != 1 || string(storage.records[secretKey]) != record {
			t.Errorf("%q: %d secrets, %d complaints, now %q", record, len(secrets), complaints, storage.records[secretKey])
		}
	}
}

func TestDeletedRecordRetiresASecretThatIsNotNeeded(t *testing.T) {
	var g generatedSecret
	storage := newStorage()
	load(&g, storage, true)
	delete(storage.records, secretKey)
	if got, _ := load(&g, storage, false); len(got) != 0 || len(storage.records) != 0 {
		t.Errorf("%d secrets, %d records", len(got), len(storage.records))
	}
}

type hungStorage struct {
	Storage
	released chan struct{}
}

func (s hungStorage) Load(context.Context, string) ([]byte, error) {
	<-s.released
	return nil, fs.ErrNotExist
}

func TestHungStorageCostsItsTimeoutAndNoMore(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		storage, began := hungStorage{released: make(chan struct{})}, time.Now()
		defer close(storage.released)
		secrets, complaints := load(new(generatedSecret), storage, true)
		if len(secrets) != 1 || complaints != 1 || time.Since(began) != storageTimeout {
			t.Errorf("%d secrets and %d complaints after %v", len(secrets), complaints, time.Since(began))
		}
	})
}
