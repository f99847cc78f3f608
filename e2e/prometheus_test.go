package e2e

import (
	"encoding/json"
	"net/http"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"
)

func promtool(t *testing.T, args ...string) {
	t.Helper()
	if _, err := exec.LookPath("promtool"); err != nil {
		t.Fatal("the tests need promtool on PATH; `make test` installs it")
	}
	if output, err := exec.Command("promtool", args...).CombinedOutput(); err != nil {
		t.Errorf("promtool %s: %v\n%s", strings.Join(args, " "), err, output)
	}
}

func TestAlertRules(t *testing.T) {
	t.Parallel()
	promtool(t, "test", "rules", "../examples/alert-rules.test.yml")

	rules := string(must(os.ReadFile("../examples/alert-rules.yml")))
	tests := string(must(os.ReadFile("../examples/alert-rules.test.yml")))
	for _, alert := range regexp.MustCompile(`- alert: (\w+)`).FindAllStringSubmatch(rules, -1) {
		wantContains(t, tests, "alertname: "+alert[1]+"\n", "alertname: "+alert[1]+", exp_alerts: []")
	}
}

func TestRulesAndGrafanaDashboardAskForWhatCaddyHas(t *testing.T) {
	s := newServer(t)
	// Some metrics need a store, and some need monitor mode.
	s.store = newStore(t)
	s.start(site("mode monitor"))
	metrics := s.client().get(s.adminURL("/metrics")).wantStatus(http.StatusOK).text

	source := must(os.ReadFile("../examples/grafana-dashboard.json"))
	alertRules := must(os.ReadFile("../examples/alert-rules.yml"))
	for _, name := range regexp.MustCompile(`caddy_\w+`).FindAllString(string(source)+string(alertRules), -1) {
		wantContains(t, metrics, "\n"+name+"{")
	}

	var dashboard struct {
		Panels []struct{ Targets []struct{ Expr string } }
	}
	wantEqual(t, "reading the dashboard", json.Unmarshal(source, &dashboard), nil)
	grouped := regexp.MustCompile(`by \((\w+)\) \((?:rate\()?(\w+)`)
	var rules []map[string]string
	for _, panel := range dashboard.Panels {
		for _, target := range panel.Targets {
			for _, group := range grouped.FindAllStringSubmatch(target.Expr, -1) {
				label, name := group[1], group[2]
				wantEqual(t, name+" has "+label, regexp.MustCompile(name+`\{(.*,)?`+label+`=`).MatchString(metrics), true)
			}
			expr := strings.ReplaceAll(target.Expr, "$__rate_interval", "1m")
			rules = append(rules, map[string]string{"record": "query", "expr": expr})
		}
	}
	if len(rules) == 0 {
		t.Fatal("the dashboard has no queries")
	}

	// promtool parses queries only as rules. JSON is also YAML.
	file := must(json.Marshal(map[string]any{"groups": []any{map[string]any{"name": "dashboard", "rules": rules}}}))
	promtool(t, "check", "rules", s.writeFile("queries.yml", string(file)))
}
