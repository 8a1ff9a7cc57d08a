//go:build !linux

package main

// networkFileSystem knows none but on Linux, where clusters are.
func networkFileSystem(string) string { return "" }
