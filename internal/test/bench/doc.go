// Package bench measures real server processes on generated sites, side by side
// in one run. make bench runs it, and docs/performance.md holds its figures.
package bench
