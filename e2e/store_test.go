package e2e

import (
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
)

// store is a Valkey or Redis process, which keeps no data on disk.
type store struct {
	*testing.T
	child
	port   int
	config string
}

const storePassword = "store-password-hunter2"

func storeProgram(t *testing.T, kind string) string {
	for _, name := range []string{"valkey-", "redis-"} {
		if path, err := exec.LookPath(name + kind); err == nil {
			return path
		}
	}
	t.Fatalf("the tests need valkey-%s or redis-%[1]s on PATH; `make test` installs one", kind)
	return ""
}

// newStore takes further lines of the server's config.
func newStore(t *testing.T, lines ...string) *store {
	dir := t.TempDir()
	s := &store{T: t, port: freePort(), config: filepath.Join(dir, "store.conf")}
	config := fmt.Sprintf("bind 127.0.0.1\nport %d\ndir %q\nrequirepass %s\n%s\n", s.port, dir, storePassword, strings.Join(lines, "\n"))
	wantEqual(t, "writing the config", os.WriteFile(s.config, []byte(config), 0o600), nil)
	t.Cleanup(s.kill)
	s.start()
	return s
}

func (s *store) start() {
	args := []string{s.config, "--save", ""}
	if strings.Contains(string(must(os.ReadFile(s.config))), "\nsentinel ") {
		args = []string{s.config, "--sentinel"}
	}
	s.process = exec.Command(storeProgram(s.T, "server"), args...)
	wantEqual(s.T, "starting the store", s.process.Start(), nil)
	s.says("PONG", "PING")
}

func (s *store) freeze() (thaw func()) {
	wantEqual(s.T, "SIGSTOP", s.process.Process.Signal(syscall.SIGSTOP), nil)
	return func() { wantEqual(s.T, "SIGCONT", s.process.Process.Signal(syscall.SIGCONT), nil) }
}

func (s *store) do(command ...any) string {
	args := []string{"-h", "127.0.0.1", "-p", fmt.Sprint(s.port), "-a", storePassword, "--no-auth-warning"}
	output, _ := exec.Command(storeProgram(s.T, "cli"), append(args, strings.Fields(fmt.Sprintln(command...))...)...).CombinedOutput()
	return string(output)
}

func (s *store) says(text string, command ...any) {
	s.Helper()
	eventually(s.T, fmt.Sprint(command, " to give ", text), func() bool { return strings.Contains(s.do(command...), text) })
}

// options are those of a room on this store.
func (s *store) options(query ...string) string {
	return fmt.Sprintf("store valkey://:%s@127.0.0.1:%d?%s; secret %q", storePassword, s.port, strings.Join(query, "&"), newSecret)
}

const restrictedUser = "room"

// restrict adds a user with the ACL that the manual gives.
func (s *store) restrict() {
	s.Helper()
	rules := regexp.MustCompile(`(?m)^ACL SETUSER \S+ on >\S+ (.+)$`).FindSubmatch(must(os.ReadFile("../docs/clusters.md")))
	if rules == nil {
		s.Fatal("docs/clusters.md has no ACL line")
	}
	wantEqual(s.T, "setting the ACL", s.do("ACL SETUSER", restrictedUser, "on", ">"+storePassword, string(rules[1])), "OK\n")
}

func (s *store) restrictedOptions(query ...string) string {
	return strings.Replace(s.options(query...), "://", "://"+restrictedUser, 1)
}

type storeStatus struct {
	Up       bool
	Nodes    int
	Warnings []string
}

func (s *server) storeStatus() storeStatus {
	s.Helper()
	return decode[struct{ Store storeStatus }](s.admin(http.MethodGet, "/default").wantStatus(http.StatusOK)).Store
}

func (s *server) awaitStore() {
	s.Helper()
	eventually(s.T, "the store to be up", func() bool { return s.storeStatus().Up })
}

// onStore marks the tests whose server adds a store to the first room of its config.
const onStore = "TestOnAStore/"

// These tests are of a room in memory. They run by themselves: beside the browsers,
// a small machine could pass the time that a visit waits for the store.
func TestOnAStore(t *testing.T) {
	for name, test := range map[string]func(*testing.T){
		"key":      TestKeyBringsAPlaceBackAndStaysOutOfTheLog,
		"modes":    TestRoomComesBackFromAnotherMode,
		"crash":    TestSeatsAreKeptFreeAfterKill9,
		"restart":  TestCleanRestartIsNoEvent,
		"errors":   TestLeaveAndExtendWorkInsideHandleErrors,
		"racing":   TestRacingNewcomersFillTheRoomExactly,
		"rates":    TestSurgeAndRateHoldBackAnEmptyRoom,
		"order":    TestSeatsGoInOrderOfFirstContact,
		"left":     TestWaitersWhoLeftHoldNobodyUpAndAreForgotten,
		"full":     TestFullAndLimited,
		"poll":     TestPollPreflightAndPrefetch,
		"nothing":  TestRequestsThatKeepNoCookieTakeNothing,
		"prefetch": TestEveryPrefetchProlongsASeatAndLeavesTheRestToTheClick,
		"admin":    TestAdminShowsAndEditsTheTables,
		"exports":  TestSearchColumnsAndExports,
		"monitor":  TestMonitorModeCountsAndDelaysNobody,
		"session":  TestMonitorCountsAVisitorOnceAcrossGettingASession,
		"settings": TestLiveSettingsAndTheGateOutlastReloadsAndRestarts,
		"clear":    TestClearVoidsTicketsForGood,
		"history":  TestHistoryRecordsTheBackendsHealth,
		"opening":  TestOpeningDrawsOnceAndLaterArrivalsFollow,
		"passes":   TestPassTakesOneVisitorToTheFront,
		"leave":    TestLeaveAndRevokeFreeTheSeatForGood,
		"extend":   TestExtendOutranksMaxSession,
		"metrics":  TestMetricsCarryOnAcrossReloads,
		"presale":  TestPresaleAdmitsEachPassOnceAndThenThePublic,
		"steps":    TestStepsActOnceAndCatchUpAfterDowntime,
		"report":   TestReportOutlastsARestart,
		"account":  TestAccountHasOnePlaceInAnyNumberOfBrowsers,
		"address":  TestBusyAddressIsShownLimitedAndSentBack,
		"command":  TestCommandLineRunsAnEvent,
	} {
		t.Run(name, test)
	}
}
