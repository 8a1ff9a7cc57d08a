// Package e2e tests the built program as its users meet it: real server
// processes, real signals, and the commands that the manual prints.
package e2e
