package plugins

import (
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"benchline/internal/test/testenv"
	"benchline/plugins/internal/wasmtest"
)

// hasWASI reports whether a compiler can build an empty program for WASI.
func hasWASI(t *testing.T, source, program string, args ...string) bool {
	for _, dir := range filepath.SplitList(os.Getenv("PATH")) {
		command := exec.CommandContext(t.Context(), filepath.Join(dir, program), append(args, "-o", "probe.wasm", "-")...)
		command.Dir, command.Stdin, command.Stderr = t.TempDir(), strings.NewReader(source), io.Discard
		if command.Run() == nil {
			return true
		}
	}
	return false
}

func TestEachScaffoldBuildsAndPasses(t *testing.T) {
	// Each language's source, and a call that reports a choice.
	for language, choice := range map[string][2]string{
		"go":   {"parser.go", `out.Choice(sdk.Choice{Kind: "protocol", From: 256, To: sdk.NoSize, Value: "rendezvous", Used: true})`},
		"c":    {"parser.c", `bl_choice("protocol", NULL, 256, BL_NO_SIZE, "rendezvous", NULL, true);`},
		"rust": {"main.rs", `out.choice(benchline::Choice { kind: "protocol", from: 256.0, value: "rendezvous", used: true, ..Default::default() });`},
	} {
		t.Run(language, func(t *testing.T) {
			switch language {
			case "c":
				testenv.Need(t, hasWASI(t, "int main(void) {}", "clang", "--target=wasm32-wasi", "-xc"), "clang with wasi-libc")
			case "rust":
				const empty = "fn main() {}"
				testenv.Need(t, hasWASI(t, empty, "rustc", "--target=wasm32-wasi") || hasWASI(t, empty, "rustc", "--target=wasm32-wasip1"), "rustc with its WASI target")
			}
			newShell(t, "CALL="+choice[1]).run(t, `$ benchline plugin new my-bench.2 --lang `+language+`
$ cd my-bench.2 && benchline plugin test
ok      samples/example.txt
$ cd my-bench.2 && printf '131072 0.025 49' >> samples/example.txt && benchline plugin test --plugin my-bench.2.wasm; echo "status $?"
FAIL    samples/example.txt
    +warning at line 7: row cut short
status 1
$ cd my-bench.2 && awk '{ print } / parse\(/ { print ENVIRON["CALL"] }' `+choice[0]+` > edited && mv edited `+choice[0]+` && benchline plugin test || true
    +choice of protocol, 256.. = rendezvous, used`)
		})
	}
}

func TestTheWorkedExampleReadsItsSamples(t *testing.T) {
	example := filepath.Join(testenv.Root(t), "plugins", "examples", "netpipe")
	newShell(t, "EXAMPLE="+example).run(t, `$ benchline plugin new netpipe && rm netpipe/samples/* && cp -R "$EXAMPLE/parser.go" "$EXAMPLE/samples" netpipe
$ benchline plugin test netpipe
ok      netpipe/samples/killed.txt
ok      netpipe/samples/pingpong.txt
ok      netpipe/samples/stream.txt`)
}

func TestPluginTestTellsAnAuthorWhatIsWrong(t *testing.T) {
	sh := newShell(t)
	sh.run(t, `$ mkdir samples && printf '\033[1mRUN test\033[0m\r\n' > samples/a.txt`)
	for name, plugin := range map[string]wasmtest.Plugin{
		"good":    wasmtest.Printing("test", wasmtest.Table+"point|t|8|0.5\n"),
		"changed": wasmtest.Printing("test", wasmtest.Table+"point|t|8|0.6\n"),
		"bad":     wasmtest.Printing("test", wasmtest.Table+"point|u|8|0.5\n"),
		"other":   wasmtest.Printing("other", ""),
		"trap":    {Text: "index 3 of 2", Parse: wasmtest.Print(2, 12) + wasmtest.Unreachable},
	} {
		sh.write(t, name+".wasm", string(plugin.Wasm()))
	}
	sh.run(t, `$ benchline plugin test --plugin good.wasm --update --show-input
updated samples/a.txt
       1 | RUN test
$ benchline plugin test --plugin changed.wasm; echo "status $?"
    -    8         0.5
    +    8         0.6
    cleaning changed this sample
status 1
$ benchline plugin test --plugin bad.wasm --update; echo "status $?"
    the plugin test (version 1.0) printed a bad record, "point\tu\t8\t0.5", as line 3 of its output: the table has no such metric; print its metric record
status 1
$ benchline plugin test --plugin trap.wasm --update; echo "status $?"
    the plugin test (version 1.0) trapped (unreachable); its standard error:
    index 3 of 2
status 1
$ benchline plugin test --plugin other.wasm; echo "status $?"
    other did not run, as the sample holds none of its matches: ["RUN other"]
status 1
$ cd samples && (printf '\357\273\277'; awk '{ printf "%s\r\n", $0 }' a.txt.expected) > .saved && mv .saved a.txt.expected
$ benchline plugin test --plugin good.wasm
ok      samples/a.txt
$ echo param.ranks=4 > samples/a.txt.hints; benchline plugin test --plugin good.wasm; echo "status $?"
    +  param ranks = 4
status 1`)
}

func TestTheKitRefusesWhatItCannotDoAndLosesNothing(t *testing.T) {
	newShell(t).run(t, `$ mkdir taken && echo mine > taken/README.md; benchline plugin new taken; echo "status $?"; cat taken/README.md
benchline: taken exists and is not an empty folder
status 2
mine
$ benchline plugin new 'two words'; benchline plugin new a --lang common; benchline plugin build taken; ls
benchline: "two words" cannot name a parser
benchline: there is no scaffold for "common"; choose go, c or rust
benchline: taken holds no *.go, *.c or main.rs
taken
$ benchline plugin new broken && echo 'func oops(' >> broken/parser.go; benchline plugin test broken; echo "status $?"
./parser.go:
benchline: go failed
status 2`)
}

func TestAPluginIsInstalledReplacedRemovedAndRestored(t *testing.T) {
	sh := serverShell(t)
	for _, version := range []string{"1", "2"} {
		plugin := wasmtest.Plugin{Describe: "parser|1|osu|v" + version + "\nmatch|OSU\n"}
		sh.write(t, version+".wasm", string(plugin.Wasm()))
	}
	sh.write(t, "osu.txt", string(osuTable()))
	sh.run(t, `$ benchline plugin install 1.wasm && benchline plugin install 2.wasm
Installed osu, version v1, from module …
Installed osu, version v2, from module …
$ benchline plugin list | awk '$1 == "osu" { print $2, $3, "built-in=" ($5 == "built") }'
v2 active built-in=0
v1 inactive built-in=0
$ benchline plugin remove osu && benchline plugin list | awk '$1 == "osu" && $3 == "active" { print $5, $6 }'
Removed osu, version v2. To undo: benchline plugin restore …
built in
$ benchline plugin restore $(benchline plugin list | awk '$1 == "osu" && $2 == "v1" { print $4; exit }')
Installed osu, version v1, from module …
$ benchline plugin install osu.txt; BENCHLINE_TOKEN=wrong benchline plugin remove osu; echo "status $?"
benchline: the module is refused: it is not WebAssembly
status 2`)
}
