mod benchline;

use benchline::{Input, Output, Parser};

const TITLE: &str = "# {{name}} benchmark";

fn main() {
    benchline::run(Parser { name: "{{name}}", version: "1", matches: &[TITLE], raw: false, parse });
}

fn parse(input: &mut Input, out: &mut Output) {
    for line in input.skip_while(|line| line.text != TITLE) {
        let fields: Vec<&str> = line.text.split_whitespace().collect();
        match fields[..] {
            _ if line.text == TITLE => {
                out.table("{{name}}", line.number);
                out.record(&["metric", "latency", "ms", "lower", "headline"]);
                out.record(&["metric", "bandwidth", "MiB/s", "higher"]);
            }
            [_, _, _] if line.truncated => out.warning(line.number, "row cut short"),
            ["#", "ranks:", ranks] => out.record(&["param", "ranks", ranks]),
            [size, latency, bandwidth] => {
                if let (Ok(size), Ok(latency), Ok(bandwidth)) = (size.parse(), latency.parse(), bandwidth.parse()) {
                    out.point("latency", Some(size), latency);
                    out.point("bandwidth", Some(size), bandwidth);
                }
            }
            _ => {}
        }
    }
}
