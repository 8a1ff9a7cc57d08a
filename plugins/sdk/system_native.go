//go:build !wasip1

package sdk

import "os"

var stdin, stdout, stderr = os.Stdin, os.Stdout, os.Stderr

func arguments() []string { return os.Args[1:] }

func exit(status int32) { os.Exit(int(status)) }
