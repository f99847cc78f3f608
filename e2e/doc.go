// Package e2e tests the waiting room as its users meet it: an xcaddy build in a
// process of its own, a backend behind reverse_proxy, and Chromium. It is a
// module apart so that its dependencies stay out of operators' builds.
//
// `make test` builds the binary and runs it all. CADDY names another binary.
package e2e
