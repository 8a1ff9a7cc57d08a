// Command parsers is the module of built-in parsers. It is built for
// WebAssembly by "go generate ./plugins/...", and loaded like any other plugin.
package main

import (
	"benchline/plugins/parsers/fabric"
	"benchline/plugins/parsers/general"
	"benchline/plugins/parsers/ibv"
	"benchline/plugins/parsers/imb"
	"benchline/plugins/parsers/mpi4py"
	"benchline/plugins/parsers/nccl"
	"benchline/plugins/parsers/osu"
	"benchline/plugins/parsers/perftest"
	"benchline/plugins/parsers/selection"
	"benchline/plugins/parsers/ucc"
	"benchline/plugins/parsers/ucx"
	"benchline/plugins/sdk"
)

var parsers = []sdk.Parser{
	osu.Parser, imb.Parser, ibv.Parser, perftest.Parser, ucx.Parser, ucc.Parser, nccl.Parser, fabric.Parser, mpi4py.Parser,
	selection.Parser, general.Parser,
}

func init() {
	sdk.Register(parsers...)
	// The runtime sets up each size of allocation at its first use. One small
	// parse before the snapshot saves every upload from doing that again.
	osu.Parser.Run("# OSU MPI Latency Test v7.4\n# Datatype: MPI_CHAR.\n# Size  Avg Latency(us)\n1  0.25\n2  0.25\n4  0.25\n8  0.25\n")
}

func main() { sdk.Main() }
