package waitingroom

import (
	"cmp"
	"fmt"
	"net/http"
	"strings"

	"github.com/caddyserver/caddy/v2"
	"github.com/caddyserver/caddy/v2/modules/caddyhttp"
	"go.uber.org/zap"

	"github.com/caddywaitingroom/caddy-waitingroom/page"
)

const builtinPrefix = "builtin:"

// pageRule shows a page to the requests that match.
type pageRule struct {
	Match caddyhttp.RawMatcherSets `json:"match,omitempty" caddy:"namespace=http.matchers"`
	// A file, or builtin:<language>.
	Page string `json:"page,omitempty"`
}

// pages are the choices of one use, in order. After them comes the built-in page.
type pages struct {
	choices  []pageChoice
	language *page.Language
}

type pageChoice struct {
	match caddyhttp.MatcherSets // none match everything
	page  *page.Page
	name  string
}

// provision leaves out a page that cannot be used, where other bad config fails
// the load: a restart during an event must not depend on a file being there.
func (p *pages) provision(ctx caddy.Context, options *useOptions, owner *app) (err error) {
	if p.language, err = page.FindLanguage(cmp.Or(options.Language, "en")); err != nil {
		return err
	}
	for i := range options.PageRules {
		rule := &options.PageRules[i]
		if len(rule.Match) == 0 || rule.Page == "" {
			owner.log.Warn("ignoring a page rule that lacks its match or its page", zap.Int("rule", i+1))
			continue
		}
		match, err := loadMatchers(ctx, rule, "Match")
		if err == nil {
			err = p.add(match, rule.Page, owner)
		}
		if err != nil {
			return fmt.Errorf("page rule %d: %w", i+1, err)
		}
	}
	if options.Page == "" {
		return nil
	}
	return p.add(nil, options.Page, owner)
}

func (p *pages) add(match caddyhttp.MatcherSets, name string, owner *app) error {
	found, err := builtinPage(name)
	if found == nil && err == nil {
		found = owner.pageFile(name)
	}
	if found != nil {
		p.choices = append(p.choices, pageChoice{match, found, name})
	}
	return err
}

// builtinPage returns nil for a name that is a file's.
func builtinPage(name string) (*page.Page, error) {
	tag, builtin := strings.CutPrefix(strings.ToLower(name), builtinPrefix)
	if !builtin {
		return nil, nil
	}
	language, err := page.FindLanguage(tag)
	if err != nil {
		return nil, fmt.Errorf("page %.100q: %w", name, err)
	}
	return language.Page(), nil
}

// pageFile parses each file once per load, however many uses name it. It is nil if the file is unusable.
func (a *app) pageFile(path string) *page.Page {
	if loaded, ok := a.pageFiles[path]; ok {
		return loaded
	}
	loaded, warnings, err := page.Load(path)
	if err != nil {
		a.log.Warn("cannot use the page, so the next choice is shown instead", zap.String("file", path), zap.Error(err))
	}
	for _, warning := range warnings {
		a.log.Warn("check the page: "+warning, zap.String("file", path))
	}
	a.pageFiles[path] = loaded
	return loaded
}

func (p *pages) render(out []byte, r, original *http.Request, state *page.State) (body []byte, gzipped bool) {
	request := page.Request{
		Method: original.Method, URL: original.URL,
		Preferred: page.Negotiate(header(r, "Accept-Language")), Fallback: p.language,
		Framed: header(r, "Sec-Fetch-Dest") == "iframe", Gzip: acceptsGzip(r),
	}
	for _, choice := range p.choices {
		if len(choice.match) == 0 || matches(choice.match, r) {
			return choice.page.Render(out, state, request)
		}
	}
	return cmp.Or(request.Preferred, p.language).Page().Render(out, state, request)
}
