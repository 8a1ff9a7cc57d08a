// Command parsers is the module of built-in parsers. It is built for
// WebAssembly by "go generate ./plugins/...", and loaded like any other plugin.
package main

import (
	"benchline/plugins/parsers/osu"
	"benchline/plugins/sdk"
)

func init() { sdk.Register(osu.Parser) }

func main() { sdk.Main() }
